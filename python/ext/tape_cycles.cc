#include "python/ext/tape_cycles.h"

#include <map>
#include <utility>
#include <vector>

#include "cc/autograd/history.h"
#include "python/ext/tensor_object.h"

namespace oarlock::python {
namespace {

using autograd::Node;
using Held = std::shared_ptr<py::object>;

auto& held_by_nodes = *new std::multimap<const Node*, std::weak_ptr<py::object>>;

const void* identity_of(const Tensor& tensor) { return tensor.identity(); }
const void* identity_of(const Shared<Node>& node) { return node.get(); }

// A tensor that has a history, or else a node.
struct TapePart {
  explicit TapePart(const Tensor& tensor) : tensor(tensor) {}
  explicit TapePart(const Shared<Node>& node) : node(node) {}

  const void* identity() const { return node ? identity_of(node) : identity_of(tensor); }
  uint32_t other_owners() const { return (node ? node.use_count() : tensor.use_count()) - 1; }

  // Some of the handles may be null. One that is left out only keeps its target alive.
  void for_each_handle(const auto& visit) const {
    if (node) {
      for (const Node::Input& input : node->inputs) visit(input.edge.node);
      for (const Node::Saved& saved : node->saved) visit(saved.edge.node);
    } else if (const auto* history = static_cast<autograd::History*>(tensor.autograd_state())) {
      visit(history->edge.node);
      visit(history->grad_holder);
      visit(history->base);
    }
  }

  Tensor tensor;
  Shared<Node> node;
};

// See Note [Mirrors of the tape]. It has one reference for each owner of its part.
struct Mirror {
  struct Contents {
    TapePart part;
    std::vector<Held> held;
    py::list children;
    bool is_finalized = false;
  };
  PyObject_HEAD Contents contents;
};

PyTypeObject* mirror_type = nullptr;

Mirror::Contents& contents_of(PyObject* self) { return reinterpret_cast<Mirror*>(self)->contents; }

// Once the finalizers of the garbage have run, the collector looks at it again. One of them may
// have given this part a new owner, and then everything that it leads to must stay.
int traverse_mirror(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  const Mirror::Contents& mirror = contents_of(self);
  if (mirror.is_finalized && mirror.part.other_owners() != Py_REFCNT(self)) return 0;
  for (const Held& held : mirror.held) Py_VISIT(held->ptr());
  Py_VISIT(mirror.children.ptr());
  return 0;
}

void finalize_mirror(PyObject* self) { contents_of(self).is_finalized = true; }

int clear_mirror(PyObject* self) {
  for (const Held& held : contents_of(self).held) *held = py::none();
  return 0;
}

// A tape may be long, and Python 3.13 nests the freeing of lists thousands deep. So the outermost
// call frees the children of all the others.
void free_without_recursion(py::list children) {
  constinit thread_local std::vector<py::list>* waiting = nullptr;
  if (waiting) return waiting->push_back(std::move(children));
  std::vector<py::list> lists;
  lists.push_back(std::move(children));
  for (waiting = &lists; !lists.empty();) {
    const py::list last = std::move(lists.back());
    lists.pop_back();
  }
  waiting = nullptr;
}

void deallocate_mirror(PyObject* self) {
  PyObject_GC_UnTrack(self);
  free_without_recursion(std::move(contents_of(self).children));
  std::destroy_at(&contents_of(self));
  PyObject_GC_Del(self);
  Py_DECREF(mirror_type);
}

py::object make_mirror(Mirror::Contents contents) {
  Mirror* mirror = PyObject_GC_New(Mirror, mirror_type);
  if (!mirror) throw py::error_already_set();
  std::construct_at(&mirror->contents, std::move(contents));
  PyObject_GC_Track(mirror);
  return checked(reinterpret_cast<PyObject*>(mirror));
}

const Tensor& handle_of(PyObject* tensor) {
  return reinterpret_cast<TensorObject*>(tensor)->tensor;
}

// The parts that only `tensors` lead to, each after its owners. About `limit` are taken
// besides the tensors' own.
std::vector<TapePart> parts_owned_by(const std::vector<PyObject*>& tensors, size_t limit) {
  std::vector<TapePart> parts;
  std::unordered_map<const void*, uint32_t> owners_found;
  const auto reach = [&](const auto& handle) {
    const uint32_t owners = handle.use_count();
    if (owners == 0) return;
    if (owners == 1 || ++owners_found[identity_of(handle)] == owners) parts.emplace_back(handle);
  };
  for (PyObject* tensor : tensors) reach(handle_of(tensor));
  const size_t roots = parts.size();
  for (size_t next = 0; next < parts.size() && parts.size() - roots < limit; ++next) {
    TapePart part = std::move(parts[next]);  // The list may move as it grows.
    part.for_each_handle(reach);
    parts[next] = std::move(part);
  }
  return parts;
}

void mirror_tape(const std::vector<PyObject*>& tensors, size_t limit) {
  std::unordered_map<const void*, py::object> mirrors;
  for (auto parts = parts_owned_by(tensors, limit); !parts.empty(); parts.pop_back()) {
    Mirror::Contents contents{std::move(parts.back()), {}, py::list()};
    const auto [first, last] = held_by_nodes.equal_range(contents.part.node.get());
    for (auto entry = first; entry != last; ++entry) {
      if (Held held = entry->second.lock()) contents.held.push_back(std::move(held));
    }
    contents.part.for_each_handle([&](const auto& handle) {
      const auto child = mirrors.find(identity_of(handle));
      if (child != mirrors.end()) contents.children.append(child->second);
    });
    if (contents.held.empty() && contents.children.empty()) continue;
    const void* identity = contents.part.identity();
    mirrors[identity] = make_mirror(std::move(contents));
  }
  for (PyObject* tensor : tensors) {
    const auto mirror = mirrors.find(handle_of(tensor).identity());
    if (mirror != mirrors.end()) tensor_mirrors[tensor] = mirror->second;
  }
}

// Young collections are frequent, so they look only a little way down a tape.
void on_collection(const py::object& get_objects, const std::string& phase, const py::dict& info) {
  constexpr int kOldestGeneration = 2;
  constexpr size_t kYoungLimit = 1024;
  std::exchange(tensor_mirrors, {}).clear();  // Freeing a mirror may free a tensor, which looks.
  if (phase != "start" || held_by_nodes.empty()) return;

  const int oldest = info["generation"].cast<int>();
  std::vector<py::list> generations;
  std::vector<PyObject*> tensors;
  for (int generation = 0; generation <= oldest; ++generation) {
    for (const py::handle object : generations.emplace_back(get_objects(generation))) {
      if (is_tensor(object.ptr())) tensors.push_back(object.ptr());
    }
  }
  mirror_tape(tensors, oldest == kOldestGeneration ? SIZE_MAX : kYoungLimit);
}

void join_collections() {
  PyType_Slot slots[] = {slot(Py_tp_traverse, &traverse_mirror),
                         slot(Py_tp_finalize, &finalize_mirror),
                         slot(Py_tp_clear, &clear_mirror),
                         slot(Py_tp_dealloc, &deallocate_mirror),
                         {}};
  PyType_Spec spec = {"oarlock._C.TapeMirror", sizeof(Mirror), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      slots};
  mirror_type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
  const py::module_ gc = py::module_::import("gc");
  const auto callback = [get_objects = py::object(gc.attr("get_objects"))](const std::string& phase,
                                                                           const py::dict& info) {
    on_collection(get_objects, phase, info);
  };
  gc.attr("callbacks").attr("append")(py::cpp_function(callback, py::name("mirror_tape")));
}

}  // namespace

std::shared_ptr<py::object> hold_for(const Node& node, py::object object) {
  if (!mirror_type) join_collections();
  const auto entry = held_by_nodes.emplace(&node, Held());
  const Held held(new py::object(std::move(object)), [entry](py::object* released) {
    if (!Py_IsInitialized()) return;
    const py::gil_scoped_acquire gil;
    held_by_nodes.erase(entry);
    delete released;
  });
  entry->second = held;
  return held;
}

bool holds_objects(const Node& node) { return held_by_nodes.contains(&node); }

}  // namespace oarlock::python

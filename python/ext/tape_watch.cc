#include "python/ext/tape_watch.h"

#include <utility>

#include "cc/autograd/history.h"
#include "python/ext/casters.h"
#include "python/ext/observers.h"
#include "python/ext/tape_cycles.h"

namespace oarlock::python {
namespace {

using autograd::Node;

// The serial of the thread's hooks, or 0. Python finds them by it, so that they need not live on.
constinit thread_local int64_t thread_saved_hooks = 0;

struct SavedHooksSetting final : Setting {
  SavedHooksSetting() : Setting(Home::kThread) {}
  int64_t read() const noexcept override { return thread_saved_hooks; }
  void restore(int64_t value) noexcept override {
    count_tape_watcher(std::exchange(thread_saved_hooks, value) != 0, value != 0);
  }
};

// Goes around a node's gradient function, and gives it back the tensors that were packed.
class Unpacking {
 public:
  struct Packed {
    size_t index;  // Among the node's saved tensors.
    std::shared_ptr<py::object> unpack;
  };

  // Takes over the node's function.
  Unpacking(Node& node, std::vector<Packed> packed)
      : node_(node), inner_(std::exchange(node.function, {})), packed_(std::move(packed)) {}
  Unpacking(const Unpacking&) = delete;
  Unpacking& operator=(const Unpacking&) = delete;
  ~Unpacking() {
    if (inner_.destroy) inner_.destroy(inner_.state);
  }

  void run(autograd::BackwardCall& call) {
    {
      const py::gil_scoped_acquire gil;
      for (Packed& each : packed_) {
        Tensor& saved = call.all_saved()[each.index];
        Tensor tensor = (*each.unpack)().cast<Tensor>().alias();
        if (auto edge = autograd::edge_of(saved))
          autograd::history_of(tensor).edge = std::move(edge);
        saved = std::move(tensor);
        if (!node_.saved[each.index].data.defined()) each.unpack.reset();
      }
    }
    inner_.run(inner_.state, call);
  }

 private:
  const Node& node_;
  autograd::GradientFunction inner_;
  std::vector<Packed> packed_;
};

void pack_saved(Node& node) {
  const py::object pack = py::module_::import("oarlock.autograd._saved_tensors").attr("pack");
  std::vector<Unpacking::Packed> packed;
  auto kept = node.saved;  // If a hook fails, the node stays whole.
  for (size_t index = 0; index < node.saved.size(); ++index) {
    Node::Saved& saved = kept[index];
    if (saved.meta_only || saved.data.is_placeholder()) continue;
    Tensor given = saved.data.alias();
    packed.push_back({index, hold_for(node, pack(thread_saved_hooks, given))});
    // If the hook has kept the tensor itself, so does the node, which then notices a write to it.
    if (given.use_count() > 1) continue;
    saved.data = Tensor::placeholder(given.meta(), given.device());
    saved.version = saved.data.version();
  }
  if (packed.empty()) return;
  node.saved = std::move(kept);
  auto* unpacking = new Unpacking(node, std::move(packed));
  node.function = {
      [](void* state, autograd::BackwardCall& call) { static_cast<Unpacking*>(state)->run(call); },
      unpacking, [](void* state) { delete static_cast<Unpacking*>(state); }};
}

void watch_node(Node& node) {
  const py::gil_scoped_acquire gil;
  node.origin = origin_for_tape();
  if (thread_saved_hooks != 0 && node.function.run) pack_saved(node);
}

}  // namespace

void count_tape_watcher(bool was_on, bool is_on) {
  static int watchers = 0;
  watchers += is_on - was_on;
  autograd::on_record = watchers > 0 ? &watch_node : nullptr;
}

Changes saved_hooks_changes(PyObject* hooks) {
  static auto& setting = *new SavedHooksSetting;
  return {{&setting, hooks == Py_None ? 0 : py::handle(hooks).attr("serial").cast<int64_t>()}};
}

}  // namespace oarlock::python

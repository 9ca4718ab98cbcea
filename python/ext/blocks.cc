#include "python/ext/blocks.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>
#include <vector>

namespace oarlock::python {
namespace {

constexpr uint64_t kAnyThread = 0;

// The GIL protects everything here, except from a thread that lets go of its layers as it exits.
constinit std::atomic<int64_t> open_thread_blocks = 0;
constinit uint64_t last_serial = 0;
constinit uint64_t block_changes = 0;  // How often a block has ended or gone to another thread.

}  // namespace

struct detail::Block {
  explicit Block(uint64_t thread) : thread(thread) { open_thread_blocks += thread != kAnyThread; }
  ~Block() { close(); }

  void close() {
    if (std::exchange(is_open, false) && thread != kAnyThread) --open_thread_blocks;
  }

  uint64_t thread;
  bool is_open = true;
};

// A block's value for one setting. Tasks share the layers that were there when they were made.
struct detail::Layer {
  ~Layer() {
    // A loop, since a stack may be deeper than recursion can go.
    while (outer && outer.use_count() == 1) outer = std::exchange(outer->outer, nullptr);
  }

  std::shared_ptr<Block> block;
  int64_t value;
  std::shared_ptr<Layer> outer;
  size_t depth;
};

namespace {

using detail::Block;
using detail::Layer;
using detail::Loaded;
using detail::Stack;
using detail::Stacks;
using LayerPointer = std::shared_ptr<Layer>;

// What the context variable holds. It is replaced, and changes only by losing ended blocks.
struct StacksObject {
  PyObject_HEAD uint64_t serial;
  Stacks stacks;
};

constinit PyTypeObject* stacks_type = nullptr;
constinit PyObject* stacks_variable = nullptr;

struct ThreadState {
  uint64_t serial = ++last_serial;
  std::vector<Loaded> loaded;
  // What `loaded` was worked out from.
  uint64_t stacks_serial = 0;
  uint64_t block_changes = 0;
};

ThreadState& thread_state() {
  static thread_local ThreadState state;
  return state;
}

StacksObject& stacks_of(const py::object& object) {
  return *reinterpret_cast<StacksObject*>(object.ptr());
}

py::object current_stacks() noexcept {
  PyObject* found = nullptr;
  PyContextVar_Get(stacks_variable, nullptr, &found);  // It has a default, so this cannot fail.
  return py::reinterpret_steal<py::object>(found);
}

py::object new_stacks(Stacks&& stacks) {
  py::object object = checked(PyObject_New(PyObject, stacks_type));
  stacks_of(object).serial = ++last_serial;
  std::construct_at(&stacks_of(object).stacks, std::move(stacks));
  return object;
}

void deallocate_stacks(PyObject* self) {
  std::destroy_at(&reinterpret_cast<StacksObject*>(self)->stacks);
  stacks_type->tp_free(self);
  Py_DECREF(stacks_type);
}

[[gnu::noinline]] void drop_top(LayerPointer& link) { link = LayerPointer(link->outer); }

const LayerPointer& drop_ended(LayerPointer& link) {
  while (link && !link->block->is_open) drop_top(link);
  return link;
}

// A block that ends out of order stays under the open ones. Clearing those out whenever the depth
// doubles keeps the stack short at a constant cost for each block.
size_t depth_above(const LayerPointer& outer) {
  constexpr size_t kShallow = 64;
  if (!outer) return 1;
  if (outer->depth >= kShallow && std::has_single_bit(outer->depth)) {
    outer->depth = 0;
    for (Layer* layer = outer.get(); layer; layer = drop_ended(layer->outer).get()) ++outer->depth;
  }
  return outer->depth + 1;
}

constinit const LayerPointer no_layer;

const LayerPointer& top_of(const py::object& stacks, const Setting* setting) {
  for (Stack& stack : stacks_of(stacks).stacks) {
    if (stack.setting == setting) return drop_ended(stack.top);
  }
  return no_layer;
}

// The layer that gives this thread its value, or null.
const LayerPointer& innermost(const py::object& stacks, const Setting* setting) {
  const LayerPointer* link = &top_of(stacks, setting);
  if (!*link || setting->home == Setting::Home::kProcess) return *link;
  const uint64_t thread = thread_state().serial;
  while (*link && (*link)->block->thread != thread) link = &drop_ended((*link)->outer);
  return *link;
}

template <class Entries>
auto entry_for(Entries& entries, const Setting* setting) {
  return std::ranges::find(entries, setting, &Entries::value_type::setting);
}

// Gives the setting a value, and returns the one that it had.
int64_t exchange_value(Setting& setting, int64_t value) {
  const int64_t previous = setting.read();
  if (value != previous) setting.restore(value);
  return previous;
}

void load(const py::object& stacks) {
  ThreadState& thread = thread_state();
  for (Loaded& loaded : thread.loaded) {
    const LayerPointer& wanted = innermost(stacks, loaded.setting);
    if (wanted == loaded.layer) continue;
    loaded.layer->value = exchange_value(*loaded.setting, wanted ? wanted->value : loaded.outside);
    loaded.layer = wanted;
  }
  std::erase_if(thread.loaded, [](const Loaded& loaded) { return !loaded.layer; });
  for (const Stack& stack : stacks_of(stacks).stacks) {
    Setting* setting = stack.setting;
    if (!stack.top || setting->home != Setting::Home::kThread) continue;
    if (entry_for(thread.loaded, setting) != thread.loaded.end()) continue;
    if (const LayerPointer& wanted = innermost(stacks, setting)) {
      thread.loaded.push_back({setting, wanted, exchange_value(*setting, wanted->value)});
    }
  }
  thread.stacks_serial = stacks_of(stacks).serial;
  thread.block_changes = block_changes;
  detail::may_have_blocks = open_thread_blocks > 0;
}

// Python 3.11 may collect garbage at any allocation, and a generator that it closes then would
// change the variable while it is being set.
class CollectorPause {
 public:
  CollectorPause() : was_enabled_(PyGC_Disable()) {}
  CollectorPause(const CollectorPause&) = delete;
  CollectorPause& operator=(const CollectorPause&) = delete;
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_;
};

// Gives the running task `stacks`, and for other settings those of `rest`. Returns the token.
py::object install(Stacks&& stacks, const py::object& rest) {
  for (Stack& stack : stacks_of(rest).stacks) {
    if (drop_ended(stack.top) && entry_for(stacks, stack.setting) == stacks.end()) {
      stacks.push_back(stack);
    }
  }
  const CollectorPause pause;
  const py::object object = new_stacks(std::move(stacks));
  py::object token = checked(PyContextVar_Set(stacks_variable, object.ptr()));
  load(object);
  return token;
}

// Swaps the running task's stacks with `aside`, for the settings that it names.
void swap_stacks(Stacks& aside) {
  const py::object stacks = current_stacks();
  Stacks present = aside;
  for (Stack& stack : present) stack.top = top_of(stacks, stack.setting);
  install(Stacks(aside), stacks);
  aside = std::move(present);
}

Stacks present_stacks(const Changes& changes) {
  const py::object stacks = current_stacks();
  Stacks present;
  for (const Change& change : changes) {
    present.push_back({change.setting, top_of(stacks, change.setting)});
  }
  return present;
}

}  // namespace

void detail::follow_blocks() noexcept {
  const py::object stacks = current_stacks();
  const ThreadState& thread = thread_state();
  if (stacks_of(stacks).serial != thread.stacks_serial || block_changes != thread.block_changes) {
    load(stacks);
  }
}

int64_t value_of(Setting& setting) {
  if (setting.home == Setting::Home::kThread) {
    follow_task();
    return setting.read();
  }
  const py::object stacks = current_stacks();
  const LayerPointer& layer = innermost(stacks, &setting);
  return layer ? layer->value : setting.read();
}

void assign(Change change) {
  follow_task();
  Setting& setting = *change.setting;
  const py::object stacks = current_stacks();
  if (const LayerPointer shared = innermost(stacks, &setting)) {
    const auto own = std::make_shared<Layer>(*shared);
    own->value = setting.home == Setting::Home::kThread ? setting.read() : change.value;
    install({{&setting, own}}, stacks);
    if (setting.home == Setting::Home::kProcess) return;
  }
  setting.choose(change.value);
}

OpenBlock::OpenBlock(const Changes& changes) {
  follow_task();
  const bool is_of_thread = changes.empty() || changes[0].setting->home == Setting::Home::kThread;
  block_ = std::make_shared<Block>(is_of_thread ? thread_state().serial : kAnyThread);
  const py::object stacks = current_stacks();
  Stacks pushed;
  for (const auto& [setting, value] : changes) {
    const LayerPointer& outer = top_of(stacks, setting);
    // The value is chosen below, where a failure is undone like any block.
    const int64_t first = is_of_thread ? setting->read() : value;
    pushed.emplace_back(setting, std::make_shared<Layer>(block_, first, outer, depth_above(outer)));
  }
  py::object token = install(std::move(pushed), stacks);
  installed_ = thread_state().stacks_serial;
  if (!is_of_thread) {
    token_ = std::move(token);
    return;
  }
  try {
    for (const auto& [setting, value] : changes) {
      setting->choose(value);
      entry_for(thread_state().loaded, setting)->layer->value = value;
    }
  } catch (...) {
    end();
    throw;
  }
}

bool OpenBlock::is_here() const {
  if (block_->thread != kAnyThread && block_->thread != thread_state().serial) return false;
  const py::object stacks = current_stacks();
  for (const Stack& stack : stacks_of(stacks).stacks) {
    for (const Layer* layer = stack.top.get(); layer; layer = layer->outer.get()) {
      if (layer->block == block_) return true;
    }
  }
  return false;
}

void OpenBlock::leave() {
  if (!token_) return end();
  // It is taken off this task's stack and not marked, so the tasks made inside it keep the value.
  const py::object stacks = current_stacks();
  for (Stack& stack : stacks_of(stacks).stacks) {
    if (!drop_ended(stack.top) || stack.top->block != block_) continue;
    const CollectorPause pause;
    if (PyContextVar_Reset(stacks_variable, token_.ptr()) == 0) {
      // That has undone every change since, which is right if this block made the only one.
      if (stacks_of(stacks).serial != installed_)
        install({{stack.setting, stack.top->outer}}, stacks);
      return;
    }
    PyErr_Clear();  // Another task opened it.
  }
  end();
}

void OpenBlock::end() noexcept {
  block_->close();
  ++block_changes;
  follow_task();
}

SteppedBlock::SteppedBlock(const Changes& changes)
    : aside_(present_stacks(changes)), block_(changes) {}

SteppedBlock::~SteppedBlock() {
  if (!block_.token_) block_.end();
}

void SteppedBlock::suspend() { swap_stacks(aside_); }

void SteppedBlock::resume() {
  const uint64_t thread = thread_state().serial;
  Block& own = *block_.block_;
  if (own.thread != kAnyThread && own.thread != thread) {
    for (const Stack& stack : aside_) {
      for (Layer* layer = stack.top.get(); layer; layer = layer->outer.get()) {
        layer->block->thread = thread;
        if (layer->block.get() == &own) break;
      }
    }
    ++block_changes;
  }
  swap_stacks(aside_);
}

LentSetting::LentSetting(Setting& setting) : setting_(setting), value_(value_of(setting)) {
  if (!detail::may_have_blocks) return;
  std::vector<Loaded>& loaded = thread_state().loaded;
  if (const auto found = entry_for(loaded, &setting); found != loaded.end()) loaded_ = *found;
}

LentSetting::~LentSetting() {
  if (!loaded_ && !detail::may_have_blocks) return;
  std::vector<Loaded>& loaded = thread_state().loaded;
  const auto found = entry_for(loaded, &setting_);
  if (found == loaded.end() ? !loaded_ : loaded_ && loaded_->layer == found->layer) return;
  // Goes back to how things stood, and makes the switch again now that C++ is done.
  if (found != loaded.end()) loaded.erase(found);
  if (loaded_) loaded.push_back(*loaded_);
  setting_.restore(value_);
  load(current_stacks());
}

void set_up_blocks() {
  PyType_Slot slots[] = {slot(Py_tp_dealloc, &deallocate_stacks), {}};
  PyType_Spec spec = {"oarlock._C.guards.Stacks", sizeof(StacksObject), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  stacks_type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
  stacks_variable =
      checked(PyContextVar_New("oarlock.guards", new_stacks({}).ptr())).release().ptr();
}

}  // namespace oarlock::python

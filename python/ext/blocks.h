// The blocks that Python's guards open, and the settings that each thread and task sees under them.
//
// A context variable holds a stack of blocks for each setting, so every asyncio task has its own.
// The innermost block that is still open gives the value. Ending a block marks it, which any thread
// may do in any order, and so no guard keeps a previous value to put back.
//
// C++ reads its settings from thread-local variables. Python says nothing when it switches task,
// so every call from Python begins with `follow_task`. Where the innermost block has changed, that
// saves the variable into the old block and loads it from the new one. Between such changes the
// variable itself is the value, and C++ guards work on it as they do without Python.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cc/core/small_vector.h"
#include "python/ext/python_types.h"

namespace oarlock::python {

// One piece of state, as a number. It must live for ever.
class Setting {
 public:
  // kThread: a thread-local variable of C++. A block shows on the thread that opened it, and until
  // it ends.
  // kProcess: a default for the process. A block shows wherever its context is copied to, and a
  // task that was made inside it keeps the value.
  enum class Home { kThread, kProcess };

  explicit Setting(Home home) : home(home) {}
  virtual ~Setting() = default;

  virtual int64_t read() const noexcept = 0;
  virtual void restore(int64_t value) noexcept = 0;
  // Like `restore`, for a value that is new. It has changed nothing if it throws.
  virtual void choose(int64_t value) { restore(value); }

  const Home home;
};

struct Change {
  Setting* setting;
  int64_t value;
};
using Changes = SmallVector<Change, 2>;

namespace detail {

struct Block;
struct Layer;

// The blocks of one setting, from the innermost outwards.
struct Stack {
  Setting* setting;
  std::shared_ptr<Layer> top;
};
using Stacks = SmallVector<Stack, 3>;

// The layer whose value is in a thread's variable.
struct Loaded {
  Setting* setting;
  std::shared_ptr<Layer> layer;
  int64_t outside;  // The thread's own value, for where there is no block.
};

inline constinit thread_local bool may_have_blocks = false;
void follow_blocks() noexcept;

}  // namespace detail

// Gives this thread's variables the values that the running task should see.
inline void follow_task() noexcept {
  if (detail::may_have_blocks) detail::follow_blocks();
}

// For pybind11's call_guard.
struct FollowsTask {
  FollowsTask() { follow_task(); }
};

int64_t value_of(Setting& setting);
// Changes the innermost block, for this task alone, or else the setting's home.
void assign(Change change);

// Dropping one does not end it: `guard.__enter__()` alone is a way to set something for good.
class OpenBlock {
 public:
  explicit OpenBlock(const Changes& changes);

  // Whether the running task is inside it.
  bool is_here() const;
  // Ends it, on the ordinary way out of a with statement.
  void leave();
  // Ends it for every task. This is safe during a garbage collection.
  void end() noexcept;

  PyObject* token() const { return token_.ptr(); }

 private:
  friend class SteppedBlock;

  std::shared_ptr<detail::Block> block_;
  py::object token_;    // Only for a setting of the process. It knows the context that opened it.
  uint64_t installed_;  // The serial of the stacks that opening it made.
};

// The block of a function that suspends itself. Between steps it is set aside, together with any
// that the function has opened inside it for the same settings.
class SteppedBlock {
 public:
  explicit SteppedBlock(const Changes& changes);  // It begins the first step.
  SteppedBlock(const SteppedBlock&) = delete;
  SteppedBlock& operator=(const SteppedBlock&) = delete;
  ~SteppedBlock();

  void suspend();
  void resume();

 private:
  detail::Stacks aside_;  // The caller's during a step, and the function's between.
  OpenBlock block_;
};

// Goes around C++ that guards a setting and calls back into Python, where blocks may begin and end.
// Without it, the value that C++ puts back would be taken for that of another block.
class LentSetting {
 public:
  explicit LentSetting(Setting& setting);
  LentSetting(const LentSetting&) = delete;
  LentSetting& operator=(const LentSetting&) = delete;
  ~LentSetting();

 private:
  Setting& setting_;
  std::optional<detail::Loaded> loaded_;
  int64_t value_;
};

void set_up_blocks();

}  // namespace oarlock::python

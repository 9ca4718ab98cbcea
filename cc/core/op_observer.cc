#include "cc/core/op_observer.h"

#include <atomic>

namespace oarlock {
namespace {

constinit std::atomic<OpObserver*> process_observer = nullptr;

}  // namespace

void set_op_observer(OpObserver* observer) { process_observer = observer; }
OpObserver* op_observer() { return process_observer; }

}  // namespace oarlock

// The profiler's recording and the search for NaN, which are one observer of cc/core/op_observer.h.
#pragma once

namespace oarlock::python {

// While NaN is looked for, the user's line that is running, as text that lives for ever. Else null.
const char* origin_for_tape();

}  // namespace oarlock::python

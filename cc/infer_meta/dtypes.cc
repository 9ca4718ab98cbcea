#include "cc/infer_meta/dtypes.h"

namespace oarlock {

void check_dtype_among(const char* name, DType dtype, DTypeSet allowed) {
  OARLOCK_CHECK(allowed.contains(dtype), TypeError, name, " must be ", to_string(allowed), ", got ",
                dtype);
}

void check_dtype_suits(const char* name, DType dtype, DType of_data) {
  check_dtype_among(name, dtype, {of_data, compute_dtype(of_data)});
}

}  // namespace oarlock

#include "cc/core/dtype_set.h"

namespace oarlock {

std::vector<DType> DTypeSet::members() const {
  std::vector<DType> found;
  for (const DType dtype : kAllDTypes) {
    if (contains(dtype)) found.push_back(dtype);
  }
  return found;
}

std::string to_string(DTypeSet dtypes) {
  const std::vector<DType> members = dtypes.members();
  std::string text;
  for (size_t i = 0; i < members.size(); ++i) {
    if (i > 0) text += i + 1 < members.size() ? ", " : " or ";
    text += to_string(members[i]);
  }
  return text;
}

}  // namespace oarlock

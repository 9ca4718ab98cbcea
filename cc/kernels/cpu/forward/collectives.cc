#include "cc/kernels/cpu/common/collectives.h"

#include <string>

#include "cc/core/copy.h"
#include "cc/core/errors.h"

namespace oarlock::cpu {
namespace {

const Tensor& filled(const Tensor* out, const Tensor& x) {
  if (!is_same_view(*out, x)) copy_into(*out, x);
  return *out;
}

void check_reduction(const std::string& reduction, DType dtype) {
  OARLOCK_CHECK(reduction == "sum" || reduction == "avg" || reduction == "max" ||
                    reduction == "min" || reduction == "prod",
                ValueError, "unknown reduction '", reduction, "'");
  OARLOCK_CHECK(reduction != "avg" || is_floating(dtype), TypeError,
                "an average needs a floating-point tensor, got ", dtype);
}

}  // namespace

void all_reduce(const Tensor& x, const std::string& reduction, int64_t group, Tensor* out) {
  check_reduction(reduction, x.dtype());
  run_collective({"all_reduce", group, filled(out, x), *out, reduction});
}

void sum_over_ranks(const Tensor& x, int64_t group, Tensor* out) {
  all_reduce(x, "sum", group, out);
}

void broadcast(const Tensor& x, int64_t root, int64_t group, Tensor* out) {
  run_collective({"broadcast", group, filled(out, x), *out, "", root});
}

void all_gather(const Tensor& x, int64_t group, Tensor* out) {
  run_collective({"all_gather", group, contiguous(x), *out});
}

void reduce_scatter(const Tensor& x, const std::string& reduction, int64_t group, Tensor* out) {
  check_reduction(reduction, x.dtype());
  run_collective({"reduce_scatter", group, contiguous(x), *out, reduction});
}

void barrier(const Tensor& x, int64_t group, Tensor* out) {
  run_collective({"barrier", group, filled(out, x), *out});
}

}  // namespace oarlock::cpu

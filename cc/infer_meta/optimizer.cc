#include "cc/infer_meta/common.h"

namespace oarlock {
namespace {

using Metas = std::vector<TensorMeta>;

enum class Role { kGradient, kState };

void check_matches_params(const char* name, const Metas& list, const Metas& params,
                          Role role = Role::kState) {
  OARLOCK_CHECK(list.size() == params.size(), ValueError, "there are ", params.size(),
                " params but ", list.size(), " ", name);
  for (size_t i = 0; i < list.size(); ++i) {
    const bool is_wide_state =
        role == Role::kState && list[i].dtype == compute_dtype(params[i].dtype);
    OARLOCK_CHECK(list[i].dtype == params[i].dtype || is_wide_state, TypeError, name, "[", i,
                  "] is ", list[i], " but its parameter is ", params[i]);
    OARLOCK_CHECK(shapes_agree(list[i].shape, params[i].shape), ValueError, name, "[", i, "] is ",
                  list[i], " but its parameter is ", params[i]);
  }
}

}  // namespace

void SgdInferMeta(const Metas& params, const Metas& grads, Metas* params_out) {
  check_matches_params("grads", grads, params, Role::kGradient);
  *params_out = params;
}

void MomentumInferMeta(const Metas& params, const Metas& grads, const Metas& velocities,
                       Metas* params_out, Metas* velocities_out) {
  SgdInferMeta(params, grads, params_out);
  check_matches_params("velocities", velocities, params);
  *velocities_out = velocities;
}

void AdamInferMeta(const Metas& params, const Metas& grads, const Metas& moments1,
                   const Metas& moments2, int64_t step, Metas* params_out, Metas* moments1_out,
                   Metas* moments2_out) {
  OARLOCK_CHECK(step >= 1 || !is_known(step), ValueError, "step counts from 1, got ", step);
  SgdInferMeta(params, grads, params_out);
  check_matches_params("moments1", moments1, params);
  check_matches_params("moments2", moments2, params);
  *moments1_out = moments1;
  *moments2_out = moments2;
}

}  // namespace oarlock

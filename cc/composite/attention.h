// The steps of attention, for its forms that hold all the scores at once.
#pragma once

#include <algorithm>
#include <cmath>

#include "cc/composite/common.h"

namespace oarlock::composite {

// Between [batch, length, heads, size] and [batch, heads, length, size].
inline Tensor swap_heads(const Tensor& x) { return transpose(x, {0, 2, 1, 3}); }

// An input as [batch, heads, length, size], widened, with each head repeated to make `heads`.
inline Tensor by_head(const Tensor& input, int64_t heads) {
  const Tensor x = swap_heads(widened(input, input.dtype()));
  if (x.size(1) == heads) return x;
  const int64_t share = is_known(Shape{heads, x.size(1)}) ? heads / x.size(1) : kUnknownDim;
  return flatten(expand(unsqueeze(x, {2}), {-1, -1, share, -1, -1}), 1, 2);
}

inline double scale_or_default(double scale, const Tensor& query) {
  return std::isnan(scale) ? 1 / std::sqrt(std::max<int64_t>(query.size(-1), 1)) : scale;
}

// With a `lead`, query i sees keys 0 to i + lead. A query that may see nothing gets zeros.
inline Tensor attention_weights(Tensor scores, const std::optional<Tensor>& mask,
                                std::optional<int64_t> lead) {
  if (mask) {
    scores =
        is_floating(mask->dtype()) ? scores + *mask : replaced(scores, equals(*mask, 0), -INFINITY);
  }
  if (lead) {
    const Tensor pairs = full({scores.size(2), scores.size(3)}, true, DType::BOOL, scores.device());
    scores = replaced(scores, triu(pairs, *lead + 1), -INFINITY);
  }
  const Tensor sees_nothing = all(equals(scores, -INFINITY), {-1}, true);
  return replaced(softmax(replaced(scores, sees_nothing, 0)), sees_nothing, 0);
}

}  // namespace oarlock::composite

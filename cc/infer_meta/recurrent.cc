#include "cc/infer_meta/recurrent.h"

#include "cc/infer_meta/common.h"

namespace oarlock {

void check_lstm_steps(const TensorMeta& gates, const TensorMeta& hidden, const TensorMeta& memory,
                      const TensorMeta& weight, const TensorMeta* running) {
  check_rank_is("gates", gates, 3);
  check_rank_is("weight", weight, 2);
  const int64_t steps = gates.shape[0], batch = gates.shape[1], size = weight.shape[1];
  OARLOCK_CHECK(steps != 0 && size != 0, ValueError,
                "expected at least one step and one feature, got the shape ", gates.shape);
  check_shape_is("weight", weight, {multiply_dims(kLstmGates, size), size});
  check_shape_is("gates", gates, {steps, batch, weight.shape[0]});
  check_shape_is("hidden", hidden, {batch, size});
  check_shape_is("memory", memory, {batch, size});
  check_dtype_is("hidden", hidden.dtype, gates.dtype);
  check_dtype_is("memory", memory.dtype, gates.dtype);
  check_dtype_is("weight", weight.dtype, gates.dtype);
  if (running == nullptr) return;
  check_dtype_is("running", running->dtype, DType::BOOL);
  check_shape_is("running", *running, {steps, batch});
}

void LstmStepsInferMeta(const TensorMeta& gates, const TensorMeta& hidden, const TensorMeta& memory,
                        const TensorMeta& weight, const TensorMeta* running, TensorMeta* out,
                        TensorMeta* last_hidden, TensorMeta* last_memory, TensorMeta* tape) {
  check_lstm_steps(gates, hidden, memory, weight, running);
  const int64_t steps = gates.shape[0], batch = gates.shape[1], size = weight.shape[1];
  *out = {{steps, batch, size}, gates.dtype};
  *last_hidden = *last_memory = {{batch, size}, gates.dtype};
  *tape = {{steps, batch, multiply_dims(kTapedRuns, size)}, gates.dtype};
}

}  // namespace oarlock

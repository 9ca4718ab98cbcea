// A training step through each kind of NPU kernel, against the CPU. It is C++ so that the
// sanitizers can run it; the Python tests hold the details.

#include <cmath>
#include <vector>

#include "cc/autograd/engine.h"
#include "cc/autograd/variable.h"
#include "cc/core/copy.h"
#include "cc/core/cpu_fallback.h"
#include "cc/core/host_values.h"
#include "cc/npu/functions.h"
#include "cc/ops/api.h"
#include "cc/ops/dygraph_functions.h"
#include "tests/npu/harness.h"

namespace oarlock {
namespace {

Tensor waves(const Shape& shape, Device device) {
  const Tensor host = Tensor::empty(shape, DType::FLOAT32);
  for (int64_t i = 0; i < host.numel(); ++i) host.data<float>()[i] = std::sin(1.7F * (i + 1));
  return to_device(host, device);
}

Tensor loss_of(const Tensor& filters, const Tensor& table, const Tensor& gains) {
  const Device device = table.device();
  const Tensor ones = full({4}, 1, DType::FLOAT32, device);
  const Tensor ids = arange(0, 4, 1, DType::INT64, device);
  Tensor x = conv2d_ad_func(waves({2, 3, 8, 8}, device), filters, {}, {1}, {0}, {1}, 1, true);
  x = std::get<0>(batch_norm_ad_func(x, ones, ones, gains, {}, true, 0.9, 1e-5));
  x = std::get<0>(max_pool2d_ad_func(hardswish_ad_func(x), {2}, {2}, {0}, false, false));
  x = add_ad_func(x, embedding_ad_func(ids, table, {0}, false));
  x = multiply_ad_func(x, number_tensor(0.3, DType::FLOAT32, device));
  x = std::get<0>(rms_norm_ad_func(x, {4}, gains, 1e-5));
  x = concat_ad_func({fused_attention_ad_func(x, x, x, {}, true, NAN),
                      fused_attention_ad_func(x, x, x, waves({4, 4}, device), false, NAN)},
                     0);
  x = std::get<0>(topk_ad_func(index_select_ad_func(x, flip(ids, {0}), 1), 2, -1, true, true));
  x = pad_ad_func(reshape_ad_func(x, {4, -1}), {0, 0, 2, 1}, "reflect", 0);
  return cross_entropy_ad_func(x, ids, {}, 2, "mean", false, -1, true, 0);
}

std::vector<double> losses_on(Device device) {
  std::vector<Tensor> params = {waves({4, 3, 2, 2}, device), waves({5, 4}, device),
                                waves({4}, device)};
  std::vector<Tensor> first, second;
  for (const Tensor& param : params) {
    autograd::set_requires_grad(param, true);
    first.push_back(zeros_like(param));
    second.push_back(zeros_like(param));
  }
  std::vector<double> losses;
  for (int step = 1; step <= 3; ++step) {
    const Tensor loss = loss_of(params[0], params[1], params[2]);
    adamw_(params, autograd::gradients({loss}, params), first, second, step, 0.05, 0.9, 0.999,
           1e-4);
    losses.push_back(item_of(loss).to<double>());
  }
  return losses;
}

}  // namespace

namespace npu {

NPU_TEST(Kernels, ATrainingStepMatchesTheCpu) {
  set_cpu_fallback_allowed(false);
  const std::vector<double> expected = losses_on(Device::cpu());
  const std::vector<double> found = losses_on(device(0));
  EXPECT_LT(expected.back(), expected.front());
  for (size_t step = 0; step < expected.size(); ++step)
    EXPECT_NEAR(found[step], expected[step], 1e-3);
}

NPU_TEST(Kernels, ABadIndexStaysInsideItsTensor) {
  const Tensor rows = oarlock::index_select(waves({2, 3}, device(0)),
                                            arange(0, 4000, 1000, DType::INT64, device(0)), 0);
  EXPECT_THROW(to_device(rows, Device::cpu()), IndexError);
}

}  // namespace npu
}  // namespace oarlock

// The C++ interface, and the kind of op that only users' libraries have: an in-place view.
#include <gtest/gtest.h>

#include <vector>

#include "cc/autograd/engine.h"
#include "cc/autograd/recorder.h"
#include "cc/core/copy.h"
#include "cc/ops/dygraph_functions.h"

namespace oarlock::autograd {
namespace {

Tensor leaf(const Shape& shape, double value) {
  const Tensor tensor = full(shape, value, DType::FLOAT64);
  set_requires_grad(tensor, true);
  return tensor;
}

std::vector<double> values_of(const Tensor& tensor) {
  const Tensor flat = contiguous(tensor);
  return {flat.data<double>(), flat.data<double>() + flat.numel()};
}

// What the generator writes for an op with both `inplace` and `view`.
void reshape_in_place(Tensor& x, const Shape& shape) {
  Recorder record("reshape_");
  record.reshaped_target(x);
  record.input(0, x);
  record.save_meta(0, x);
  x.rebind(reshape(x, shape));
  record.output(0, x);
  record.finish([](BackwardCall& call) {
    *call.result(0) = reshape_ad_func(call.grad(0), call.saved(0).shape());
  });
}

TEST(Tape, GivesFirstAndSecondOrders) {
  const Tensor x = leaf({}, 3);
  const Tensor cube = multiply_ad_func(multiply_ad_func(x, x), x);
  const Tensor slope = gradients({cube}, {x}, {}, {.retain_graph = true, .create_graph = true})[0];
  backward({slope});
  EXPECT_EQ(producer_name(cube), "multiply");
  EXPECT_EQ(values_of(slope), std::vector{27.0});
  EXPECT_EQ(values_of(grad(x)), std::vector{18.0});
}

TEST(Tape, RecordsNothingUnderAGuard) {
  const Tensor x = leaf({}, 3);
  {
    const GradModeGuard guard(false);
    EXPECT_FALSE(requires_grad(exp_ad_func(x)));
  }
  EXPECT_TRUE(requires_grad(exp_ad_func(x)));
}

TEST(Tape, LeavesAnUndefinedInputForTheOpToReport) {
  EXPECT_THROW(multiply_ad_func(leaf({}, 3), Tensor()), Error);
}

TEST(InPlaceView, StaysAViewOfItsBase) {
  const Tensor x = leaf({2, 2}, 3);
  const Tensor base = assign_ad_func(x);
  Tensor row = unbind_ad_func(base)[1];
  reshape_in_place(row, {2, 1});
  multiply_inplace_ad_func(row, row);
  backward({base});
  EXPECT_EQ(values_of(grad(x)), (std::vector{1.0, 1.0, 6.0, 6.0}));
}

TEST(InPlaceView, StopsBeingAViewIfItHadToCopy) {
  const Tensor x = leaf({2, 2}, 3);
  Tensor base = assign_ad_func(x);
  Tensor turned = transpose_ad_func(base, {1, 0});
  reshape_in_place(turned, {4});
  multiply_inplace_ad_func(base, base);
  backward({turned});
  EXPECT_EQ(values_of(grad(x)), std::vector(4, 1.0));
}

TEST(InPlaceView, RefusesAViewThatMissedAWriteBeforeItsBaseMoved) {
  Tensor base = transpose(full({2, 3}, 1, DType::FLOAT64), {1, 0});
  const Tensor row = unbind_ad_func(base)[0];
  multiply_inplace_ad_func(base, leaf({}, 2));
  reshape_in_place(base, {6});
  EXPECT_THROW(backward({row}), NotImplementedError);
}

}  // namespace
}  // namespace oarlock::autograd

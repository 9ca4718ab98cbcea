#include <gtest/gtest.h>

#include "cc/core/copy.h"
#include "tests/codegen/composing/composing_ops/api.h"
#include "tests/codegen/composing/composing_ops/backward_api.h"
#include "tests/codegen/composing/composing_ops/backward_api_base.h"

namespace composing_ops {
namespace {

Tensor number(double value) { return scalar_tensor(value, DType::FLOAT64); }

TEST(CompositeOp, IsPartOfTheForwardApi) {
  EXPECT_EQ(item_of(scaled_cube(number(2), number(0.5))).to<double>(), 4);
}

TEST(CompositeRule, ServesBothGradientApisWithNoKernel) {
  EXPECT_EQ(item_of(cube_grad(number(2), number(10))).to<double>(), 120);
  Tensor gradient = number(10);
  cube_grad(number(2), gradient, &gradient);
  EXPECT_EQ(item_of(gradient).to<double>(), 120);
}

TEST(CompositeRule, IsNotRunForAnUnwantedOutput) {
  EXPECT_NO_THROW(cube_grad(Tensor(), Tensor(), nullptr));
}

}  // namespace
}  // namespace composing_ops

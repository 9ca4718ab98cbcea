// Simulated matrix products.

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

// Checks the operands, and returns the function that multiplies them.
std::function<Values()> multiplier(View a, View b, const View& out, int8_t math_type) {
  expect(a, kFloats);
  expect(b, only(a.type));
  expect_rank(a, 1, 6);
  expect_rank(b, 1, 6);
  const Cube cube(a.type, math_type);
  check(math_type != 0 || a.type != kFloat || out.type != kFloat16,
        "cubeMathType 0 cannot give float16 from float32");
  Dims kept;
  if (a.rank() > 1) kept.push_back(a.dims[a.rank() - 2]);
  if (b.rank() > 1) kept.push_back(b.dims.back());
  if (a.rank() == 1) a = a.unsqueezed(0);
  if (b.rank() == 1) b = b.unsqueezed(1);
  const int64_t m = a.dims[a.rank() - 2], k = a.dims.back(), n = b.dims.back();
  check(b.dims[b.rank() - 2] == k, "inner dimensions differ");
  const Dims batch = broadcast(slice(a.dims, 0, a.rank() - 2), slice(b.dims, 0, b.rank() - 2));
  expect(out, kFloats, joined(batch, kept));
  return [=] {
    const Values left = cube.read(a.broadcast_to(joined(batch, {m, k})));
    const Values right = cube.read(b.broadcast_to(joined(batch, {k, n})));
    Values result(out.count());
    for (int64_t row = 0, rows = product(batch) * m; row < rows; ++row) {
      double* sums = result.data() + row * n;
      for (int64_t inner = 0; inner < k; ++inner) {
        const double factor = left[row * k + inner];
        const double* line = right.data() + (row / m * k + inner) * n;
        for (int64_t column = 0; column < n; ++column) sums[column] += factor * line[column];
      }
    }
    return result;
  };
}

Work matmul(In self, In other, Out out, int8_t math_type) {
  return [out, multiply = multiplier(self, other, out, math_type)] { out.write(multiply()); };
}

template <int64_t kRank>
Work matmul_of_rank(In self, In other, Out out, int8_t math_type) {
  expect_rank(self, kRank, kRank);
  expect_rank(other, kRank, kRank);
  return matmul(self, other, out, math_type);
}

template <int64_t kRank>
Work add_product(In self, In a, In b, Scalar beta, Scalar alpha, Out out, int8_t math_type) {
  expect(self, kFloats);
  expect_rank(self, 1, kRank);
  expect_rank(a, kRank, kRank);
  expect_rank(b, kRank, kRank);
  const auto multiply = multiplier(a, b, out, math_type);
  const View added = self.broadcast_to(out.dims);
  return [=] {
    Values result = multiply();
    const Values terms = added.read();
    for (size_t i = 0; i < result.size(); ++i) {
      result[i] = alpha.value * result[i] + (beta.value == 0 ? 0 : beta.value * terms[i]);
    }
    out.write(result);
  };
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Matmul, matmul)
NPU_SIM_OPERATOR(Mm, matmul_of_rank<2>)
NPU_SIM_OPERATOR(BatchMatMul, matmul_of_rank<3>)
NPU_SIM_OPERATOR(Addmm, add_product<2>)
NPU_SIM_OPERATOR(Baddbmm, add_product<3>)

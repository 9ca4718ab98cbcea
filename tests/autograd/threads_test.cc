// Several threads may read one tensor. ThreadSanitizer reports it here if a read writes.
#include <gtest/gtest.h>

#include <latch>
#include <thread>
#include <vector>

#include "cc/autograd/engine.h"
#include "cc/autograd/variable.h"
#include "cc/core/copy.h"
#include "cc/ops/dygraph_functions.h"

namespace oarlock::autograd {
namespace {

constexpr int kThreads = 4;
constexpr int kRounds = 100;

Tensor leaf(double value, DType dtype = DType::FLOAT64) {
  const Tensor tensor = full({2, 1}, value, dtype);
  set_requires_grad(tensor, true);
  return tensor;
}

// The sum of `tensor`, from each of several threads that start together.
std::vector<Tensor> sums_from_threads(const Tensor& tensor) {
  std::vector<Tensor> sums(kThreads);
  std::latch start(kThreads);
  std::vector<std::jthread> threads;
  for (Tensor& sum : sums) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      sum = sum_ad_func(reshape_ad_func(tensor, {-1}));
    });
  }
  threads.clear();
  return sums;
}

double total_grad(const Tensor& tensor) { return item_of(sum(grad(tensor))).to<double>(); }

TEST(Readers, ShareAViewThatIsUpToDate) {
  const Tensor x = leaf(3);
  backward(sums_from_threads(unbind_ad_func(x)[0]));
  EXPECT_EQ(total_grad(x), kThreads);
}

TEST(Readers, ShareAViewThatMissedAWrite) {
  for (int round = 0; round < kRounds; ++round) {
    const Tensor x = leaf(3);
    Tensor base = assign_ad_func(x);
    const Tensor row = unbind_ad_func(base)[0];
    retain_grad(row);
    multiply_inplace_ad_func(base, base);
    backward(sums_from_threads(row));
    ASSERT_EQ(total_grad(x), 6 * kThreads);
    ASSERT_EQ(total_grad(row), kThreads);
  }
}

TEST(Readers, ShareAViewWhoseBaseMoved) {
  for (int round = 0; round < kRounds; ++round) {
    const Tensor x = leaf(3);
    const Tensor base = assign_ad_func(x);
    const Tensor row = unbind_ad_func(base)[0];
    base.rebind(copy_of(base));
    backward(sums_from_threads(row));
    ASSERT_EQ(total_grad(x), kThreads);
  }
}

TEST(Readers, ShareALeafThatWasConverted) {
  for (int round = 0; round < kRounds; ++round) {
    const Tensor x = leaf(3, DType::FLOAT32);
    x.rebind(to_dtype(x, DType::FLOAT64));
    backward(sums_from_threads(x));
    ASSERT_EQ(grad(x).dtype(), DType::FLOAT64);
    ASSERT_EQ(total_grad(x), 2 * kThreads);
  }
}

}  // namespace
}  // namespace oarlock::autograd

#include "cc/graph/saved_program.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "cc/core/copy.h"

namespace {

TEST(SavedProgram, RunsWithNoPython) {
  const oarlock::graph::SavedProgram program("tests/graph/samples/version_1");
  const oarlock::Tensor x = oarlock::Tensor::empty({3, 2}, oarlock::DType::FLOAT32);
  std::fill_n(x.data<float>(), x.numel(), 0.0f);
  const oarlock::Tensor steps = oarlock::scalar_tensor(1, oarlock::DType::INT64);
  const auto outputs = program.run({{"x", x}, {"steps", steps}});

  ASSERT_EQ(outputs.at(0).name, "output.0");
  ASSERT_EQ(outputs[0].tensor.shape(), (oarlock::Shape{2, 3, 2}));
  EXPECT_NEAR(outputs[0].tensor.data<float>()[6], std::tanh(1.0) / 2 + 0.5, 1e-6);
}

TEST(SavedProgram, IsSharedByThreadsFromItsFirstRun) {
  using namespace oarlock;
  const graph::SavedProgram program("tests/graph/samples/version_1");
  const Tensor x = scalar_tensor(1, DType::FLOAT32).broadcast_to({5, 2});
  std::vector<std::jthread> threads;
  for (int steps = 1; steps <= 4; ++steps) {
    threads.emplace_back([&, steps] {
      for (int round = 0; round < 200; ++round) {
        const auto outputs = program.run({{"x", x}, {"steps", scalar_tensor(steps, DType::INT64)}});
        EXPECT_EQ(outputs.at(0).tensor.shape(), (Shape{steps + 1, 5, 2}));
      }
    });
  }
}

struct Listener : oarlock::graph::Environment {
  void receive(const std::string& name, const oarlock::Tensor& value) const override {
    heard += name + "=" + to_string(item_of(value)) + " ";
  }
  mutable std::string heard;
};

TEST(SavedProgram, EmitsAndKeepsStateUntilItIsReset) {
  using namespace oarlock;
  const Listener listener;
  const graph::SavedProgram program("tests/graph/samples/version_2", Device::cpu(), listener);
  const auto history_after = [&](int steps) {
    const Tensor start = scalar_tensor(3, DType::INT64).broadcast_to({1});
    return program.run({{"tokens", start}, {"steps", scalar_tensor(steps, DType::INT64)}})[0]
        .tensor;
  };
  EXPECT_EQ(history_after(2).numel(), 3);
  EXPECT_EQ(history_after(1).numel(), 5);
  program.reset_state();
  EXPECT_EQ(history_after(1).numel(), 2);
  EXPECT_EQ(listener.heard, "token=3 token=6 token=15 token=3 ");
}

}  // namespace

// Streams and events.

#include <set>

#include "cc/npu/event.h"
#include "cc/npu/guard.h"
#include "tests/npu/harness.h"

namespace oarlock::npu {
namespace {

Floats read_on_side_stream(bool wait) {
  const Tensor x = tensor_on(0, {1});
  queue_add(x, 1, x);
  const NPUStream side = stream_from_pool(0);
  if (wait) side.wait_stream(current_stream(0));
  const NPUStreamGuard guard(side);
  return values_of(x);
}

NPU_TEST(Streams, AWaitOrdersThem) { EXPECT_EQ(read_on_side_stream(true), Floats{2}); }
SIM_TEST(Streams, AMissingWaitGivesAWrongResult) {
  EXPECT_EQ(read_on_side_stream(false), Floats{1});
}

NPU_TEST(Streams, ThePoolGoesRound) {
  std::set<int64_t> ids;
  for (int i = 0; i < 3 * kStreamPoolSize; ++i) ids.insert(stream_from_pool().id());
  EXPECT_EQ(std::ssize(ids), kStreamPoolSize);
  EXPECT_FALSE(ids.contains(default_stream().id()));
  EXPECT_THROW(NPUStream({device(0), kStreamPoolSize + 1}), ValueError);
  EXPECT_THROW(NPUStream({Device::cpu(), 0}), ValueError);
}

SIM_TEST(Streams, CanWaitForAnotherDevice) {
  const Tensor x = tensor_on(1, {1});
  queue_add(x, 1, x);
  default_stream(2).wait_stream(default_stream(1));
  EXPECT_TRUE(default_stream(1).query());
}

NPU_TEST(Events, QueryWaitAndTime) {
  NPUEvent start(true), end(true), untimed;
  EXPECT_TRUE(start.query() && !start.device());
  EXPECT_THROW(start.elapsed_time(end), ValueError);
  const Tensor x = tensor_on(0, Floats(1 << 16));
  start.record();
  queue_add(x, 1, x);
  end.record();
  untimed.record();
  EXPECT_TRUE(!is_simulated() || !end.query());
  EXPECT_GT(start.elapsed_time(end), 0);
  EXPECT_TRUE(end.query() && end.device() == device(0));
  EXPECT_THROW(start.elapsed_time(untimed), ValueError);
  end.record(stream_from_pool());
  EXPECT_THROW(start.elapsed_time(end), ValueError);
}

SIM_TEST(Events, ReuseTheirHandles) {
  NPUEvent event;
  for (int i = 0; i < 100; ++i) event.record();
  EXPECT_EQ(SIM(Count)("events"), 2);
}

}  // namespace
}  // namespace oarlock::npu

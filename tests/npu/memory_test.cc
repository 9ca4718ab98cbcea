// The caching allocator and copies.

#include <map>
#include <random>

#include "cc/core/copy.h"
#include "cc/npu/caching_allocator.h"
#include "cc/npu/guard.h"
#include "tests/npu/harness.h"

namespace oarlock::npu {
namespace {

constexpr int64_t kMiB = 1 << 20;

NPU_TEST(Allocator, RoundsCachesAndCounts) {
  const void* first = allocate(480, 0).data();
  const Storage again = allocate(480, 0), padded = allocate(481, 0), large = allocate(kMiB, 0);
  EXPECT_EQ(again.data(), first);
  allocate(20 * kMiB, 0);
  MemoryStats stats = memory_stats();
  EXPECT_EQ(stats.allocated_bytes.current, 512 + 1024 + kMiB + 512);
  EXPECT_EQ(stats.reserved_bytes.current, (2 + 20 + 22) * kMiB);
  EXPECT_TRUE(stats.allocations.peak == 4 && stats.allocations.freed == 2);
  empty_cache();
  reset_peak_memory_stats();
  stats = memory_stats();
  EXPECT_TRUE(stats.reserved_bytes.peak == 22 * kMiB && stats.allocations.peak == 3);
}

NPU_TEST(Allocator, KeepsABlockForItsOwnStream) {
  const void* first = allocate(64, 0).data();
  const NPUStreamGuard guard(stream_from_pool());
  EXPECT_NE(allocate(64, 0).data(), first);
}

NPU_TEST(Allocator, ReusesARecordedBlockOnceItsStreamIsDone) {
  const NPUStream side = stream_from_pool();
  Storage storage = allocate(64, 0);
  const void* address = storage.data();
  record_stream(storage, side);
  storage = Storage();
  allocate(2 * kMiB, 0);
  side.synchronize();
  EXPECT_EQ(allocate(64, 0).data(), address);
}

NPU_TEST(Allocator, BlocksNeverOverlapAndAllMergeAgain) {
  std::mt19937 random(4);
  std::map<uintptr_t, Storage> live;
  const NPUStream streams[] = {default_stream(), stream_from_pool()};
  for (int step = 0; step < 3000; ++step) {
    if (live.size() > random() % 40) {
      const auto victim = std::next(live.begin(), random() % live.size());
      if (random() % 4 == 0) record_stream(victim->second, streams[random() % 2]);
      live.erase(victim);
      continue;
    }
    const NPUStreamGuard guard(streams[random() % 2]);
    const Storage storage = allocate(1 + random() % (size_t{1} << random() % 23), 0);
    const auto begin = reinterpret_cast<uintptr_t>(storage.data());
    for (const auto& [other, held] : live) {
      ASSERT_TRUE(begin + storage.bytes() + 32 <= other || other + held.bytes() + 32 <= begin);
    }
    live[begin] = storage;
  }
  live.clear();
  empty_cache();
  EXPECT_EQ(memory_stats().reserved_bytes.current, 0);
}

SIM_TEST(Allocator, EmptiesItsCacheBeforeReportingOutOfMemory) {
  SIM(SetCapacity)(64 * kMiB);
  record_stream(allocate(30 * kMiB, 0), stream_from_pool());
  const Storage big = allocate(50 * kMiB, 0);
  const Storage too_small_for_a_shared_segment = allocate(3 * kMiB, 0);
  EXPECT_TRUE(memory_stats().retries == 2 && memory_stats().out_of_memory == 0);
  const std::string message = message_of<OutOfMemoryError>([] { allocate(30 * kMiB, 0); });
  EXPECT_NE(message.find("npu:0 is out of memory: 31457792 bytes are needed and 8388608 of"),
            std::string::npos)
      << message;
  EXPECT_THROW(allocate(PTRDIFF_MAX, 0), OutOfMemoryError);
  EXPECT_EQ(memory_stats().out_of_memory, 2);
  EXPECT_EQ(values_of(tensor_on(0, {1})), Floats{1});
}

NPU_TEST(Copies, HandleViewsAndDtypesOnOneDevice) {
  const Tensor x = tensor_on(0, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(values_of(copy_of(x.as_strided({3}, {1}, 1))), (Floats{2, 3, 4}));
  copy_into(x.as_strided({3}, {2}, 0), to_dtype(tensor_on(0, {7.5, 8.5, -9.5}), DType::INT64));
  EXPECT_EQ(values_of(copy_of(x)), (Floats{7, 2, 8, 4, -9, 6}));
  const Tensor deep = x.as_strided({1, 1, 1, 1, 1, 1, 1, 2, 2}, {1, 1, 1, 1, 1, 1, 1, 1, 2}, 0);
  EXPECT_EQ(values_of(copy_of(deep)), (Floats{7, 8, 2, 4}));
}

SIM_TEST(Copies, BetweenDevicesFollowQueuedWorkWithOrWithoutALink) {
  for (const int target : {1, 2}) {
    const Tensor x = tensor_on(0, {1, 2}), y = tensor_on(target, {0, 0});
    queue_add(x, 1, x);
    queue_add(y, 50, y);
    const int64_t before = SIM(Calls)("aclrtMemcpy");
    copy_into(y, x);
    EXPECT_EQ(SIM(Calls)("aclrtMemcpy") - before, target == 1 ? 1 : 2);
    EXPECT_EQ(values_of(y), (Floats{2, 3}));
  }
}

}  // namespace
}  // namespace oarlock::npu

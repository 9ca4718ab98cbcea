#include "cc/core/parallel.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "cc/core/errors.h"

namespace oarlock {
namespace {

bool visits_each_once(int64_t count, int64_t grain) {
  std::vector<int> visits(count);
  parallel_for(count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return visits == std::vector<int>(count, 1);
}

// Returns only once `threads` threads have been inside the loop at the same time.
void meet(int threads) {
  std::atomic<int> arrived = 0;
  parallel_for(threads, 1, [&](int64_t, int64_t) {
    ++arrived;
    while (arrived < threads) std::this_thread::yield();
  });
}

int cpus_with(const std::map<std::string, std::string>& files) {
  const std::string root = testing::TempDir() + "machine";
  std::filesystem::remove_all(root);
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text << "\n";
  }
  return detail::cpus_in_quota(root);
}

TEST(CpuQuota, ReadsVersion1InAContainerThatSeesItsGroupAsTheTop) {
  EXPECT_EQ(cpus_with({{"/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/"},
                       {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "250000"},
                       {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            3);
}

TEST(CpuQuota, TakesTheLeastOfTheGroupsAbove) {
  EXPECT_EQ(cpus_with({{"/proc/self/cgroup", "0::/jobs/mine/step"},
                       {"/sys/fs/cgroup/jobs/cpu.max", "800000 100000"},
                       {"/sys/fs/cgroup/jobs/mine/cpu.max", "200000 100000"},
                       {"/sys/fs/cgroup/jobs/mine/step/cpu.max", "max 100000"}}),
            2);
}

TEST(CpuQuota, IsNoLimitWithoutAQuotaOnTheProcess) {
  EXPECT_EQ(cpus_with({}), kMaxThreads);
  EXPECT_EQ(cpus_with({{"/proc/self/cgroup", "5:cpuset:/other\n4:cpu:/"},
                       {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                       {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"},
                       {"/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000"},
                       {"/sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000"}}),
            kMaxThreads);
}

TEST(ParallelFor, CoversTheRangeOnce) {
  for (int threads : {1, 4, 3}) {
    set_num_threads(threads);
    for (int64_t count : {0, 1, 2, 7, 1000}) {
      for (int64_t grain : {0, 1, 3, 2000}) EXPECT_TRUE(visits_each_once(count, grain));
    }
  }
}

TEST(ParallelFor, SplitsTheLargestRangeWithoutOverflow) {
  set_num_threads(3);
  std::atomic<int64_t> covered = 0;
  parallel_for(INT64_MAX, 1, [&](int64_t begin, int64_t end) { covered += end - begin; });
  EXPECT_EQ(covered, INT64_MAX);
}

TEST(ParallelFor, RunsNestedAndConcurrentLoops) {
  set_num_threads(3);
  std::atomic<int> failures = 0;
  const auto work = [&] {
    for (int i = 0; i < 100; ++i) {
      parallel_for(6, 1, [&](int64_t, int64_t) { failures += !visits_each_once(50, 1); });
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(failures, 0);
}

TEST(ParallelFor, PassesOnAWorkersException) {
  set_num_threads(2);
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> thrown = false;
  const auto body = [&](int64_t, int64_t) {
    if (std::this_thread::get_id() != caller) {
      thrown = true;
      throw IndexError("from a worker");
    }
    while (!thrown) std::this_thread::yield();
  };
  EXPECT_THROW(parallel_for(2, 1, body), IndexError);
  EXPECT_TRUE(visits_each_once(100, 1));
}

TEST(ParallelFor, HasWorkersInAForkedChild) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer cannot start threads after a fork";
#endif
  set_num_threads(3);
  meet(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet(3);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ParallelFor, IdleWorkersGoToSleep) {
  set_num_threads(3);
  meet(3);
  const auto count_workers = [](const std::string& state) {
    int count = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string status;
      std::getline(std::ifstream(task.path() / "stat"), status);
      count += status.find("(oarlock-worker) " + state) != std::string::npos;
    }
    return count;
  };
  for (int i = 0; i < 3000 && count_workers("R") > 0; ++i) usleep(10'000);
  EXPECT_EQ(count_workers("R"), 0);
  EXPECT_GE(count_workers(""), 2);
  meet(3);
}

TEST(ParallelFor, RefusesABadThreadCount) {
  set_num_threads(2);
  for (int64_t count : {int64_t{0}, int64_t{-1}, int64_t{1} << 32 | 1}) {
    EXPECT_THROW(set_num_threads(count), ValueError);
  }
  EXPECT_EQ(num_threads(), 2);
}

}  // namespace
}  // namespace oarlock

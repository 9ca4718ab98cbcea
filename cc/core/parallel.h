// The one thread pool that CPU kernels share.
#pragma once

#include <cstdint>
#include <string>

namespace oarlock {

inline constexpr int kMaxThreads = 1024;

// How many threads a parallel loop may use, counting the caller. Until it is set, this is the
// first of OARLOCK_NUM_THREADS, OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and MKL_NUM_THREADS that
// holds a positive number, or else what the CPU affinity and the cgroup quota allow.
int num_threads();

// Raises ValueError unless 1 <= count <= kMaxThreads.
void set_num_threads(int64_t count);

namespace detail {
// How many CPUs the quotas of the process's cgroups pay for, rounded up, and at most kMaxThreads.
// `root` stands before /proc and /sys.
int cpus_in_quota(const std::string& root = "");

using RangeFunction = void (*)(const void* body, int64_t begin, int64_t end);
void run_on_pool(int64_t count, int64_t grain, RangeFunction function, const void* body);
}  // namespace detail

// Calls body(begin, end) on disjoint ranges that cover [0, count), and returns when all are done.
// `grain` is the most work that is not worth sharing. A loop that starts while another has the
// pool, such as a nested one, runs on its caller. The first exception is rethrown here.
template <typename Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  if (count <= 0) return;
  // One indirect call on both paths keeps a single copy of the body in the binary.
  detail::run_on_pool(
      count, grain,
      [](const void* erased, int64_t begin, int64_t end) {
        (*static_cast<const Body*>(erased))(begin, end);
      },
      &body);
}

}  // namespace oarlock

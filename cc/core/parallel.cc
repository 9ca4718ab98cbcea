#include "cc/core/parallel.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>

#include "cc/core/errors.h"

namespace oarlock {
namespace {

// Waking a sleeper costs tens of microseconds, so a worker stays up across the gap between ops.
constexpr auto kSpinTime = std::chrono::microseconds(250);
// Several pieces for each thread let the others take over from one that is late or slow.
constexpr int64_t kPiecesPerThread = 4;

int threads_from_environment() {
  for (const char* name :
       {"OARLOCK_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"}) {
    const char* text = std::getenv(name);
    if (text == nullptr) continue;
    char* rest = nullptr;
    const long count = std::strtol(text, &rest, 10);
    const bool whole = *rest == '\0' || *rest == ',';  // OpenMP allows a list, outermost first.
    if (count > 0 && whole) return static_cast<int>(std::min<long>(count, kMaxThreads));
  }
  return 0;
}

int available_cpus() {
  cpu_set_t allowed;
  const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::clamp<long>(count, 1, detail::cpus_in_quota()));
}

void pause_in_spin() {
#ifdef __aarch64__
  asm volatile("isb");  // Most Arm cores take no time over `yield`.
#else
  __builtin_ia32_pause();
#endif
}

// Spins until done() holds, or gives up after kSpinTime.
template <typename Condition>
bool spin_until(const Condition& done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
      pause_in_spin();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// A wake-up call for one thread. It is a bare futex because a child process can abandon one in
// any state, which is not so for the standard library's waiting primitives.
class Doorbell {
 public:
  uint32_t rings() const { return rings_.load(); }

  void ring() {
    rings_.fetch_add(1);
    if (asleep_.load()) syscall(SYS_futex, &rings_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
  }

  void wait_for_ring_after(uint32_t seen) {
    if (spin_until([&] { return rings() != seen; })) return;
    asleep_.store(true);
    while (rings() == seen) {
      syscall(SYS_futex, &rings_, FUTEX_WAIT_PRIVATE, seen, nullptr, nullptr, 0);
    }
    asleep_.store(false);
  }

 private:
  std::atomic<uint32_t> rings_{0};
  std::atomic<bool> asleep_{false};
};

struct Job {
  detail::RangeFunction function;
  const void* body;
  int64_t count;
  int64_t pieces_per_thread;
  int threads;
};

class Pool {
 public:
  // Runs the job, or returns false if another job has the pool.
  bool try_run(const Job& job) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    job_ = job;
    start_workers(job.threads);
    for (int i = 0; i < job.threads; ++i) seats_[i].taken.store(0, std::memory_order_relaxed);
    open_.store(true);
    for (int i = 1; i < std::min(job.threads, started_); ++i) seats_[i].bell.ring();
    work(0);
    // Every piece is taken. Workers that have not woken yet need not be waited for.
    open_.store(false);
    while (!spin_until([&] { return inside_.load() == 0; })) sched_yield();

    const std::exception_ptr error = failed_.exchange(false) ? std::move(error_) : nullptr;
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // Seat 0 is the caller's. A thread always starts on the same part of a range, so that data
  // stays in its core's cache from one op to the next.
  struct alignas(64) Seat {
    Doorbell bell;
    std::atomic<int64_t> taken{0};
    Pool* pool = nullptr;
  };

  // If the system refuses a thread, the others take its pieces.
  void start_workers(int threads) {
    if (started_ >= threads) return;
    // Workers inherit this mask, so signals such as Ctrl-C reach the program's own threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    for (; started_ < threads; ++started_) {
      seats_[started_].pool = this;
      pthread_t thread;
      if (pthread_create(&thread, nullptr, &serve, &seats_[started_]) != 0) break;
      pthread_setname_np(thread, "oarlock-worker");
      pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  static void* serve(void* argument) {
    Seat& seat = *static_cast<Seat*>(argument);
    Pool& pool = *seat.pool;
    const int index = static_cast<int>(&seat - pool.seats_);
    for (uint32_t seen = 0;;) {
      seat.bell.wait_for_ring_after(seen);
      seen = seat.bell.rings();
      pool.inside_.fetch_add(1);
      if (pool.open_.load() && index < pool.job_.threads) pool.work(index);
      pool.inside_.fetch_sub(1);
    }
  }

  void work(int index) {
    const int64_t pieces = job_.threads * job_.pieces_per_thread;
    const auto start_of = [&](int64_t piece) {
      return piece * (job_.count / pieces) + piece * (job_.count % pieces) / pieces;
    };
    try {
      for (int offset = 0; offset < job_.threads; ++offset) {
        const int owner = (index + offset) % job_.threads;
        while (!failed_.load(std::memory_order_relaxed)) {
          const int64_t taken = seats_[owner].taken.fetch_add(1, std::memory_order_relaxed);
          if (taken >= job_.pieces_per_thread) break;
          const int64_t piece = owner * job_.pieces_per_thread + taken;
          const int64_t begin = start_of(piece);
          const int64_t end = start_of(piece + 1);
          if (begin < end) job_.function(job_.body, begin, end);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  alignas(64) std::atomic<bool> busy_{false};
  int started_ = 1;
  alignas(64) Job job_{};
  std::atomic<bool> open_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
  alignas(64) std::atomic<int> inside_{0};
  Seat seats_[kMaxThreads];
};

std::atomic<int> thread_count{0};
// Never destroyed: its workers outlive static destructors.
std::atomic<Pool*> current_pool{nullptr};

Pool& pool() {
  Pool* existing = current_pool.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  // A child process has none of the workers, so it starts a pool of its own.
  pthread_atfork(nullptr, nullptr, [] { current_pool.store(nullptr); });
  Pool* fresh = new Pool;
  if (current_pool.compare_exchange_strong(existing, fresh)) return *fresh;
  delete fresh;
  return *existing;
}

}  // namespace

int num_threads() {
  int count = thread_count.load(std::memory_order_relaxed);
  if (count != 0) return count;
  const int requested = threads_from_environment();
  const int initial = requested != 0 ? requested : available_cpus();
  return thread_count.compare_exchange_strong(count, initial) ? initial : count;
}

void set_num_threads(int64_t count) {
  OARLOCK_CHECK(count >= 1 && count <= kMaxThreads, ValueError,
                "the number of threads must be from 1 to ", kMaxThreads, ", but got ", count);
  thread_count.store(static_cast<int>(count));
}

void detail::run_on_pool(int64_t count, int64_t grain, RangeFunction function, const void* body) {
  grain = std::max<int64_t>(grain, 1);
  if (count > grain) {
    const int64_t most_pieces = (count - 1) / grain + 1;
    const int threads = static_cast<int>(std::min<int64_t>(num_threads(), most_pieces));
    const int64_t pieces_per_thread = std::min(kPiecesPerThread, most_pieces / threads);
    if (threads > 1 && pool().try_run({function, body, count, pieces_per_thread, threads})) return;
  }
  function(body, 0, count);
}

}  // namespace oarlock

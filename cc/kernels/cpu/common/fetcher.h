// A matrix product leaves the memory bus idle. This uses that time to fetch what comes next.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace oarlock::cpu {

// Rows of memory that are about to be read or written.
struct Upcoming {
  template <class T>
  static Upcoming of(const T* data, int64_t rows, int64_t columns, int64_t stride) {
    constexpr int64_t kSize = sizeof(T);
    const auto* bytes = reinterpret_cast<const std::byte*>(data);
    if (stride == columns) return {bytes, 1, rows * columns * kSize, 0};
    return {bytes, rows, columns * kSize, stride * kSize};
  }

  const std::byte* data;
  int64_t rows;
  int64_t row_bytes;
  int64_t stride_bytes;
};

// Spreads the requests evenly over some work, which is counted in multiplications.
class Fetcher {
 public:
  Fetcher(std::span<const Upcoming> upcoming, int64_t work) : upcoming_(upcoming) {
    int64_t bytes = 0;
    for (const Upcoming& each : upcoming) bytes += each.rows * each.row_bytes;
    bytes_per_work_ = std::min(static_cast<double>(bytes) / work, kMostBytesPerWork);
  }

  bool is_done() const { return upcoming_.empty(); }

  void fetch_during(int64_t work) {
    for (auto bytes = static_cast<int64_t>(work * bytes_per_work_) + 1; bytes > 0 && !is_done();) {
      const Upcoming& next = upcoming_.front();
      if (row_ == next.rows) {
        upcoming_ = upcoming_.subspan(1);
        row_ = 0;
        continue;
      }
      const std::byte* row = next.data + row_ * next.stride_bytes;
      const int64_t end = std::min(offset_ + bytes, next.row_bytes);
      int64_t offset = offset_;
      for (; offset < end; offset += kLineBytes)
        __builtin_prefetch(row + offset, 0, kToSecondLevel);
      bytes -= offset - offset_;
      offset_ = offset < next.row_bytes ? offset : 0;
      row_ += offset_ == 0;
    }
  }

 private:
  static constexpr int64_t kLineBytes = 64;
  static constexpr int kToSecondLevel = 2;
  // More requests would wait for one another, and hold up the work.
  static constexpr double kMostBytesPerWork = 1. / 6;

  std::span<const Upcoming> upcoming_;
  double bytes_per_work_;
  int64_t row_ = 0;
  int64_t offset_ = 0;
};

}  // namespace oarlock::cpu

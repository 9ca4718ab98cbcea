// Shares a range among threads more finely than parallel_for, for work that is so short that the
// wait for the last piece counts, or that gains from going on where the thread left off.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include "cc/core/parallel.h"

namespace oarlock::cpu::channels_last {

class Shares {
 public:
  // `grain` is the most work that is not worth sharing.
  Shares(int64_t count, int64_t grain)
      : seats_(std::min<int64_t>(num_threads(), (count - 1) / std::max<int64_t>(grain, 1) + 1)) {
    for (int64_t seat = 0; seat < seats(); ++seat) {
      seats_[seat].begin = seat * count / seats();
      seats_[seat].end = (seat + 1) * count / seats();
      seats_[seat].left = seats_[seat].end - seats_[seat].begin;
    }
  }

  int64_t seats() const { return std::ssize(seats_); }

  // Calls body(seat, begin, end) on ranges that cover the count, one at a time for each seat. A
  // seat goes through its own share in order, by at most `most`, and then helps with the ends of
  // the others'.
  void run(int64_t most, const auto& body) {
    parallel_for(seats(), 1, [&](int64_t seat, int64_t end_seat) {
      for (; seat < end_seat; ++seat) {
        for (int64_t offset = 0; offset < seats(); ++offset) {
          Seat& owner = seats_[(seat + offset) % seats()];
          while (const int64_t count = claim(owner, offset == 0 ? most : INT64_MAX)) {
            const int64_t end = offset == 0 ? owner.begin += count : owner.end.fetch_sub(count);
            body(seat, end - count, end);
          }
        }
      }
    });
  }

 private:
  struct alignas(64) Seat {
    int64_t begin;  // Only its own thread moves it.
    std::atomic<int64_t> end;
    std::atomic<int64_t> left;  // Work is claimed here first, so the two ends never cross.
  };

  // Leaves half for others, if there are any.
  int64_t claim(Seat& owner, int64_t most) const {
    for (int64_t left = owner.left; left > 0;) {
      const int64_t count = std::min(most, seats() == 1 ? left : (left + 1) / 2);
      if (owner.left.compare_exchange_weak(left, left - count)) return count;
    }
    return 0;
  }

  std::vector<Seat> seats_;
};

}  // namespace oarlock::cpu::channels_last

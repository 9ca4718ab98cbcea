#include "cc/kernels/cpu/common/stable_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace oarlock::cpu {
namespace {

// Fewer keys are not worth a table of digits.
constexpr int64_t kFewestForRadix = 96;
// The table of a digit this wide still fits the first cache.
constexpr int kMostDigitBits = 12;

// Sorts by bits `low` to `high`, a digit at a time from the lowest.
void radix_sort(std::vector<int64_t>& words, int low, int high) {
  const int widest = std::min<int>(kMostDigitBits, std::bit_width(words.size()) - 2);
  const int passes = (high - low + widest - 1) / widest;
  const int width = (high - low + passes - 1) / passes;
  std::vector<int64_t> moved(words.size()), starts(size_t{1} << width);
  for (int shift = low; shift < high; shift += width) {
    const auto digit = [shift, mask = starts.size() - 1](uint64_t word) {
      return word >> shift & mask;
    };
    std::fill(starts.begin(), starts.end(), 0);
    for (const int64_t word : words) ++starts[digit(word)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (const int64_t word : words) moved[starts[digit(word)]++] = word;
    words.swap(moved);
  }
}

}  // namespace

std::vector<int64_t> stable_order(const int64_t* keys, int64_t count) {
  std::vector<int64_t> order(count);
  if (std::is_sorted(keys, keys + count)) {
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  int64_t lowest = keys[0], highest = keys[0];
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; ++i) {
    lowest = std::min(lowest, keys[i]);
    highest = std::max(highest, keys[i]);
    varying |= keys[i] ^ keys[0];
  }
  const auto shortened = [lowest, unused = std::countr_zero(varying)](uint64_t key) {
    return (key - lowest) >> unused;
  };
  const int index_bits = std::bit_width<uint64_t>(count - 1);
  const int all_bits = index_bits + std::bit_width(shortened(highest));
  if (all_bits >= 64) {
    std::vector<std::pair<int64_t, int64_t>> entries(count);
    for (int64_t i = 0; i < count; ++i) entries[i] = {keys[i], i};
    std::sort(entries.begin(), entries.end());
    for (int64_t i = 0; i < count; ++i) order[i] = entries[i].second;
    return order;
  }
  // A key and its index share one word.
  for (int64_t i = 0; i < count; ++i) order[i] = shortened(keys[i]) << index_bits | i;
  if (count < kFewestForRadix) {
    std::sort(order.begin(), order.end());
  } else {
    radix_sort(order, index_bits, all_bits);
  }
  for (int64_t& word : order) word &= (int64_t{1} << index_bits) - 1;
  return order;
}

void first_in_order(int64_t* keys, int64_t count, int64_t wanted, int64_t* order) {
  constexpr int64_t kTaken = INT64_MAX;
  for (int64_t rank = 0; rank < wanted; ++rank) {
    int64_t lowest = keys[0], place = 0;
    for (int64_t i = 1; i < count; ++i) {
      place = keys[i] < lowest ? i : place;
      lowest = std::min(lowest, keys[i]);
    }
    if (lowest == kTaken) [[unlikely]] {  // So is every key that is left.
      while (std::count(order, order + rank, place) > 0) ++place;
    }
    keys[place] = kTaken;
    order[rank] = place;
  }
}

}  // namespace oarlock::cpu

#include "cc/kernels/cpu/simd/run_loop.h"

#include <cstddef>
#include <cstring>
#include <utility>

#include "cc/kernels/cpu/simd/vector.h"

namespace oarlock::cpu {
namespace {

// A call to memcpy pays from this many bytes on.
constexpr size_t kLongCopy = 1024;

// xsimd does not shuffle narrow words on every instruction set.
template <class Word, size_t... kLane>
void copy_reversed(Word* to, const Word* from, std::index_sequence<kLane...>) {
  using Words [[gnu::vector_size(sizeof(Vec<Word>))]] = Word;
  Words words;
  std::memcpy(&words, from, sizeof words);
  words = __builtin_shufflevector(words, words, (sizeof...(kLane) - 1 - kLane)...);
  std::memcpy(to, &words, sizeof words);
}

template <class Word>
void copy_run(Word* to, const Word* from, int64_t length, int64_t step) {
  constexpr int64_t kWidth = kLanes<Word>;
  // The last vector may overlap the one before.
  const auto for_each_vector = [=](auto copy) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < length - kWidth; i += kWidth) copy(i);
    copy(length - kWidth);
  };
  if (length == 1) {
    *to = *from;
  } else if (step == 1 && (length < kWidth || length * sizeof(Word) >= kLongCopy)) {
    std::memcpy(to, from, length * sizeof(Word));
  } else if (step == 1) {
    for_each_vector(
        [=](int64_t i) { Vec<Word>::load_unaligned(from + i).store_unaligned(to + i); });
  } else if (length < kWidth) {
    for (int64_t i = 0; i < length; ++i) to[i] = from[i * step];
  } else if (step == 0) {
    for_each_vector([to, same = Vec<Word>(*from)](int64_t i) { same.store_unaligned(to + i); });
  } else {
    for_each_vector([=](int64_t i) {
      copy_reversed(to + i, from - i - (kWidth - 1), std::make_index_sequence<kWidth>());
    });
  }
}

}  // namespace

template <Isa isa, class Word>
[[gnu::flatten]] void copy_runs(const Word* x, const int64_t* starts, int64_t rows,
                                const RowRun* runs, int64_t run_count, Word* to) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < run_count; ++i) {
      const auto [first, length, step] = runs[i];
      copy_run(to, x + starts[row] + first, length, step);
      to += length;
    }
  }
}

template <Isa isa, class Byte>
[[gnu::flatten]] int64_t reverse_most_cells(const Byte* from, int64_t cell_bytes, int64_t count,
                                            Byte* to) {
  constexpr int kBytes = 16;
  using Bytes [[gnu::vector_size(kBytes)]] = uint8_t;
  if (std::is_same_v<Arch, xsimd::sse2> || cell_bytes > kBytes / 2 || count < 2 * kBytes) return 0;
  Bytes sources = {};
  int cells = 0;
  for (int first = 0; first + cell_bytes <= kBytes; first += cell_bytes, ++cells) {
    for (int i = 0; i < cell_bytes; ++i) sources[first + i] = kBytes - first - cell_bytes + i;
  }
  // A move also takes a part of the next cell, so one must be left.
  int64_t done = 0;
  for (; done + cells < count; done += cells) {
    Bytes bytes;
    std::memcpy(&bytes, from - (done - 1) * cell_bytes - kBytes, kBytes);
    bytes = __builtin_shuffle(bytes, sources);
    std::memcpy(to + done * cell_bytes, &bytes, kBytes);
  }
  return done;
}
template int64_t reverse_most_cells<kIsa>(const std::byte*, int64_t, int64_t, std::byte*);

#define OARLOCK_INSTANTIATE(Word) \
  template void copy_runs<kIsa>(const Word*, const int64_t*, int64_t, const RowRun*, int64_t, Word*)
OARLOCK_INSTANTIATE(uint8_t);
OARLOCK_INSTANTIATE(uint16_t);
OARLOCK_INSTANTIATE(uint32_t);
OARLOCK_INSTANTIATE(uint64_t);

}  // namespace oarlock::cpu

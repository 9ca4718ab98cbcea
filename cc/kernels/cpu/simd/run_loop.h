// The inner loop of flips, rolls, tiles and pads. Call it through OARLOCK_SIMD.
#pragma once

#include <cstdint>

#include "cc/kernels/cpu/simd/isa.h"

namespace oarlock::cpu {

// Some elements of a row.
struct RowRun {
  int64_t first;
  int64_t length;
  int64_t step;  // 1, 0 or -1.
};

// Writes, one after another, all the runs of each row. Row i starts at x[starts[i]].
template <Isa isa, class Word>
void copy_runs(const Word* x, const int64_t* starts, int64_t rows, const RowRun* runs,
               int64_t run_count, Word* to);

// Writes the cells at `from`, before it, before that and so on, several at a time. Returns how many
// of `count` it has done, which is none if they are large or the instruction set shuffles no bytes.
template <Isa isa, class Byte>
int64_t reverse_most_cells(const Byte* from, int64_t cell_bytes, int64_t count, Byte* to);

}  // namespace oarlock::cpu

#include "cc/kernels/cpu/common/offsets.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/views.h"

namespace oarlock::cpu {
namespace {

constexpr int64_t kIndexGrain = 1 << 14;
constexpr int64_t kFlagsInWord = 64;
constexpr int64_t kFlagsInBlock = 1 << 14;

[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic", "unroll-loops")]] bool are_at_most(
    const uint64_t* values, int64_t count, uint64_t last) {
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) signs |= values[i] | (last - values[i]);
  return signs >> 63 == 0;
}

// Bit i says whether byte i is not 0.
uint64_t packed(const uint8_t* flags, int64_t count) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f, kGathersTopBits = 0x0002040810204081;
  uint64_t bits = 0;
  int64_t i = 0;
  for (uint64_t eight; i + 8 <= count; i += 8) {
    std::memcpy(&eight, flags + i, sizeof eight);
    const uint64_t top_bits = (((eight & kLowBits) + kLowBits) | eight) & ~kLowBits;
    bits |= (top_bits * kGathersTopBits >> 56) << i;
  }
  for (; i < count; ++i) bits |= uint64_t{flags[i] != 0} << i;
  return bits;
}

}  // namespace

Tensor offset_table(const Shape& shape, const Shape& strides) {
  const Tensor table = Tensor::empty(shape, DType::INT64);
  if (table.numel() == 0) return table;
  int64_t* offsets = table.data<int64_t>();
  offsets[0] = 0;
  int64_t filled = 1;
  for (size_t axis = shape.size(); axis-- > 0; filled *= shape[axis]) {
    const int64_t total = filled * shape[axis];
    const int64_t stride = strides[axis];
    for (int64_t i = filled; i < total; ++i) offsets[i] = offsets[i - filled] + stride;
  }
  return table;
}

Tensor add_tables(const Tensor& total, const Tensor& table) {
  if (!total.defined()) return table;
  const Shape shape = broadcast_shapes(total.shape(), table.shape());
  const Tensor sum = contiguous(total.broadcast_to(shape));
  const Tensor addend = contiguous(table.broadcast_to(shape));
  int64_t* sums = sum.data<int64_t>();
  const int64_t* addends = addend.data<int64_t>();
  for (int64_t i = 0, count = sum.numel(); i < count; ++i) sums[i] += addends[i];
  return sum;
}

Tensor add_index_offsets(const Tensor& total, const Tensor& x, const Tensor& index, size_t axis) {
  const Tensor given = reshaped(to_dtype(index, DType::INT64), {index.numel()});
  const bool adds_at_once = total.defined() && total.shape() == index.shape();
  const Tensor table = adds_at_once ? total : Tensor::empty(index.shape(), DType::INT64);
  const auto fill = [&](int64_t begin, int64_t end) {
    const int64_t* indices = given.data<int64_t>();
    int64_t* offsets = table.data<int64_t>();
    const int64_t size = x.shape()[axis], stride = x.strides()[axis], step = given.strides()[0];
    for (int64_t i = begin; i < end; ++i) {
      const int64_t at = index_within(indices[i * step], size, axis);
      offsets[i] = (adds_at_once ? offsets[i] : 0) + at * stride;
    }
  };
  try {
    parallel_for(table.numel(), kIndexGrain, fill);
  } catch (const IndexError&) {
    parallel_for(table.numel(), table.numel(), fill);  // One thread finds the first.
    throw;
  }
  return adds_at_once ? table : add_tables(total, table);
}

Tensor mask_offsets(const Tensor& x, const Tensor& mask, size_t first_axis) {
  const Tensor table = true_positions(mask);
  const int64_t* first_stride = x.strides().begin() + first_axis;
  const Shape strides(first_stride, first_stride + mask.rank());
  if (strides == contiguous_strides(mask.shape())) return table;
  int64_t* chosen = table.data<int64_t>();
  for (int64_t i = 0, count = table.numel(); i < count; ++i) {
    int64_t rest = std::exchange(chosen[i], 0);
    for (size_t axis = mask.rank(); axis-- > 0; rest /= mask.shape()[axis]) {
      chosen[i] += rest % mask.shape()[axis] * strides[axis];
    }
  }
  return table;
}

bool are_below(const Tensor& indices, int64_t size) {
  std::atomic<bool> all_are = true;
  parallel_for(indices.numel(), kMoveGrain, [&](int64_t begin, int64_t end) {
    if (!are_at_most(words<uint64_t>(indices) + begin, end - begin, size - 1)) all_are = false;
  });
  return all_are;
}

// The mask is read once, so that another thread cannot change the count between the two passes.
Tensor true_positions(const Tensor& mask) {
  const Tensor flags = contiguous(mask);
  const int64_t count = flags.numel(), blocks = divide_up(count, kFlagsInBlock);
  std::vector<uint64_t> bits(divide_up(count, kFlagsInWord));
  std::vector<int64_t> starts(blocks + 1);
  parallel_for(blocks, kMoveGrain / kFlagsInBlock, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin * kFlagsInBlock; i < std::min(end * kFlagsInBlock, count);
         i += kFlagsInWord) {
      const uint64_t word = packed(words<uint8_t>(flags) + i, std::min(kFlagsInWord, count - i));
      bits[i / kFlagsInWord] = word;
      starts[i / kFlagsInBlock + 1] += std::popcount(word);
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Tensor result = Tensor::empty({starts.back()}, DType::INT64);
  parallel_for(blocks, kMoveGrain / kFlagsInBlock, [&](int64_t begin, int64_t end) {
    int64_t* next = result.data<int64_t>() + starts[begin];
    for (int64_t i = begin * kFlagsInBlock; i < std::min(end * kFlagsInBlock, count);
         i += kFlagsInWord) {
      for (uint64_t word = bits[i / kFlagsInWord]; word != 0; word &= word - 1) {
        *next++ = i + std::countr_zero(word);
      }
    }
  });
  return result;
}

Tensor checked_ids(const Tensor& ids, int64_t size) {
  const Tensor result = Tensor::empty(ids.shape(), DType::INT64);
  copy_into(result, ids);
  if (are_below(result, size)) return result;
  const int64_t* id = result.data<int64_t>();
  for (int64_t i = 0, count = result.numel(); i < count; ++i) {
    OARLOCK_CHECK(id[i] >= 0 && id[i] < size, IndexError, "index ", id[i],
                  " is out of range; expected at least 0 and less than ", size);
  }
  return result;
}

}  // namespace oarlock::cpu

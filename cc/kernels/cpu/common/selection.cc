#include "cc/kernels/cpu/common/selection.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/offsets.h"
#include "cc/kernels/cpu/common/stable_order.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {
namespace {

// Threads share the picks of a write if each covers at least this many elements.
constexpr int64_t kLongPick = 64;
// Fewer picks in a lane do not pay for prefetching it.
constexpr int64_t kManyPicks = 64;

Shape axis_range(size_t begin, size_t end) {
  Shape axes;
  for (size_t axis = begin; axis < end; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

template <class Word>
void move_run(Word* to, const Word* from, int64_t length) {
  if (length == 1) {
    *to = *from;
  } else {
    std::memcpy(to, from, length * sizeof(Word));
  }
}

bool has_indices_for_each_lane(const Tensor& indices, const Tensor& x, size_t axis) {
  if (x.rank() == 0 || x.numel() == 0 || indices.numel() == 0) return false;
  Shape whole_lanes = x.shape();
  whole_lanes[axis] = indices.size(axis);
  return indices.dtype() == DType::INT64 && indices.is_contiguous() &&
         indices.shape() == whole_lanes;
}

// The processor cannot guess the order in which `picks` will visit a contiguous lane.
[[gnu::noipa]] void prefetch_lane(const Tensor& x, int64_t start, int64_t size, int64_t picks) {
  constexpr int64_t kLineBytes = 64, kMostBytes = 16 << 10;
  const int64_t width = x.element_size(), bytes = size * width;
  if (bytes > std::min(kMostBytes, picks * kLineBytes)) return;
  const std::byte* lane = x.bytes() + start * width;
  for (int64_t at = 0; at < bytes; at += kLineBytes) __builtin_prefetch(lane + at);
}

template <class T>
[[gnu::optimize("tree-vectorize", "vect-cost-model=dynamic", "unroll-loops")]] void add_run(
    T* to, const T* from, int64_t length) {
  for (int64_t i = 0; i < length; ++i) to[i] += from[i];
}

}  // namespace

Selection::Selection(const Tensor& x, const Shape& covered, size_t position, const Tensor& picks)
    : x_(x), picks_(picks) {
  Shape before, before_strides, after, after_strides;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (std::count(covered.begin(), covered.end(), static_cast<int64_t>(axis)) > 0) continue;
    const bool leads = before.size() < position;
    (leads ? before : after).push_back(x.shape()[axis]);
    (leads ? before_strides : after_strides).push_back(x.strides()[axis]);
  }
  shape_ = before;
  shape_.append(picks.shape().begin(), picks.shape().end());
  shape_.append(after.begin(), after.end());
  if (numel_of(shape_) == 0) return;
  while (!after.empty() && (after.back() == 1 || after_strides.back() == run_)) {
    run_ *= after.back();
    after.pop_back();
    after_strides.pop_back();
  }
  before_ = offset_table(before, before_strides);
  after_ = offset_table(after, after_strides);
  rows_ = before_.numel() * picks_.numel();
}

Selection Selection::indexed(const Tensor& x, const std::vector<Tensor>& indices,
                             const IntArray& axes, int position) {
  Shape covered;
  Tensor picks;
  for (size_t i = 0; i < indices.size(); ++i) {
    const Tensor& index = indices[i];
    const size_t axis = normalize_axis(axes[i], x.rank());
    const bool is_mask = index.dtype() == DType::BOOL;
    picks = is_mask ? add_tables(picks, mask_offsets(x, index, axis))
                    : add_index_offsets(picks, x, index, axis);
    for (int64_t each : axis_range(axis, axis + (is_mask ? index.rank() : 1))) {
      covered.push_back(each);
    }
  }
  return Selection(x, covered, position, picks);
}

Selection Selection::slices(const Tensor& x, const Tensor& index, int axis) {
  const int64_t along = normalize_axis(axis, x.rank());
  const Tensor vector = index.rank() == 2 ? slice_at(index, 1, 0) : index;
  return Selection(x, {along}, along, add_index_offsets({}, x, vector, along));
}

Selection Selection::coordinates(const Tensor& x, const Tensor& index) {
  const Shape leading(index.shape().begin(), index.shape().end() - 1);
  const size_t depth = index.shape().back();
  Tensor picks = depth == 0 ? offset_table(leading, Shape(leading.size(), 0)) : Tensor();
  for (size_t axis = 0; axis < depth; ++axis) {
    picks = add_index_offsets(picks, x, slice_at(index, leading.size(), axis), axis);
  }
  return Selection(x, axis_range(0, depth), 0, picks);
}

Selection Selection::in_each_lane(const Tensor& x, const Tensor& indices, size_t axis) {
  const Tensor stand_in = Tensor::empty({indices.size(axis)}, DType::INT64);
  Selection selection(x, {static_cast<int64_t>(axis)}, axis, stand_in);
  selection.indices_ = indices;
  selection.index_axis_ = axis;
  return selection;
}

Selection Selection::along_axis(const Tensor& x, const Tensor& indices, int axis, bool broadcast) {
  const size_t along = normalize_axis(axis, x.rank());
  if (x.rank() == 0) {
    return Selection(x, {}, 0, add_index_offsets({}, reshaped(x, {1}), indices, 0));
  }
  if (has_indices_for_each_lane(indices, x, along) && !is_narrow(x.dtype()) &&
      !may_overlap(indices, x) && are_below(indices, x.shape()[along])) {
    return in_each_lane(x, indices, along);
  }
  Shape lanes = broadcast ? x.shape() : indices.shape();
  lanes[along] = 1;
  Tensor picks = add_index_offsets({}, x, indices, along);
  if (picks.numel() == 0) {
    picks = Tensor::empty(broadcast_shapes(lanes, picks.shape()), DType::INT64);
  } else {
    picks = add_tables(picks, offset_table(lanes, x.strides()));
  }
  return Selection(x, axis_range(0, x.rank()), 0, picks);
}

void Selection::read_along_axis(const Tensor& x, const Tensor& indices, int axis, bool broadcast,
                                const Tensor& out) {
  const size_t along = normalize_axis(axis, x.rank());
  if (has_indices_for_each_lane(indices, x, along)) {
    try {
      return in_each_lane(x, indices, along).read(out);
    } catch (const IndexError&) {
      // A thread may have met a later bad index before another met the first, which is named below.
    }
  }
  along_axis(x, indices, axis, broadcast).read(out);
}

Selection Selection::grid(const Tensor& x, size_t first_axis, const std::vector<Tensor>& offsets) {
  Tensor picks = offsets.empty() ? offset_table({}, {}) : offsets.back();
  for (size_t axes = 2; axes <= offsets.size(); ++axes) {
    const Tensor& table = offsets[offsets.size() - axes];
    Shape column(axes, 1);
    column[0] = table.numel();
    picks = add_tables(reshaped(table, column), picks);
  }
  return Selection(x, axis_range(first_axis, first_axis + offsets.size()), first_axis, picks);
}

// Calls visit(offset in the tensor, offset in the selection, length) for each run of some rows.
template <class Visit>
void Selection::for_each_run(int64_t begin, int64_t end, Visit visit, Share share) const {
  if (begin == end) return;
  const int64_t* before = before_.data<int64_t>() + begin / picks_.numel();
  const int64_t* picks = picks_.data<int64_t>();
  const int64_t* after = after_.data<int64_t>();
  const int64_t pick_count = picks_.numel();
  const int64_t after_count = after_.numel();
  const int64_t run = run_;
  int64_t pick = begin % pick_count;
  int64_t position = begin * after_count * run;
  for (int64_t left = end - begin; left > 0; pick = 0, ++before) {
    const int64_t stop = std::min(pick_count, pick + left);
    const int64_t base = *before;
    left -= stop - pick;
    if (indices_.defined()) {
      const int64_t* indices = indices_.data<int64_t>();
      const int64_t size = x_.shape()[index_axis_], stride = x_.strides()[index_axis_];
      if (run == 1 && after_count == 1) {
        if (left > 0 && stride == 1 && pick_count >= kManyPicks)
          prefetch_lane(x_, before[1], size, pick_count);
        // A call in this loop would spill its registers, so the next has the unusual indices.
        const int64_t first = position, past = position + stop - pick;
#pragma GCC unroll 4
        for (; position < past; ++position) {
          const int64_t at = indices[position];
          if (static_cast<uint64_t>(at) >= static_cast<uint64_t>(size)) break;
          visit(base + at * stride, position, 1);
        }
        pick += position - first;
      }
      for (; pick < stop; ++pick) {
        for (int64_t i = 0; i < after_count; ++i) {
          for (int64_t j = after[i], past = j + run; j < past; ++j, ++position) {
            const int64_t at = index_within(indices[position], size, index_axis_);
            visit(base + at * stride + j, position, 1);
          }
        }
      }
    }
    if (run == 1 && after_count == 1) {
#pragma GCC unroll 4
      for (; pick < stop; ++pick) visit(base + picks[pick], position++, 1);
    }
    for (; pick < stop; ++pick) {
      if (picks[pick] < share.lowest || picks[pick] > share.highest) {
        position += after_count * run;
        continue;
      }
      for (int64_t i = 0; i < after_count; ++i, position += run) {
        visit(base + picks[pick] + after[i], position, run);
      }
    }
  }
}

// Picks may repeat, so threads share what comes before them, or else each has a range of offsets.
// Either way one thread makes all writes to an element, in their order.
template <class Visit>
void Selection::for_each_written_run(Visit visit) const {
  if (rows_ == 0) return;
  const int64_t picks = picks_.numel(), length = after_.numel() * run_;
  const bool shares_picks = before_.numel() == 1 && !indices_.defined() && length >= kLongPick &&
                            picks * length > kMoveGrain;
  const int64_t tasks = shares_picks ? num_threads() : before_.numel();
  const int64_t* pick = picks_.data<int64_t>();
  const int64_t width = shares_picks ? *std::max_element(pick, pick + picks) / tasks + 1 : 0;
  const int64_t grain = repeats_elements(x_) ? tasks : kMoveGrain / (picks * length) + 1;
  parallel_for(tasks, grain, [&](int64_t begin, int64_t end) {
    const Share share = shares_picks ? Share{begin * width, end * width - 1} : kEveryPick;
    for_each_run(shares_picks ? 0 : begin * picks, shares_picks ? picks : end * picks, visit,
                 share);
  });
}

Tensor Selection::dense(const Tensor& values) const {
  return contiguous(values.broadcast_to(shape_), x_.dtype());
}

void Selection::read(const Tensor& out) const {
  if (rows_ == 0) return;
  const int64_t grain = kMoveGrain / (after_.numel() * run_) + 1;
  visit_word(x_.dtype(), [&]<class Word>() {
    const Word* from = words<Word>(x_);
    Word* to = words<Word>(out);
    parallel_for(rows_, grain, [&](int64_t begin, int64_t end) {
      for_each_run(begin, end, [=](int64_t offset, int64_t position, int64_t length) {
        move_run(to + position, from + offset, length);
      });
    });
  });
}

void Selection::extract(const Tensor& out) const {
  const size_t width = x_.element_size();
  std::byte* from = x_.bytes();
  std::byte* to = out.bytes();
  for (int64_t row = rows_; row-- > 0;) {
    for_each_run(row, row + 1, [=](int64_t offset, int64_t position, int64_t length) {
      std::memcpy(to + position * width, from + offset * width, length * width);
      std::memset(from + offset * width, 0, length * width);
    });
  }
}

void Selection::write(const Tensor& values) const {
  const Tensor source = dense(values);
  visit_word(x_.dtype(), [&]<class Word>() {
    const Word* from = words<Word>(source);
    Word* to = words<Word>(x_);
    for_each_written_run([=](int64_t offset, int64_t position, int64_t length) {
      move_run(to + offset, from + position, length);
    });
  });
}

// Takes the picks in order of offset, so that all that is added to an element is summed in float32
// and rounded once.
void Selection::add_halves(const Tensor& source) const {
  if (rows_ == 0) return;
  const int64_t* before = before_.data<int64_t>();
  const int64_t* picks = picks_.data<int64_t>();
  const int64_t* after = after_.data<int64_t>();
  const std::vector<int64_t> order = stable_order(picks, picks_.numel());
  Window<float> from(source), to(x_);
  for (int64_t outer = 0; outer < before_.numel(); ++outer) {
    for (int64_t inner = 0; inner < after_.numel(); ++inner) {
      for_each_stretch_of(0, run_, [&](int64_t start, int64_t length) {
        for (const int64_t pick : order) {
          const int64_t run = (outer * picks_.numel() + pick) * after_.numel() + inner;
          const float* terms = from.read(run * run_ + start, length);
          float* sums = to.update(before[outer] + picks[pick] + after[inner] + start, length);
          for (int64_t i = 0; i < length; ++i) sums[i] += terms[i];
        }
      });
    }
  }
}

void Selection::add(const Tensor& values) const {
  const Tensor source = dense(values);
  if (is_floating(x_.dtype()) && is_narrow(x_.dtype())) return add_halves(source);
  const auto add_as = [&]<class T>() {
    const T* from = words<T>(source);
    T* to = words<T>(x_);
    for_each_written_run([=](int64_t offset, int64_t position, int64_t length) {
      if (length > 1) return add_run(to + offset, from + position, length);
      to[offset] += from[position];
    });
  };
  // Integers are added as unsigned, so that overflow wraps.
  is_floating(x_.dtype()) ? visit_dtype<float, double>(x_.dtype(), add_as)
                          : visit_word(x_.dtype(), add_as);
}

void Selection::reduce(const Tensor& values, const std::string& how) const {
  const Tensor source = dense(values);
  visit_dtype<float, double, int64_t>(x_.dtype(), [&]<class T>() {
    const auto combine_each = [this, from = source.data<T>(), to = x_.data<T>()](auto combine) {
      for_each_written_run([=](int64_t offset, int64_t position, int64_t length) {
        for (int64_t i = 0; i < length; ++i) {
          to[offset + i] = combine(to[offset + i], from[position + i]);
        }
      });
    };
    if (how == "mul") {
      using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
      combine_each([](T a, T b) { return T(Wrapping(a) * Wrapping(b)); });
    } else if (how == "amax") {
      combine_each([](T a, T b) { return b != b ? b : std::max(a, b); });
    } else {
      combine_each([](T a, T b) { return b != b ? b : std::min(a, b); });
    }
  });
}

void Selection::clear() const { write(scalar_tensor(0, x_.dtype())); }

void apply_write(const Selection& selection, Write how, const Tensor& values) {
  if (how == Write::CLEAR_THEN_ADD) selection.clear();
  how == Write::REPLACE ? selection.write(values) : selection.add(values);
}

Write put_along_axis_write(const std::string& reduce, bool include_self) {
  return reduce == "assign" ? Write::REPLACE : include_self ? Write::ADD : Write::CLEAR_THEN_ADD;
}

}  // namespace oarlock::cpu

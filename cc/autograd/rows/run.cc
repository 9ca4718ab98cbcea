// Runs a schedule: its steps a block of rows at a time, and then what sums over the rows.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "cc/autograd/rows/prepared_factor.h"
#include "cc/autograd/rows/schedule.h"
#include "cc/core/dispatch.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::autograd::rows {
namespace {

using cpu::divide_up;

// The most multiplications that are not worth sharing between threads.
constexpr int64_t kGrain = 1 << 21;
// A block with products has enough rows to repay reading the weights. Any other has tiles that stay
// in the first-level cache.
constexpr int64_t kRowsForProducts = 64;
constexpr int64_t kTileElements = 1024;
// A task adds up its blocks one after another, so more would cost accuracy.
constexpr int64_t kMostBlocksPerTask = 16;
// Threads cut the gradient of a weight at multiples of this, which suit the cache lines.
constexpr int64_t kCutUnit = 16;
// A run that uses less memory than this finds it in the cache.
constexpr int64_t kCachedBytes = 512 << 10;

// Who takes which rows. It depends on the thread count, but not on which thread is quicker.
struct Tasks {
  Tasks(const Schedule& schedule, int64_t rows) : rows(rows) {
    const bool multiplies = !schedule.factors.empty();
    block = multiplies ? kRowsForProducts : divide_up(kTileElements, schedule.widest);
    const int64_t useful = std::min(divide_up(rows * schedule.work_per_row, kGrain),
                                    multiplies ? rows / kFewestRowsPerThread : rows);
    const int64_t threads = std::clamp<int64_t>(useful, 1, num_threads());
    const int64_t longest = multiplies ? block : block * kMostBlocksPerTask;
    count = std::min(rows, threads * divide_up(rows, threads * longest));
    is_shared = threads > 1;
    block = std::min(block, divide_up(rows, count));
  }

  int64_t start_of(int64_t task) const {
    return rows / count * task + std::min(task, rows % count);
  }

  int64_t rows;
  int64_t block;
  int64_t count;
  bool is_shared;
};

template <class T>
class Runner {
 public:
  Runner(const Schedule& schedule, const Memory& memory)
      : schedule_(schedule), memory_(memory), tasks_(schedule, memory.rows) {
    factors_.reserve(schedule.factors.size());
    for (const Factor& factor : schedule.factors) {
      factors_.emplace_back(factor, tensor(factor.area), memory.rows);
    }
    if (schedule.slopes_width > 0) slopes_ = empty(memory.rows, schedule.slopes_width);
    if (schedule.sums_width > 0) sums_ = empty(tasks_.count, schedule.sums_width);
  }

  void run() const {
    parallel_for(tasks_.count, tasks_.is_shared ? 1 : tasks_.count,
                 [&](int64_t begin, int64_t end) {
                   const Tensor tiles = empty(tasks_.block, schedule_.tiles_width);
                   for (int64_t task = begin; task < end; ++task) run_task(task, tiles.data<T>());
                 });
    if (!schedule_.weight_gradients.empty()) find_weight_gradients();
    if (sums_.defined()) find_shared_gradients();
  }

 private:
  struct Block {
    int64_t first;
    int64_t rows;
    T* tiles = nullptr;
    T* sums = nullptr;
  };
  struct Rows {
    T* data = nullptr;
    int64_t stride = 0;
  };
  using Products = SmallVector<cpu::Product<T>, 8>;

  static Tensor empty(int64_t rows, int64_t width) {
    return Tensor::empty({rows, width}, dtype_of<T>);
  }
  const Tensor& tensor(int32_t area) const { return memory_.tensors[area - kFirstTensor]; }

  Rows rows_at(const Place& place, const Block& block) const {
    switch (place.area) {
      case kTiles:
        return {block.tiles + place.start * tasks_.block + place.column, place.stride};
      case kKept:
      case kSlopes: {
        T* const area = (place.area == kKept ? memory_.kept : slopes_).template data<T>();
        return {area + place.start * memory_.rows + block.first * place.stride + place.column,
                place.stride};
      }
      case kSums:
        return {block.sums + place.column, 0};
      case kNumbers:
        return {schedule_.numbers.data<T>() + place.column, 0};
      default: {
        const int64_t stride = memory_.strides[place.area - kFirstTensor];
        return {tensor(place.area).template data<T>() + block.first * stride + place.column,
                stride};
      }
    }
  }

  void run_task(int64_t task, T* tiles) const {
    T* const sums = sums_.defined() ? sums_.data<T>() + task * schedule_.sums_width : nullptr;
    std::fill_n(sums, schedule_.sums_width, T{0});
    const int64_t end = tasks_.start_of(task + 1);
    for (int64_t first = tasks_.start_of(task); first < end; first += tasks_.block) {
      const Block block{first, std::min(tasks_.block, end - first), tiles, sums};
      for (const Step& step : schedule_.steps) run_step(step, block);
    }
  }

  void run_step(const Step& step, const Block& block) const {
    const Rows out = rows_at(step.out, block);
    if (step.action == Step::Action::MAP) return map(step, block, out);
    const Rows x = rows_at(step.operands[0], block);
    if (step.action == Step::Action::PRODUCT) {
      multiply(step, block, x, out);
    } else if (step.action == Step::Action::SUM_COLUMNS) {
      sum_.each_row(x.data, block.rows, step.width, x.stride, out.data);
    } else {
      T* const part = rows_at(step.operands[1], block).data;
      if (step.width == 1 && x.stride == 1) {
        sum_.each_row(x.data, 1, block.rows, 0, part);
      } else {
        sum_.each_column(x.data, block.rows, step.width, x.stride, part);
      }
      const void* terms[] = {out.data, part};
      add_(terms, 0, out.data, step.width);
    }
  }

  void multiply(const Step& step, const Block& block, Rows x, Rows out) const {
    const Rows start = step.operands.size() > 1 ? rows_at(step.operands[1], block) : Rows{};
    const auto upcoming = upcoming_after(step, block);
    factors_[step.factor].multiply({.m = block.rows,
                                    .n = step.width,
                                    .a = x.data,
                                    .a_stride = x.stride,
                                    .c = out.data,
                                    .c_stride = out.stride,
                                    .start = start.data,
                                    .start_stride = start.stride},
                                   {upcoming.begin(), upcoming.size()});
  }

  SmallVector<cpu::Upcoming, 12> upcoming_after(const Step& step, const Block& block) const {
    SmallVector<cpu::Upcoming, 12> upcoming;
    if (memory_.rows * schedule_.used_width * int{sizeof(T)} < kCachedBytes) return upcoming;
    const int64_t end = block.first + block.rows;
    const Block next{end, std::min(block.rows, memory_.rows - end)};
    for (const FirstUse& use : step.upcoming) {
      const Block& user = use.is_in_next_block ? next : block;
      if (user.rows == 0) continue;
      const auto [data, stride] = rows_at(use.place, user);
      if (stride != 0) upcoming.push_back(cpu::upcoming_rows(data, user.rows, use.width, stride));
    }
    return upcoming;
  }

  void map(const Step& step, const Block& block, Rows out) const {
    const void* inputs[cpu::kMaxLoopInputs];
    int64_t strides[cpu::kMaxLoopInputs];
    const size_t count = step.operands.size();
    unsigned repeated = step.repeated;
    bool is_one_span = out.stride == step.width;
    for (size_t i = 0; i < count; ++i) {
      const Rows operand = rows_at(step.operands[i], block);
      inputs[i] = operand.data;
      strides[i] = operand.stride;
      if (step.width == 1 && operand.stride == 0) repeated |= 1u << i;
      is_one_span &= operand.stride == (repeated >> i & 1 ? 0 : step.width);
    }
    if (is_one_span) return step.loop(inputs, repeated, out.data, block.rows * step.width);
    for (int64_t row = 0; row < block.rows; ++row) {
      step.loop(inputs, repeated, out.data + row * out.stride, step.width);
      for (size_t i = 0; i < count; ++i) inputs[i] = static_cast<const T*>(inputs[i]) + strides[i];
    }
  }

  // Uses whose rows follow one another in memory become one deeper product.
  void append_products(const WeightGradient& gradient, Products& products) const {
    const Tensor& result = tensor(gradient.area);
    const int64_t m = result.shape()[0], n = result.shape()[1];
    const Block all{0, memory_.rows};
    cpu::Product<T>* last = nullptr;
    for (const WeightGradient::Use& use : gradient.uses) {
      const Rows left = rows_at(use.left, all), right = rows_at(use.right, all);
      if (last && last->a.col_stride == left.stride && last->b.row_stride == right.stride &&
          last->a.from(0, last->k).data == left.data &&
          last->b.from(last->k, 0).data == right.data) {
        last->k += memory_.rows;
        continue;
      }
      products.push_back({.m = m,
                          .n = n,
                          .k = memory_.rows,
                          .a = {left.data, 1, left.stride},
                          .b = {right.data, right.stride, 1},
                          .c = result.data<T>(),
                          .c_row_stride = n,
                          .accumulate = last != nullptr});
      last = &products.back();
    }
  }

  // The weights are laid end to end, each measured by its work, and each thread takes a stretch. So
  // few are cut, which would have both threads read one side of the product.
  void find_weight_gradients() const {
    Products products;
    int64_t work = 0;
    for (const WeightGradient& gradient : schedule_.weight_gradients) {
      append_products(gradient, products);
      work += work_of(gradient);
    }
    const int64_t parts = std::min<int64_t>(num_threads(), divide_up(work, kGrain));
    parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
      const cpu::Product<T>* product = products.begin();
      int64_t before = 0;
      for (const WeightGradient& gradient : schedule_.weight_gradients) {
        const int64_t m = product->m, n = product->n, size = std::max(m, n);
        const auto edge = [&](int64_t part) {
          const double share =
              (static_cast<double>(work) * part / parts - before) / work_of(gradient);
          const int64_t nearest = std::llround(share * size / kCutUnit) * kCutUnit;
          return part == parts || share >= 1 ? size : std::clamp<int64_t>(nearest, 0, size);
        };
        const int64_t first = edge(begin), count = edge(end) - first;
        do {
          cpu::gemm_tile(*product,
                         m > n ? cpu::Tile{first, 0, count, n} : cpu::Tile{0, first, m, count});
        } while (++product != products.end() && product->accumulate);
        before += work_of(gradient);
      }
    });
  }

  int64_t work_of(const WeightGradient& gradient) const {
    return tensor(gradient.area).numel() * memory_.rows * std::ssize(gradient.uses);
  }

  void find_shared_gradients() const {
    const Tensor totals =
        tasks_.count == 1 ? sums_ : cpu::reduced<cpu::Reduction::kSum>(sums_, 0b01, dtype_of<T>);
    for (const SharedGradient& gradient : schedule_.shared_gradients) {
      const Tensor& result = tensor(gradient.area);
      std::memcpy(result.bytes(), totals.data<T>() + gradient.column, result.nbytes());
    }
  }

  const Schedule& schedule_;
  const Memory& memory_;
  const Tasks tasks_;
  const cpu::ReduceLoops sum_ =
      OARLOCK_SIMD(cpu::compiled_reduction, cpu::Reduction::kSum)(dtype_of<T>);
  const cpu::SpanLoop add_ = cpu::span_loop<cpu::Loop::add>(dtype_of<T>);
  std::vector<PreparedFactor<T>> factors_;
  Tensor slopes_;
  Tensor sums_;
};

}  // namespace

void run(const Schedule& schedule, const Memory& memory) {
  // Releasing Python's lock pays from about the work of an op on this many elements.
  const LongKernelScope scope(memory.rows * schedule.work_per_row / 64);
  visit_dtype<float, double>(schedule.dtype, [&]<class T>() { Runner<T>(schedule, memory).run(); });
}

}  // namespace oarlock::autograd::rows

// Runs a schedule: its steps a block of rows at a time, and then what sums over the rows.
#include <algorithm>
#include <cstring>
#include <vector>

#include "cc/autograd/rows/schedule.h"
#include "cc/core/dispatch.h"
#include "cc/core/host_copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/gemm.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/reduce.h"

namespace oarlock::autograd::rows {
namespace {

using cpu::divide_up;

// The most multiplications that are not worth sharing between threads.
constexpr int64_t kGrain = 1 << 19;
constexpr int64_t kWeightGrain = 1 << 19;
constexpr int64_t kFewestRowsPerThread = 4;
// A block with products has enough rows to repay reading the weights. Any other has tiles that stay
// in the first-level cache.
constexpr int64_t kRowsForProducts = 64;
constexpr int64_t kTileElements = 1024;
// A task adds up its blocks one after another, so more would cost accuracy.
constexpr int64_t kMostBlocksPerTask = 16;
// A weight that multiplies no more rows than this is read where it is.
constexpr int64_t kRowsWorthPacking = 64;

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

// A weight as the right side of products. Packed, it is panels of a few columns, each in one piece.
template <class T>
class PreparedFactor {
 public:
  PreparedFactor(const Factor& factor, const Tensor& weight, int64_t rows)
      : matrix_{weight.data<T>(), weight.strides()[0], weight.strides()[1]},
        depth_(weight.shape()[factor.transposed]) {
    if (factor.transposed) matrix_ = matrix_.transposed();
    if (rows * factor.uses > kRowsWorthPacking) pack(weight.shape()[!factor.transposed]);
  }

  void multiply(cpu::Product<T> product) const {
    const auto small_gemm = OARLOCK_SIMD(cpu::small_gemm, T);
    product.k = depth_;
    product.b = matrix_;
    if (!panels_.defined()) return small_gemm(product);
    for (int64_t left = product.n; left > 0; left -= kPanel) {
      product.n = std::min(left, kPanel);
      small_gemm(product);
      product.b.data += depth_ * kPanel;
      product.c += kPanel;
    }
  }

 private:
  static constexpr int64_t kPanel = 64 / sizeof(T);

  void pack(int64_t width) {
    const int64_t count = divide_up(width, kPanel);
    panels_ = Tensor::empty({count, depth_, kPanel}, dtype_of<T>);
    T* const panels = panels_.data<T>();
    parallel_for(count, 16384 / kPanel / depth_, [&](int64_t begin, int64_t end) {
      for (int64_t panel = begin; panel < end; ++panel) {
        oarlock::detail::copy_block(panels + panel * depth_ * kPanel, {dtype_of<T>, kPanel},
                                    matrix_.from(0, panel * kPanel).data,
                                    {dtype_of<T>, matrix_.row_stride, matrix_.col_stride}, depth_,
                                    std::min(kPanel, width - panel * kPanel));
      }
    });
    matrix_ = {panels, kPanel, 1};
  }

  cpu::Matrix<T> matrix_;
  int64_t depth_;
  Tensor panels_;
};

template <class T>
class Runner {
 public:
  Runner(const Schedule& schedule, const Memory& memory)
      : schedule_(schedule), memory_(memory), tasks_(schedule, memory.rows) {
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
    T* data;
    int64_t stride;
  };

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
      factors_[step.factor].multiply({.m = block.rows,
                                      .n = step.width,
                                      .a = {x.data, x.stride, 1},
                                      .c = out.data,
                                      .c_row_stride = out.stride,
                                      .accumulate = step.accumulates});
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
  std::vector<cpu::Product<T>> products_of(const WeightGradient& gradient) const {
    const Tensor& result = tensor(gradient.area);
    const int64_t m = result.shape()[0], n = result.shape()[1];
    const Block all{0, memory_.rows};
    std::vector<cpu::Product<T>> products;
    for (const WeightGradient::Use& use : gradient.uses) {
      const Rows left = rows_at(use.left, all), right = rows_at(use.right, all);
      cpu::Product<T>* last = products.empty() ? nullptr : &products.back();
      if (last && last->a.col_stride == left.stride && last->b.row_stride == right.stride &&
          last->a.from(0, last->k).data == left.data &&
          last->b.from(last->k, 0).data == right.data) {
        last->k += memory_.rows;
      } else {
        products.push_back({m,
                            n,
                            memory_.rows,
                            {left.data, 1, left.stride},
                            {right.data, right.stride, 1},
                            result.data<T>(),
                            n,
                            last != nullptr});
      }
    }
    return products;
  }

  // Each thread takes a part of every weight.
  void find_weight_gradients() const {
    std::vector<cpu::Product<T>> products;
    int64_t work = 0;
    for (const WeightGradient& gradient : schedule_.weight_gradients) {
      for (const cpu::Product<T>& product : products_of(gradient)) {
        products.push_back(product);
        work += product.m * product.n * product.k;
      }
    }
    const int64_t parts = std::min<int64_t>(num_threads(), divide_up(work, kWeightGrain));
    parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
      const auto edge = [&](int64_t size, int64_t part) {
        return part == parts ? size : std::min(size, (size * part / parts + 8) / 16 * 16);
      };
      for (const cpu::Product<T>& product : products) {
        const int64_t size = std::max(product.m, product.n);
        const int64_t first = edge(size, begin), count = edge(size, end) - first;
        cpu::gemm_tile(product, product.m >= product.n ? cpu::Tile{first, 0, count, product.n}
                                                       : cpu::Tile{0, first, product.m, count});
      }
    });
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

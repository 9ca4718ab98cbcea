#include "cc/graph/passes/elementwise_kernel.h"

#include <algorithm>
#include <span>

#include "cc/core/dispatch.h"
#include "cc/core/parallel.h"

namespace oarlock::graph {
namespace {

constexpr size_t kScratchBytes = 16 << 10;  // For all the tiles of one thread.
constexpr size_t kLongestTileBytes = 4 << 10;
// Tensors of this size come from memory, which would idle during all but the first stage.
constexpr size_t kUncachedBytes = 8 << 20;
constexpr int64_t kWorkPerTask = 1 << 16;  // Elements times stages.
constexpr int64_t kShortestRow = 16;       // Below it, the ops' own broadcasting is quicker.

// A value seen as a matrix with the result's rows and columns. It repeats along the others.
struct View {
  std::byte* data;  // Null for a value that lives in a tile.
  bool has_rows;
  bool has_columns;
  bool is_tensor;
  uint8_t rank;
};

bool is_plain(const Tensor& tensor) {
  return (tensor.dtype() == DType::FLOAT32 || tensor.dtype() == DType::FLOAT64) &&
         tensor.device().is_cpu() && !tensor.is_sparse() && !tensor.is_placeholder() &&
         tensor.is_contiguous() && tensor.numel() > 0;
}

// If `part` is the last axes of `whole`, or its first axes followed by ones, the length of the rows
// into which that cuts `whole`. Otherwise 0.
int64_t row_length(const Tensor& part, const Tensor& whole, View& view) {
  const size_t padding = whole.rank() - part.rank();
  int64_t before = 1;
  bool is_prefix = true, is_suffix = true;
  for (size_t axis = 0; axis < whole.rank(); ++axis) {
    const int64_t size = axis < padding ? 1 : part.shape()[axis - padding];
    if (size != whole.shape()[axis]) {
      if (size != 1) return 0;
      is_suffix &= before == 1;
      is_prefix &= before == part.numel();
    }
    before *= size;
  }
  view.has_rows = is_prefix || part.numel() == whole.numel();
  view.has_columns = is_suffix || part.numel() == whole.numel();
  if (part.numel() == 1) view.has_rows = view.has_columns = whole.numel() == 1;
  return is_suffix ? part.numel() : is_prefix ? whole.numel() / part.numel() : 0;
}

// Asks for these bytes of each value that has the whole shape. Unless it is inlined, GCC sees no
// effect in it and drops the call.
[[gnu::always_inline]] inline void fetch(std::span<const View> views, size_t begin, size_t end) {
  constexpr size_t kLineBytes = 64;
  for (const View& view : views) {
    if (!view.data || !view.has_rows || !view.has_columns) continue;
    for (size_t at = begin; at < end; at += kLineBytes) __builtin_prefetch(view.data + at);
  }
}

}  // namespace

// How one call's values lie in memory. The arrays are filled only as far as they are used.
struct ElementwiseKernel::Layout {
  const Tensor* whole = nullptr;  // An input that has the shape of the results.
  int64_t columns = 0;
  size_t element_size = 0;
  View views[kMaxInputs + kMaxStages];
  union {
    float float32;
    double float64;
  } numbers[kMaxInputs];
};

ElementwiseKernel::ElementwiseKernel(size_t input_count, const std::vector<Stage>& stages)
    : input_count_(input_count) {
  std::vector<size_t> busy_until;  // For each tile, the last stage that reads it.
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage& stage = stages[index];
    stages_.push_back(
        {stage, stage.op->find_loop(DType::FLOAT32), stage.op->find_loop(DType::FLOAT64)});
    if (stage.output >= 0) continue;
    size_t last_reader = index;
    for (size_t later = index; later < stages.size(); ++later) {
      if (std::ranges::count(stages[later].arguments, input_count + index)) last_reader = later;
    }
    const auto free =
        std::ranges::find_if(busy_until, [&](size_t until) { return until <= index; });
    stages_.back().tile = free - busy_until.begin();
    if (free == busy_until.end())
      busy_until.push_back(last_reader);
    else
      *free = last_reader;
  }
  tile_count_ = busy_until.size();
}

bool ElementwiseKernel::try_run(const Call& call) const {
  Layout layout;
  if (!lay_out_inputs(call, layout) || !check_stages(layout)) return false;
  make_outputs(call, layout);
  const int64_t count = layout.whole->numel(), grain = kWorkPerTask / std::ssize(stages_);
  const LongKernelScope scope(count);
  parallel_for(count, grain, [&](int64_t begin, int64_t end) { run_range(layout, begin, end); });
  return true;
}

bool ElementwiseKernel::lay_out_inputs(const Call& call, Layout& layout) const {
  const Tensor*& whole = layout.whole;
  for (size_t i = 0; i < input_count_; ++i) {
    const auto* tensor = call.input(i).as<Tensor>();
    if (tensor ? !is_plain(*tensor) : !call.input(i).as<Scalar>()) return false;
    if (tensor && (!whole || std::pair(tensor->numel(), tensor->rank()) >
                                 std::pair(whole->numel(), whole->rank()))) {
      whole = tensor;
    }
  }
  if (!whole) return false;
  layout.element_size = whole->element_size();
  layout.columns = whole->numel();

  for (size_t i = 0; i < input_count_; ++i) {
    View& view = layout.views[i];
    if (const auto* number = call.input(i).as<Scalar>()) {
      if (whole->dtype() == DType::FLOAT32)
        layout.numbers[i].float32 = number->to<float>();
      else
        layout.numbers[i].float64 = number->to<double>();
      view = {reinterpret_cast<std::byte*>(&layout.numbers[i]), false, false, false, 0};
      continue;
    }
    const Tensor& tensor = *call.input(i).as<Tensor>();
    if (tensor.dtype() != whole->dtype() || tensor.rank() > whole->rank()) return false;
    view = {tensor.bytes(), true, true, true, static_cast<uint8_t>(tensor.rank())};
    if (tensor.shape() == whole->shape()) continue;
    const int64_t columns = row_length(tensor, *whole, view);
    if (columns == 0) return false;
    if (view.has_rows == view.has_columns) continue;
    if (columns < kShortestRow) return false;
    if (layout.columns != whole->numel() && layout.columns != columns) return false;
    layout.columns = columns;
  }
  return true;
}

// Each op must be getting what its binding would take, and each output must have the whole shape.
bool ElementwiseKernel::check_stages(Layout& layout) const {
  View* result = layout.views + input_count_;
  for (const PreparedStage& stage : stages_) {
    *result = {.is_tensor = true};
    // A number takes its dtype from a promoted tensor.
    bool has_number = false, has_partner = false;
    for (size_t i = 0; i < stage.arguments.size(); ++i) {
      const View& view = layout.views[stage.arguments[i]];
      const ArgumentInfo& argument = stage.op->arguments[i];
      if (argument.type == ArgumentType::TENSOR && !argument.promoted && !view.is_tensor) {
        return false;
      }
      if (argument.promoted) (view.is_tensor ? has_partner : has_number) = true;
      result->has_rows |= view.has_rows;
      result->has_columns |= view.has_columns;
      result->rank = std::max(result->rank, view.rank);
    }
    const bool is_whole =
        result->has_rows && result->has_columns && result->rank == layout.whole->rank();
    if ((has_number && !has_partner) || (stage.output >= 0 && !is_whole)) return false;
    ++result;
  }
  return true;
}

void ElementwiseKernel::make_outputs(const Call& call, Layout& layout) const {
  const Tensor& whole = *layout.whole;
  for (size_t index = 0; index < stages_.size(); ++index) {
    if (stages_[index].output < 0) continue;
    Tensor output;
    // By the last stage, a tile of each input has been read for the last time.
    for (size_t i = 0; index + 1 == stages_.size() && i < input_count_ && !output.defined(); ++i) {
      const auto* tensor = call.input(i).as<Tensor>();
      if (call.inputs[i].last_use && tensor && tensor->is_unshared() &&
          tensor->shape() == whole.shape()) {
        output = *tensor;
      }
    }
    if (!output.defined()) output = Tensor::empty(whole.shape(), whole.dtype());
    layout.views[input_count_ + index].data = output.bytes();
    call.output(stages_[index].output).plain().emplace<Tensor>(std::move(output));
  }
}

void ElementwiseKernel::run_range(const Layout& layout, int64_t begin, int64_t end) const {
  alignas(64) std::byte scratch[kScratchBytes];
  const size_t tile_bytes =
      std::min(kLongestTileBytes, kScratchBytes / std::max<size_t>(tile_count_, 1) / 128 * 128);
  const int64_t longest = stages_.size() == 1 ? end - begin : tile_bytes / layout.element_size;

  const bool is_uncached = stages_.size() > 1 && layout.whole->nbytes() >= kUncachedBytes;
  const std::span views(layout.views, input_count_ + stages_.size());

  while (begin < end) {
    const int64_t row = begin / layout.columns, column = begin % layout.columns;
    const int64_t count = std::min({longest, end - begin, layout.columns - column});
    const auto address_of = [&](size_t value) {
      const View& view = layout.views[value];
      if (!view.data) return scratch + stages_[value - input_count_].tile * tile_bytes;
      const int64_t element =
          view.has_rows ? (view.has_columns ? begin : row) : (view.has_columns ? column : 0);
      return view.data + element * layout.element_size;
    };
    size_t result = input_count_;
    for (const PreparedStage& stage : stages_) {
      const void* arguments[kMaxArguments];
      unsigned repeated = 0;
      for (size_t i = 0; i < stage.arguments.size(); ++i) {
        const View& view = layout.views[stage.arguments[i]];
        arguments[i] = address_of(stage.arguments[i]);
        repeated |= unsigned{view.data && !view.has_columns} << i;
      }
      if (is_uncached) {  // Each stage asks for its share of the next tile.
        const auto edge = [&](int64_t share) {
          return std::min(end, begin + longest + count * share / std::ssize(stages_)) *
                 layout.element_size;
        };
        fetch(views, edge(result - input_count_), edge(result - input_count_ + 1));
      }
      const auto loop = layout.element_size == 4 ? stage.float32_loop : stage.float64_loop;
      loop(arguments, repeated, address_of(result++), count);
    }
    begin += count;
  }
}

}  // namespace oarlock::graph

// The steps that have no weights.
#include "cc/graph/passes/images/steps.h"

#include <algorithm>
#include <vector>

#include "cc/core/parallel.h"

namespace oarlock::graph::images {
namespace {

constexpr int64_t kElementsPerTask = 1 << 14;

std::optional<cpu::PoolSpans> find_spans(const Pooling& pooling, const Images& in) {
  const Shape x{in.count, in.channels, in.height, in.width};
  if (const auto* sliding = std::get_if<SlidingWindows>(&pooling.windows)) {
    const Windows windows = pooling_windows(x, sliding->kernel_size, sliding->stride,
                                            sliding->padding, sliding->ceil_mode, sliding->same);
    return cpu::sliding_spans(windows, sliding->exclusive, sliding->divisor);
  }
  const IntArray& size = std::get<IntArray>(pooling.windows);
  if (size.empty() || size.size() > 2 || size.front() <= 0 || size.back() <= 0) return std::nullopt;
  return cpu::adaptive_spans(x, {in.count, in.channels, size.front(), size.back()});
}

// Whether the op's binding would take the operands: a number needs a tensor to give it a dtype.
bool takes_operands(const Formula& formula, const Step& step, const Workspace& workspace) {
  bool has_number = false, has_partner = false;
  for (size_t i = 0; i < step.operands.size(); ++i) {
    const ArgumentInfo& argument = formula.op->arguments[i];
    const Datum* given = workspace.given(step.operands[i]);
    const bool is_tensor = !given || given->as<Tensor>();
    if (argument.promoted) {
      (is_tensor ? has_partner : has_number) = true;
    } else if (is_tensor != (argument.type == ArgumentType::TENSOR)) {
      return false;
    }
  }
  return has_partner || !has_number;
}

bool broadcast(Images& shape, const Images& other) {
  for (const auto size : {&Images::count, &Images::height, &Images::width, &Images::channels}) {
    if (shape.*size == 1) shape.*size = other.*size;
    if (other.*size != 1 && other.*size != shape.*size) return false;
  }
  return true;
}

// For operands that each have the result's shape or a single element.
void apply_flat(cpu::SpanLoop loop, std::span<const Images> operands, const Images& out) {
  parallel_for(out.size(), kElementsPerTask, [&](int64_t begin, int64_t end) {
    const void* inputs[cpu::kMaxLoopInputs];
    unsigned repeated = 0;
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool repeats = operands[i].size() == 1;
      inputs[i] = operands[i].data + (repeats ? 0 : begin);
      repeated |= unsigned{repeats} << i;
    }
    loop(inputs, repeated, out.data + begin, end - begin);
  });
}

void apply_by_pixels(cpu::SpanLoop loop, std::span<const Images> operands, const Images& out) {
  const int64_t grain = kElementsPerTask / (out.width * out.channels);
  parallel_for(out.count * out.height, grain, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t image = line / out.height, row = line % out.height;
      for (int64_t column = 0; column < out.width; ++column) {
        const void* inputs[cpu::kMaxLoopInputs];
        unsigned repeated = 0;
        for (size_t i = 0; i < operands.size(); ++i) {
          const Images& in = operands[i];
          inputs[i] =
              in.data + in.offset(std::min(image, in.count - 1), std::min(row, in.height - 1),
                                  std::min(column, in.width - 1));
          repeated |= unsigned{in.channels == 1} << i;
        }
        loop(inputs, repeated, out.data + out.offset(image, row, column), out.channels);
      }
    }
  });
}

}  // namespace

bool run(const Pooling& pooling, const Step& step, Workspace& workspace) {
  if (workspace.rank(step.operands[0]) != kRank) return false;
  const Images& in = workspace.read(step.operands[0]);
  const std::optional<cpu::PoolSpans> spans = find_spans(pooling, in);
  if (!spans) return false;
  const Images shape{nullptr, in.count, std::ssize(spans->rows), std::ssize(spans->columns),
                     in.channels};
  pool(pooling.kind, in, *spans, workspace.make(step.result, shape));
  return true;
}

bool run(const Concatenation&, const Step& step, Workspace& workspace) {
  std::vector<Images> parts;
  int64_t channels = 0;
  for (const Id id : step.operands) {
    if (workspace.rank(id) != kRank) return false;
    const Images& part = parts.emplace_back(workspace.read(id));
    if (part.count != parts[0].count || part.height != parts[0].height ||
        part.width != parts[0].width) {
      return false;
    }
    channels += part.channels;
  }
  const Images& out = workspace.make(
      step.result, {nullptr, parts[0].count, parts[0].height, parts[0].width, channels});
  parallel_for(out.pixels(), kElementsPerTask / channels, [&](int64_t begin, int64_t end) {
    float* to = out.data + begin * channels;
    for (int64_t pixel = begin; pixel < end; ++pixel) {
      for (const Images& part : parts) {
        to = std::copy_n(part.data + pixel * part.channels, part.channels, to);
      }
    }
  });
  return true;
}

bool run(const Formula& formula, const Step& step, std::span<const Id> spent,
         Workspace& workspace) {
  if (!takes_operands(formula, step, workspace)) return false;
  std::vector<Images> operands;
  Images shape{nullptr, 1, 1, 1, 1};
  size_t rank = 0;
  for (const Id id : step.operands) {
    if (!broadcast(shape, operands.emplace_back(workspace.read(id)))) return false;
    rank = std::max(rank, workspace.rank(id));
  }
  if (formula.keeps_shape &&
      (!have_same_shape(shape, operands[0]) || rank != workspace.rank(step.operands[0]))) {
    return false;
  }
  const auto gives_memory = [&](Id id) {
    return workspace.make_over(step.result, id, shape, rank);
  };
  if (std::ranges::none_of(spent, gives_memory)) workspace.make(step.result, shape, rank);

  const bool is_flat = std::ranges::all_of(
      operands, [&](const Images& in) { return in.size() == 1 || in.size() == shape.size(); });
  (is_flat ? apply_flat : apply_by_pixels)(formula.loop, operands, workspace.read(step.result));
  return true;
}

}  // namespace oarlock::graph::images

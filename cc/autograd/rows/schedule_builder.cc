#include "cc/autograd/rows/schedule_builder.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "cc/kernels/cpu/simd/span_loop.h"

namespace oarlock::autograd::rows {
namespace {

// What a step on one element costs, roughly, beside a multiplication in a product.
constexpr int64_t kElementWork = 8;

template <class T>
void copy_loop(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
  if (repeated) {
    std::fill_n(static_cast<T*>(out), count, *static_cast<const T*>(inputs[0]));
  } else {
    std::memcpy(out, inputs[0], count * sizeof(T));
  }
}

void for_each_tile(Step& step, const auto& visit) {
  if (step.out.area == kTiles) visit(step.out);
  for (Place& place : step.operands) {
    if (place.area == kTiles) visit(place);
  }
}

}  // namespace

Matrix ScheduleBuilder::tile(int64_t width) { return {{kTiles, width, tile_count_++}, width}; }

Matrix ScheduleBuilder::number(const Scalar& value) {
  numbers_.push_back(value);
  return {{.area = kNumbers, .column = std::ssize(numbers_) - 1}, 1};
}

Matrix ScheduleBuilder::sum_for(int32_t gradient_area, int64_t width) {
  const int64_t column = schedule_.sums_width;
  schedule_.sums_width += width;
  schedule_.shared_gradients.push_back({gradient_area, column});
  return {{.area = kSums, .column = column}, width};
}

void ScheduleBuilder::map(ElementLoop loop, std::span<const Matrix> operands, const Matrix& out) {
  Step step{.action = Step::Action::MAP, .width = out.width, .out = out.place, .loop = loop};
  for (const Matrix& operand : operands) {
    const bool repeats = operand.width < out.width || operand.place.area == kNumbers;
    step.repeated |= unsigned{repeats} << step.operands.size();
    step.operands.push_back(operand.place);
  }
  schedule_.steps.push_back(std::move(step));
}

void ScheduleBuilder::copy(const Matrix& from, const Matrix& to) {
  map(schedule_.dtype == DType::FLOAT32 ? &copy_loop<float> : &copy_loop<double>, {&from, 1}, to);
}

void ScheduleBuilder::add(const Matrix& term, const Matrix& total) {
  const Matrix operands[] = {total, term};
  map(cpu::span_loop<cpu::Loop::add>(schedule_.dtype), operands, total);
}

void ScheduleBuilder::multiply(const Matrix& rows, Factor factor, const Matrix* addend,
                               const Matrix& out) {
  std::vector<Factor>& factors = schedule_.factors;
  const size_t index = std::ranges::find_if(factors,
                                            [&](const Factor& known) {
                                              return known.area == factor.area &&
                                                     known.transposed == factor.transposed;
                                            }) -
                       factors.begin();
  if (index == factors.size()) factors.push_back(factor);
  ++factors[index].uses;
  schedule_.work_per_row += rows.width * out.width;
  schedule_.steps.push_back({.action = Step::Action::PRODUCT,
                             .width = out.width,
                             .out = out.place,
                             .operands = {rows.place},
                             .factor = index,
                             .depth = rows.width});
  if (addend) schedule_.steps.back().operands.push_back(addend->place);
}

void ScheduleBuilder::add_rows(const Matrix& rows, const Matrix& total) {
  schedule_.steps.push_back(
      {Step::Action::SUM_ROWS, total.width, total.place, {rows.place, tile(total.width).place}});
}

Matrix ScheduleBuilder::sum_of_columns(const Matrix& matrix) {
  const Matrix sum = tile(1);
  schedule_.steps.push_back({Step::Action::SUM_COLUMNS, matrix.width, sum.place, {matrix.place}});
  return sum;
}

Schedule ScheduleBuilder::finish() {
  place_tiles();
  find_upcoming();
  for (const Step& step : schedule_.steps) {
    schedule_.widest = std::max(schedule_.widest, step.width);
    schedule_.work_per_row += step.width * kElementWork;
  }
  schedule_.numbers = Tensor::empty({std::ssize(numbers_)}, schedule_.dtype);
  visit_dtype<float, double>(schedule_.dtype, [&]<class T>() {
    std::ranges::transform(numbers_, schedule_.numbers.data<T>(),
                           [](const Scalar& number) { return number.to<T>(); });
  });
  return std::move(schedule_);
}

void ScheduleBuilder::place_tiles() {
  std::vector<int> uses_left(tile_count_);
  for (Step& step : schedule_.steps) {
    for_each_tile(step, [&](const Place& tile) { ++uses_left[tile.start]; });
  }
  std::vector<int64_t> starts(tile_count_, -1);
  std::map<int64_t, std::vector<int64_t>> vacant;  // Starts, by width.
  for (Step& step : schedule_.steps) {
    for_each_tile(step, [&](const Place& tile) {
      if (starts[tile.start] >= 0) return;
      std::vector<int64_t>& candidates = vacant[tile.stride];
      if (candidates.empty()) {
        candidates.push_back(schedule_.tiles_width);
        schedule_.tiles_width += tile.stride;
      }
      starts[tile.start] = candidates.back();
      candidates.pop_back();
    });
    for_each_tile(step, [&](Place& tile) {
      if (--uses_left[tile.start] == 0) vacant[tile.stride].push_back(starts[tile.start]);
      tile.start = starts[tile.start];
    });
  }
}

void ScheduleBuilder::find_upcoming() {
  std::set<std::tuple<int32_t, int64_t, int64_t>> used;
  std::vector<FirstUse> at_start;
  std::vector<FirstUse>* upcoming = &at_start;
  const auto use = [&](const Place& place, int64_t width) {
    if (place.area == kTiles || place.area == kSums || place.area == kNumbers) return;
    if (!used.emplace(place.area, place.start, place.column).second) return;
    upcoming->push_back({place, width});
    schedule_.used_width += width;
  };
  for (Step& step : schedule_.steps) {
    const bool is_product = step.action == Step::Action::PRODUCT;
    for (size_t i = 0; i < step.operands.size(); ++i) {
      if (step.repeated >> i & 1) continue;
      use(step.operands[i], is_product && i == 0 ? step.depth : step.width);
    }
    use(step.out, step.width);
    if (is_product) upcoming = &step.upcoming;
  }
  if (upcoming == &at_start) return;
  for (const FirstUse& each : at_start) upcoming->push_back({each.place, each.width, true});
}

int64_t lay_out(const RowProgram& program, const std::vector<bool>& chosen,
                const std::vector<int>& group, Area area, std::vector<Matrix>& matrices) {
  std::vector<int> order;
  for (int term = 0; term < std::ssize(chosen); ++term) {
    if (chosen[term]) order.push_back(term);
  }
  std::ranges::stable_sort(order, {}, [&](int term) { return group[term]; });
  int64_t total = 0;
  for (const int term : order) {
    const int64_t width = program.terms[term].width;
    matrices[term] = {{area, width, total}, width};
    total += width;
  }
  return total;
}

}  // namespace oarlock::autograd::rows

#include "cc/kernels/cpu/common/convolution_plan.h"

#include <algorithm>
#include <numeric>

#include "cc/kernels/cpu/common/layouts.h"

namespace oarlock::cpu {
namespace {

// Evenly spaced pixels or taps along one axis, and what each adds to the position in the source.
struct Steps {
  int64_t count;
  int64_t first, step;
  int64_t source, source_step;

  int64_t last_source() const { return source + (count - 1) * source_step; }
};

// One axis of a block.
struct Side {
  Steps pixels, taps;
};

// Calls add(rows, their terms) for each run of `rows` whose terms inside [0, size) are the same.
// Both source steps are positive.
template <class Add>
void split(const Steps& rows, const Steps& terms, int64_t size, Add add) {
  const auto terms_before = [&](int64_t row, int64_t position) {
    const int64_t distance = position - rows.source - row * rows.source_step;
    if (distance <= terms.source) return int64_t{0};
    if (distance > terms.last_source()) return terms.count;
    return divide_up(distance - terms.source, terms.source_step);
  };
  const auto inside = [&](int64_t row) {
    const Interval found{terms_before(row, 0), terms_before(row, size)};
    return found.size() > 0 ? found : Interval{0, 0};
  };
  const auto part = [](const Steps& all, Interval kept) {
    return Steps{kept.size(), all.first + kept.begin * all.step, all.step,
                 all.source + kept.begin * all.source_step, all.source_step};
  };
  for (int64_t begin = 0, end = 0; begin < rows.count; begin = end) {
    const Interval kept = inside(begin);
    while (++end < rows.count && inside(end) == kept) {
    }
    Steps some_rows = part(rows, {begin, end}), some_terms = part(terms, kept);
    // Each row then points at its first term, which is inside the source.
    some_rows.source += std::exchange(some_terms.source, 0);
    if (kept.size() == 0) some_rows.source = some_rows.source_step = 0;
    add(some_rows, some_terms);
  }
}

// An input is reached only by the taps of its phase, which is its remainder by the stride. Taken
// from the last to the first, those read the output's gradient as a convolution of stride 1 would.
template <class Add>
void split_phases(const WindowAxis& axis, Interval range, Add add) {
  const int64_t common = std::gcd(axis.stride, axis.dilation);
  const int64_t tap_step = axis.stride / common;
  for (int64_t first = 0; first < std::min(axis.stride, range.size()); ++first) {
    const auto distance = [&](int64_t tap) {
      return range.begin + first + axis.pad_before - tap * axis.dilation;
    };
    int64_t last = axis.kernel - 1;
    while (last >= 0 && distance(last) % axis.stride != 0) --last;
    split({divide_up(range.size() - first, axis.stride), first, axis.stride, 0, 1},
          {last < 0 ? 0 : last / tap_step + 1, last, -tap_step, distance(last) / axis.stride,
           axis.dilation / common},
          axis.output, add);
  }
}

std::vector<Side> sides_of(const WindowAxis& axis, Pass pass, Interval range) {
  std::vector<Side> sides;
  const auto add = [&](const Steps& rows, const Steps& terms) {
    if (pass != Pass::kWeightGrad) {
      sides.push_back({rows, terms});
    } else if (terms.count > 0) {
      sides.push_back({terms, rows});
    }
  };
  const Steps pixels{range.size(), 0, 1, axis.start(range.begin), axis.stride};
  const Steps taps{axis.kernel, 0, 1, 0, axis.dilation};
  if (pass == Pass::kOutput) split(pixels, taps, axis.input, add);
  if (pass == Pass::kWeightGrad) split(taps, pixels, axis.input, add);
  if (pass == Pass::kInputGrad) split_phases(axis, range, add);
  return sides;
}

// The part of the source that is read. The sides then count from its start.
Interval crop_to_reach(std::vector<Side>& sides) {
  Interval reach{INT64_MAX, 0};
  for (const auto& [pixels, taps] : sides) {
    if (taps.count == 0) continue;
    reach.begin = std::min(reach.begin, pixels.source + taps.source);
    reach.end = std::max(reach.end, pixels.last_source() + taps.last_source() + 1);
  }
  if (reach.end == 0) return {0, 0};
  for (auto& [pixels, taps] : sides) {
    // Whichever is the rows of the product holds the position, and the other counts from 0.
    if (taps.count > 0) (pixels.source > 0 ? pixels : taps).source -= reach.begin;
  }
  return reach;
}

// How far apart the places of planes, which are images or channels, of rows and of columns are.
struct Spacing {
  Place plane, row, column;
};

void append(std::vector<Place>& places, int64_t planes, const Steps& rows, const Steps& columns,
            const Spacing& by) {
  const int64_t area = rows.count * columns.count;
  places.resize(places.size() + planes * area);
  Place* const first = places.data() + places.size() - planes * area;
  Place* next = first;
  const Place step{columns.source_step * by.column.source, columns.step * by.column.panel};
  for (int64_t y = 0; y < rows.count; ++y) {
    Place place{
        (rows.source + y * rows.source_step) * by.row.source + columns.source * by.column.source,
        (rows.first + y * rows.step) * by.row.panel + columns.first * by.column.panel};
    for (int64_t x = 0; x < columns.count; ++x) {
      *next++ = place;
      place = {place.source + step.source, place.panel + step.panel};
    }
  }
  for (int64_t plane = 1; plane < planes; ++plane) {
    const Place shift{plane * by.plane.source, plane * by.plane.panel};
    for (int64_t i = 0; i < area; ++i) {
      *next++ = {first[i].source + shift.source, first[i].panel + shift.panel};
    }
  }
}

}  // namespace

void ConvolutionPlan::build(const Convolution& conv, Pass pass, const Patch& patch,
                            int64_t channels, int64_t panel, bool gathers) {
  std::vector<Side> downs = sides_of(conv.windows.rows, pass, patch.rows);
  std::vector<Side> acrosses = sides_of(conv.windows.columns, pass, patch.columns);
  Images source = conv.source_of(pass);
  const int64_t element = conv.depthwise ? panel : 1;
  if (conv.depthwise || gathers) {
    reach_ = {patch.images, crop_to_reach(downs), crop_to_reach(acrosses)};
    source = {patch.images.size(), 1, reach_.rows.size(), reach_.columns.size()};
    // An odd number of cache lines apart, the channels fall in different sets of the cache.
    gathered_stride_ = (divide_up(reach_.pixels(), panel) | 1) * panel;
  }
  const Spacing of_pixels{{source.plane(1, 0) * element, patch.area() * panel},
                          {source.width * element, patch.columns.size() * panel},
                          {element, panel}};
  const Spacing of_taps{{gathers ? gathered_stride_ : source.area() * element, conv.taps * panel},
                        {source.width * element, conv.windows.columns.kernel * panel},
                        {element, panel}};
  pass_ = pass;
  places_.clear();
  blocks_.clear();
  for (const Side& down : downs) {
    for (const Side& across : acrosses) {
      const auto begin = static_cast<int64_t>(places_.size());
      append(places_, patch.images.size(), down.pixels, across.pixels, of_pixels);
      blocks_.push_back(
          {{begin, static_cast<int64_t>(places_.size())}, down.taps.count * across.taps.count});
      append(places_, channels, down.taps, across.taps, of_taps);
    }
  }
}

}  // namespace oarlock::cpu

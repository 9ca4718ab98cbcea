// What the schedules of a row program and of its gradient are both written with.
#pragma once

#include <span>
#include <vector>

#include "cc/autograd/rows/schedule.h"

namespace oarlock::autograd::rows {

// A place with the width of what is there.
struct Matrix {
  Matrix columns(int64_t first, int64_t count) const { return {place.from_column(first), count}; }

  Place place;
  int64_t width = 0;
};

class ScheduleBuilder {
 public:
  explicit ScheduleBuilder(DType dtype) { schedule_.dtype = dtype; }

  // Its memory is shared with the tiles that are not in use at the same time.
  Matrix tile(int64_t width);
  Matrix number(const Scalar& value);
  Matrix sum_for(int32_t gradient_area, int64_t width);

  void map(ElementLoop loop, std::span<const Matrix> operands, const Matrix& out);
  void copy(const Matrix& from, const Matrix& to);
  void add(const Matrix& term, const Matrix& total);
  // `addend` may be null, or `out` itself.
  void multiply(const Matrix& rows, Factor factor, const Matrix* addend, const Matrix& out);
  void add_rows(const Matrix& rows, const Matrix& total);
  Matrix sum_of_columns(const Matrix& matrix);

  Schedule finish();

 private:
  void place_tiles();
  void find_upcoming();

  Schedule schedule_;
  int64_t tile_count_ = 0;  // Until `finish`, a tile's `start` is its number.
  std::vector<Scalar> numbers_;
};

// Lays out the terms that are `chosen` one after another in `area`, and returns their total width.
// Those with the same `group` become neighbours, so that products over all of them can be one.
int64_t lay_out(const RowProgram& program, const std::vector<bool>& chosen,
                const std::vector<int>& group, Area area, std::vector<Matrix>& matrices);

}  // namespace oarlock::autograd::rows

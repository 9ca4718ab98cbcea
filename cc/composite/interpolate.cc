// Resizing, one axis at a time. Positions and weights are worked out in float64 on the CPU.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "cc/composite/data_format.h"

namespace oarlock::composite {
namespace {

enum class Filter : uint8_t { kNearest, kArea, kLinear, kCubic };

// What keeps its place.
enum class Anchor : uint8_t { kOuterEdges, kOuterCentres, kFirstCentre };

struct Method {
  Filter filter;
  Anchor anchor;
  bool antialias;
};

Filter parse_filter(std::string mode, size_t spatial_axes) {
  for (char& letter : mode) letter = std::tolower(static_cast<unsigned char>(letter));
  if (mode == "nearest") return Filter::kNearest;
  if (mode == "area") return Filter::kArea;
  if (mode == "bicubic" && spatial_axes == 2) return Filter::kCubic;
  const char* linear = spatial_axes == 1 ? "linear" : spatial_axes == 2 ? "bilinear" : "trilinear";
  OARLOCK_CHECK(mode == linear, ValueError, "for ", spatial_axes + 2,
                " axes, mode must be nearest, area", spatial_axes == 2 ? ", bicubic" : "", " or ",
                linear, ", got '", mode, "'");
  return Filter::kLinear;
}

Method method_of(Filter filter, bool align_corners, int align_mode, bool antialias) {
  OARLOCK_CHECK(align_mode == 0 || align_mode == 1, ValueError, "align_mode must be 0 or 1, got ",
                align_mode);
  OARLOCK_CHECK(
      filter == Filter::kLinear || filter == Filter::kCubic || (!align_corners && !antialias),
      ValueError, "align_corners and antialias need a linear or cubic mode");
  if (align_corners) return {filter, Anchor::kOuterCentres, antialias};
  OARLOCK_CHECK(align_mode == 0 || (filter != Filter::kCubic && !antialias), ValueError,
                "align_mode 1 does not go with bicubic or antialias");
  return {filter, align_mode == 1 ? Anchor::kFirstCentre : Anchor::kOuterEdges, antialias};
}

bool has_channels_last(std::string format, size_t rank) {
  if (format.empty()) return false;
  for (char& letter : format) letter = std::toupper(static_cast<unsigned char>(letter));
  const std::string spatial = std::string("DHW").substr(5 - rank);
  const std::string first = "NC" + spatial, last = "N" + spatial + "C";
  OARLOCK_CHECK(format == first || format == last, ValueError, "data_format must be ", first,
                " or ", last, ", got '", format, "'");
  return format == last;
}

// Elements of the input for each of the output. It stays a fraction so that a position that is
// whole comes out whole.
struct Ratio {
  double inputs;
  double outputs;

  Tensor times(const Tensor& x) const { return x * inputs / number(outputs, x); }
};

Tensor counting(int64_t count) { return arange(0, count, 1, DType::FLOAT64, CPUPlace()); }

Tensor nearest_inside(const Tensor& x, int64_t axis, const Tensor& positions) {
  return copy_to(clip(cast(positions, DType::INT64), 0, x.size(axis) - 1), x.device());
}

// Keys' cubic, whose slope at the distance 1 is `slope`.
Tensor cubic(const Tensor& distance, double slope) {
  const Tensor d = clip(distance, 0, 2);
  const Tensor inner = (d * (slope + 2) + -(slope + 3)) * square(d) + 1;
  const Tensor outer = (((d + -5) * d + 8) * d + -4) * slope;
  return where(d < 1, inner, outer);
}

Tensor filtered(const Tensor& x, int64_t axis, int64_t size, Ratio ratio, const Method& method) {
  if (method.anchor == Anchor::kOuterCentres) {
    ratio = size > 1 ? Ratio{x.size(axis) - 1.0, size - 1.0} : Ratio{0, 1};
  }
  const double shift = method.antialias || method.anchor == Anchor::kOuterEdges ? 0.5 : 0;
  const Tensor centres = ratio.times(counting(size) + shift) + -shift;
  const double stretch = method.antialias ? std::max(ratio.inputs / ratio.outputs, 1.0) : 1;
  const double reach = (method.filter == Filter::kCubic ? 2 : 1) * stretch;
  const auto taps = static_cast<int64_t>(std::ceil(2 * reach));

  const Tensor positions = unsqueeze(counting(taps), {1}) + (floor(centres + -reach) + 1);
  const Tensor distance = abs(positions - centres) * (1 / stretch);
  Tensor weights = method.filter == Filter::kCubic
                       ? cubic(distance, method.antialias ? -0.5 : -0.75)
                       : relu(1 - distance);
  if (method.antialias) {  // Taps outside the input are left out, where others repeat its edge.
    weights = only_where((positions > -1) & (positions < x.size(axis)), weights);
    weights = weights / sum(weights, {0});
  }
  return oarlock::blend(x, nearest_inside(x, axis, positions),
                        copy_to(with_dtype(weights, x.dtype()), x.device()), axis);
}

Tensor averaged(const Tensor& x, int64_t axis, int64_t size) {
  Shape shape = x.shape();
  const int64_t outer = numel_of(Shape(shape.begin(), shape.begin() + axis));
  const int64_t inner = numel_of(Shape(shape.begin() + axis + 1, shape.end()));
  const Tensor planes = reshape(x, {outer, 1, std::exchange(shape[axis], size), inner});
  return reshape(adaptive_avg_pool2d(planes, {size, inner}), shape);
}

Tensor resized(const Tensor& x, int64_t axis, int64_t size, Ratio ratio, const Method& method) {
  if (!is_known(size) || !is_known(x.size(axis))) {  // A trace needs only the shape.
    return index_select(x, full({size}, 0, DType::INT64, x.device()), axis);
  }
  if (size == x.size(axis)) return x;
  if (method.filter == Filter::kNearest) {
    return index_select(x, nearest_inside(x, axis, ratio.times(counting(size))), axis);
  }
  if (method.filter == Filter::kArea) return averaged(x, axis, size);
  return filtered(x, axis, size, ratio, method);
}

int64_t scaled_size(int64_t size, const Scalar& factor) {
  OARLOCK_CHECK(value_or(factor, 1) > 0, ValueError, "scale_factor must be positive, got ", factor);
  if (!is_known(size) || !factor.known()) return kUnknownDim;
  return Scalar(size * factor.to<double>()).to<int64_t>();
}

}  // namespace

Tensor interpolate(const Tensor& x, const IntArray& size, const std::vector<Scalar>& scale_factor,
                   const std::string& mode, bool align_corners, int align_mode,
                   const std::string& data_format, bool recompute_scale_factor, bool antialias) {
  OARLOCK_CHECK(x.rank() >= 3 && x.rank() <= 5, ValueError,
                "x must have 3 to 5 axes, got the shape ", x.shape());
  const size_t spatial = x.rank() - 2;
  const Method method =
      method_of(parse_filter(mode, spatial), align_corners, align_mode, antialias);
  const bool only_picks = method.filter == Filter::kNearest;
  OARLOCK_CHECK(only_picks || is_floating(x.dtype()), TypeError, "the mode '", mode,
                "' needs floats, got ", x.dtype());
  OARLOCK_CHECK(size.empty() != scale_factor.empty(), ValueError,
                "give either size or scale_factor");
  OARLOCK_CHECK(size.empty() || !recompute_scale_factor, ValueError,
                "recompute_scale_factor needs scale_factor");
  const size_t given = size.size() + scale_factor.size();
  OARLOCK_CHECK(given == 1 || given == spatial, ValueError, "expected one size or factor, or ",
                spatial, ", got ", given);

  const bool last = has_channels_last(data_format, x.rank());
  Tensor out = only_picks ? x : widened(x, x.dtype());
  // The innermost axis is the slowest to pick along, so it goes before the others grow.
  for (size_t i = spatial; i-- > 0;) {
    const int64_t axis = i + (last ? 1 : 2);
    const int64_t from = x.size(axis);
    const size_t entry = given == 1 ? 0 : i;
    const int64_t to = size.empty() ? scaled_size(from, scale_factor[entry]) : size[entry];
    OARLOCK_CHECK(from != 0 && (!is_known(to) || to > 0), ValueError,
                  "sizes must be positive, got ", from, " to resize to ", to);
    const Ratio ratio = size.empty() && !recompute_scale_factor
                            ? Ratio{1, value_or(scale_factor[entry], 1)}
                            : Ratio{static_cast<double>(from), static_cast<double>(to)};
    out = resized(out, axis, to, ratio, method);
  }
  return with_dtype(out, x.dtype());
}

Tensor upsample(const Tensor& x, const IntArray& size, const std::vector<Scalar>& scale_factor,
                const std::string& mode, bool align_corners, int align_mode,
                const std::string& data_format) {
  return composite::interpolate(x, size, scale_factor, mode, align_corners, align_mode, data_format,
                                false, false);
}

}  // namespace oarlock::composite

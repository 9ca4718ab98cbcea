#include <cstdint>

#include "cc/kernels/cpu/channels_last/finishing.h"

namespace oarlock::cpu::channels_last::winograd {
namespace {

constexpr double kNear2 = kNear * kNear;
constexpr double kFar2 = kFar * kFar;

Floats add_scaled(Floats sum, double factor, Floats x) {
  return fma(constant<Floats>(factor), x, sum);
}

// Along one axis. The points are in the order 0, near, -near, far, -far, infinity.
void to_points(const auto& get, const auto& put) {
  const Floats d[] = {get(0), get(1), get(2), get(3), get(4), get(5)};
  put(0, add_scaled(add_scaled(d[4], -kNear2 - kFar2, d[2]), kNear2 * kFar2, d[0]));
  const Floats near_even = add_scaled(d[4], -kFar2, d[2]),
               near_odd = add_scaled(d[3], -kFar2, d[1]);
  put(1, add_scaled(near_even, kNear, near_odd));
  put(2, add_scaled(near_even, -kNear, near_odd));
  const Floats far_even = add_scaled(d[4], -kNear2, d[2]),
               far_odd = add_scaled(d[3], -kNear2, d[1]);
  put(3, add_scaled(far_even, kFar, far_odd));
  put(4, add_scaled(far_even, -kFar, far_odd));
  put(5, add_scaled(add_scaled(d[5], -kNear2 - kFar2, d[3]), kNear2 * kFar2, d[1]));
}

void from_points(const auto& get, const auto& put) {
  const Floats m[] = {get(0), get(1), get(2), get(3), get(4), get(5)};
  const Floats near_even = m[1] + m[2], near_odd = m[1] - m[2];
  const Floats far_even = m[3] + m[4], far_odd = m[3] - m[4];
  put(0, m[0] + near_even + far_even);
  put(1, add_scaled(constant<Floats>(kNear) * near_odd, kFar, far_odd));
  put(2, add_scaled(constant<Floats>(kNear2) * near_even, kFar2, far_even));
  put(3, add_scaled(add_scaled(m[5], kNear2 * kNear, near_odd), kFar2 * kFar, far_odd));
}

}  // namespace

template <Isa isa, class T>
[[gnu::flatten]] void transform_input(const Images& in, Corner corner, const float* zeros,
                                      Spectrum spectrum) {
  const float* pixels[kSide][kSide];
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const int64_t row = corner.row + y, column = corner.column + x;
      const bool inside = row >= 0 && row < in.height && column >= 0 && column < in.width;
      pixels[y][x] = inside ? in.data + in.offset(corner.image, row, column) : zeros;
    }
  }
  for_vectors<float>(in.channels, [&](auto at) {
    Floats half[kSide][kSide];
    for (int y = 0; y < kSide; ++y) {
      to_points([&](int x) { return at.load(pixels[y][x]); },
                [&](int x, Floats value) { half[y][x] = value; });
    }
    for (int x = 0; x < kSide; ++x) {
      float* column = spectrum.data + x * spectrum.stride + at.offset;
      to_points([&](int y) { return half[y][x]; },
                [&](int y, Floats value) {
                  value.store_unaligned(column + y * kSide * spectrum.stride);
                });
    }
  });
}

template <Isa isa, class T>
[[gnu::flatten]] bool transform_output(Spectrum spectrum, const float* bias, const Finish& finish,
                                       const Images& out, Corner corner) {
  const Finisher finisher(finish, out.data);
  const int64_t channels = out.channels, row_stride = out.width * channels;
  const int64_t rows = out.height - corner.row, columns = out.width - corner.column;
  const int64_t first = out.offset(corner.image, corner.row, corner.column);
  Floats total(0.0f);
  for_vectors<float>(channels, [&](auto at) {
    Floats half[kTile][kSide];
    for (int x = 0; x < kSide; ++x) {
      const float* column = spectrum.data + x * spectrum.stride;
      from_points([&](int y) { return at.load(column + y * kSide * spectrum.stride); },
                  [&](int y, Floats value) { half[y][x] = value; });
    }
    const Floats shift = at.load(bias);
    for (int y = 0; y < kTile && y < rows; ++y) {
      Floats row_total(0.0f);
      from_points([&](int x) { return half[y][x]; },
                  [&](int x, Floats sum) {
                    if (x >= columns) return;
                    row_total += sum;
                    finisher.store(first + y * row_stride + x * channels, at, sum + shift);
                  });
      total += row_total;
    }
  });
  return all(total - total == Floats(0.0f));
}

template void transform_input<kIsa, float>(const Images&, Corner, const float*, Spectrum);
template bool transform_output<kIsa, float>(Spectrum, const float*, const Finish&, const Images&,
                                            Corner);

}  // namespace oarlock::cpu::channels_last::winograd

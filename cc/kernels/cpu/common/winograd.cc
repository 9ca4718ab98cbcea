#include "cc/kernels/cpu/common/winograd.h"

#include <algorithm>
#include <atomic>

namespace oarlock::cpu {
namespace {

constexpr int64_t kWidth = kPanel<float>;

// A patch's transformed tiles, and the weights of so many channels, stay in the second-level cache.
constexpr int64_t kPatchTiles = 48;
constexpr int64_t kLevels = 4 * kWidth;

// The time of a transform of panels, with its copies, in products of a number and a panel.
constexpr double kTransformCost = 250;
// The estimate is rough, and direct sums round less.
constexpr double kLeastGain = 1.2;

bool is_plain_three(const WindowAxis& axis) {
  return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
}

// How many taps, over all the windows, fall on the input.
double taps_inside(const WindowAxis& axis) {
  int64_t count = 0;
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    const int64_t first = axis.start(0) + tap;
    count += std::max<int64_t>(
        std::min(first + axis.output, axis.input) - std::max<int64_t>(first, 0), 0);
  }
  return static_cast<double>(count);
}

Images tiles_of(const Images& images) {
  return {images.batch, images.channels, divide_up(images.height, kWinogradTile),
          divide_up(images.width, kWinogradTile)};
}

// The pixels under `tiles`, which start `before` early and overlap by `overlap`.
Interval pixels_under(Interval tiles, int64_t before = 0, int64_t overlap = 0) {
  return {tiles.begin * kWinogradTile - before, tiles.end * kWinogradTile - before + overlap};
}

Interval clipped(Interval range, int64_t size) {
  return {std::clamp<int64_t>(range.begin, 0, size), std::clamp<int64_t>(range.end, 0, size)};
}

// The squares of one row of tiles, in panels whose rows have `length`.
template <class T>
Squares<T> row_of_tiles(T* panels, int64_t length, int64_t row) {
  return {panels + row * kWinogradTile * length * kWidth, length * kWidth, kWidth,
          kWinogradTile * kWidth};
}

class WinogradWorker {
 public:
  WinogradWorker(const Correlation<float>& job, std::atomic<bool>& finite)
      : job_(job), finite_(finite), levels_(std::min(job.depth(), kLevels)) {
    weights_.reserve(levels_);
  }

  void start(const Patch& tiles, int64_t group) {
    const auto before = [&](const WindowAxis& axis) {
      return job_.transposes() ? axis.kernel - 1 - axis.pad_before : axis.pad_before;
    };
    tiles_ = tiles;
    sums_.reserve(tiles.pixels());
    inputs_.fill(Winograd::kInput, job_.source, job_.conv.source_of(job_.pass), tiles,
                 {group * job_.depth(), (group + 1) * job_.depth()}, before(job_.conv.windows.rows),
                 before(job_.conv.windows.columns));
  }

  bool takes_pairs() const { return false; }

  void compute(Interval lanes) {
    for (int64_t level = 0; level < job_.depth(); level += levels_) {
      const Interval levels{level, std::min(level + levels_, job_.depth())};
      transform_weights(lanes, levels);
      multiply(lanes, levels);
    }
    store(lanes);
  }

 private:
  void transform_weights(Interval lanes, Interval levels) {
    float* packed = packed_.reserve(levels_ * job_.conv.taps);
    job_.pack_weights(lanes, levels, packed);
    Squares<const float> filters = filter_squares<const float>(packed);
    if (job_.transposes()) {
      filters = {packed + (job_.conv.taps - 1) * kWidth, -filters.row_stride,
                 -filters.column_stride, filters.square_stride};
    }
    OARLOCK_SIMD(winograd_transform, Winograd::kWeight)
    (filters, weights_.squares<float>(), levels.size(), lanes.size());
  }

  void multiply(Interval lanes, Interval levels) {
    static constexpr float kZeros[kWidth] = {};
    const int64_t first = inputs_.channel_places()[levels.begin].source;
    Fetches fetches = job_.weights_after(lanes, levels, kWinogradPoints * tiles_.pixels());
    for (int64_t point = 0; point < kWinogradPoints; ++point) {
      OARLOCK_SIMD(multiply_panels, float)
      ({.source = inputs_.point(point) + first,
        .factors = weights_.point(point),
        .sums = sums_.point(point),
        .start = levels.begin == 0 ? kZeros : nullptr,
        .lanes = lanes.size(),
        .fetches = &fetches,
        .rows = inputs_.tile_places().data(),
        .row_count = tiles_.pixels(),
        .terms = inputs_.channel_places().data(),
        .term_count = levels.size()});
    }
  }

  void store(Interval lanes) {
    const Images& images = job_.results();
    const Interval rows = pixels_under(tiles_.rows), columns = pixels_under(tiles_.columns);
    const int64_t area = rows.size() * columns.size();
    float* pixels = pixels_.reserve(area);
    float bias[kWidth];
    job_.pack_bias(lanes, bias);
    int64_t tile = 0;
    for (int64_t image = tiles_.images.begin; image < tiles_.images.end; ++image) {
      for (int64_t row = 0; row < tiles_.rows.size(); ++row, tile += tiles_.columns.size()) {
        if (!OARLOCK_SIMD(winograd_transform, Winograd::kOutput)(
                sums_.squares<const float>(tile), row_of_tiles(pixels, columns.size(), row),
                tiles_.columns.size(), lanes.size())) {
          finite_ = false;
        }
      }
      for (int64_t pixel = 0; job_.bias != nullptr && pixel < area; ++pixel) {
        for (int64_t lane = 0; lane < kWidth; ++lane) pixels[pixel * kWidth + lane] += bias[lane];
      }
      from_panels(
          pixels, images,
          {{image, image + 1}, clipped(rows, images.height), clipped(columns, images.width)}, lanes,
          job_.result, columns.size());
    }
  }

  const Correlation<float>& job_;
  std::atomic<bool>& finite_;
  const int64_t levels_;
  Patch tiles_{};
  WinogradTiles inputs_;
  WinogradPoints weights_, sums_;
  PanelBuffer<float> packed_, pixels_;
};

}  // namespace

bool suits_winograd(const Convolution& conv) {
  const auto& [rows, columns] = conv.windows;
  if (!is_plain_three(rows) || !is_plain_three(columns)) return false;
  if (std::min(conv.channels, conv.filters) < kWidth) return false;
  // Both times are for one channel and one panel of filters.
  const double direct = conv.input.batch * taps_inside(rows) * taps_inside(columns);
  const double per_tile =
      kWinogradPoints + kTransformCost / conv.channels + kTransformCost / conv.filters;
  return direct > kLeastGain * (conv.input.batch * tiles_of(conv.output).area() * per_tile +
                                patches_of_tiles(conv.output).count() * kTransformCost);
}

Patches patches_of_tiles(const Images& results) { return Patches(tiles_of(results), kPatchTiles); }

bool correlate_by_winograd(const Correlation<float>& job) {
  const Patches patches = patches_of_tiles(job.results());
  // Each piece of work transforms its patch again, so one is split only to occupy the threads.
  const int64_t panels = divide_up(job.breadth(), kWidth);
  const int64_t pieces = divide_up(num_threads(), patches.count() * job.conv.groups);
  std::atomic<bool> finite = true;
  job.share<WinogradWorker>(patches, divide_up(panels, pieces), finite);
  return finite;
}

void WinogradPoints::reserve(int64_t count) {
  // An odd number of cache lines apart, the points fall in different sets of the cache.
  stride_ = (count | 1) * kWidth;
  buffer_.reserve(kWinogradPoints * (count | 1));
}

void WinogradTiles::fill(Winograd transform, const float* data, const Images& images,
                         const Patch& tiles, Interval channels, int64_t top, int64_t left) {
  const bool overlaps = transform == Winograd::kInput;
  const auto apply = overlaps ? OARLOCK_SIMD(winograd_transform, Winograd::kInput)
                              : OARLOCK_SIMD(winograd_transform, Winograd::kOutputGrad);
  const int64_t overlap = overlaps ? kWinogradSide - kWinogradTile : 0;
  const Interval rows = pixels_under(tiles.rows, top, overlap);
  const Interval columns = pixels_under(tiles.columns, left, overlap);
  Patch inside{{}, clipped(rows, images.height), clipped(columns, images.width)};
  float* pixels = pixels_.zeros(rows.size() * columns.size());
  const int64_t corner = inside.area() == 0 ? 0
                                            : (inside.rows.begin - rows.begin) * columns.size() +
                                                  inside.columns.begin - columns.begin;
  const int64_t panels = divide_up(channels.size(), kWidth);
  reserve(panels * tiles.pixels());
  for (int64_t image = 0; image < tiles.images.size(); ++image) {
    inside.images = tiles.images.piece(image, 1);
    for (int64_t panel = 0; panel < panels; ++panel) {
      const Interval lanes = channels.piece(panel, kWidth);
      to_panels(data, images, inside, lanes, pixels + corner * kWidth, columns.size());
      for (int64_t row = 0; row < tiles.rows.size(); ++row) {
        const int64_t tile = image * tiles.area() + row * tiles.columns.size();
        apply(row_of_tiles<const float>(pixels, columns.size(), row),
              squares<float>(panel * tiles.pixels() + tile), tiles.columns.size(), lanes.size());
      }
    }
  }

  tile_places_.resize(tiles.pixels());
  for (int64_t i = 0; i < tiles.pixels(); ++i) tile_places_[i] = {i * kWidth, i * kWidth};
  channel_places_.resize(channels.size());
  for (int64_t i = 0; i < channels.size(); ++i) {
    channel_places_[i] = {i / kWidth * tiles.pixels() * kWidth + i % kWidth, i * kWidth};
  }
}

}  // namespace oarlock::cpu

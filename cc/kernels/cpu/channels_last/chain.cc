#include "cc/kernels/cpu/channels_last/chain.h"

#include <algorithm>
#include <vector>

#include "cc/core/parallel.h"
#include "cc/kernels/cpu/channels_last/direct.h"
#include "cc/kernels/cpu/channels_last/shares.h"

namespace oarlock::cpu::channels_last {
namespace {

// About how many results of the depthwise layer are made at a time.
constexpr int64_t kBandPixels = 256;
// Threads that divide the rows both expand those at their border, so each needs this many.
constexpr int64_t kFewestRowsPerThread = 12;
// Layers that ask for the same size get the same memory, which is still in the cache.
constexpr int64_t kLeastScratch = 1 << 18;

// Whether every window has three adjacent pixels, of which at most one is padding.
bool is_three_wide(const WindowAxis& axis) {
  return axis.kernel == 3 && axis.dilation == 1 && axis.stride <= 2 && axis.input >= 2 &&
         axis.pad_before <= 1 && axis.pad_after <= 1;
}

// Some rows of one image.
struct Band {
  int64_t image = -1, begin = 0, end = 0;

  int64_t rows() const { return end - begin; }
};

// Makes the depthwise layer's results a band and a panel of channels at a time. That panel of the
// expanded rows goes to a slab, which keeps those that the band below also reads.
class ChainRunner {
 public:
  ChainRunner(const Images& in, const Chain& chain)
      : chain_(chain),
        expansion_(in, chain.expansion.filters, chain.expansion.windows),
        middle_{nullptr, in.count, rows_.output, columns_.output,
                chain.depthwise.filters.weights.size(1)} {}

  void run(const Images& out) const {
    const int64_t threads = num_threads();
    if (threads == 1 || middle_.count * middle_.height >= threads * kFewestRowsPerThread) {
      return share_rows(out);
    }
    if (!chain_.projection) return share_panels(out);
    const Tensor memory = Tensor::empty({middle_.size()}, DType::FLOAT32);
    Images middle = middle_;
    middle.data = memory.data<float>();
    share_panels(middle);
    const auto& [filters, windows, finish] = *chain_.projection;
    DirectConvolution(middle, filters, windows).run(finish, out);
  }

 private:
  // What one thread keeps from band to band.
  struct alignas(64) Seat {
    float* scratch;
    std::vector<int64_t> window_starts;
    Band held;  // The expanded rows that its slabs start with.
  };

  // How a band's expanded rows come to be in a slab.
  struct Refill {
    Band read, kept_after;
    int64_t rows_held;
    PanelProduct product;  // Gives the rest.
  };

  void share_rows(const Images& out) const {
    const int64_t row_size = middle_.width * middle_.channels, slabs = panels_ * slab_size_;
    const int64_t products = middle_.width * panels_ * expansion_.panel_size();
    Shares shares(middle_.count * middle_.height, kProductsPerTask / products);
    share(shares, band_rows_, slabs + band_rows_ * row_size,
          [&](Seat& seat, int64_t line, int64_t end) {
            while (line < end) {
              const int64_t row = line % middle_.height;
              const Band band{line / middle_.height, row,
                              std::min(row + std::min(band_rows_, end - line), middle_.height)};
              float* results =
                  chain_.projection ? seat.scratch + slabs : out.data + line * row_size;
              const Refill refill = plan(band, seat);
              for (int64_t panel = 0; panel < panels_; ++panel) {
                convolve_panel(band, refill, panel, seat.scratch + panel * slab_size_, results);
              }
              if (chain_.projection) project(results, band, out);
              line += band.rows();
            }
          });
  }

  void share_panels(const Images& middle) const {
    const int64_t products = middle_.pixels() * expansion_.panel_size();
    Shares shares(panels_, kProductsPerTask / products);
    share(shares, 1, slab_size_, [&](Seat& seat, int64_t panel, int64_t end) {
      for (; panel < end; ++panel) {
        seat.held = {};
        for (int64_t image = 0; image < middle.count; ++image) {
          for (int64_t row = 0; row < middle.height; row += band_rows_) {
            const Band band{image, row, std::min(row + band_rows_, middle.height)};
            convolve_panel(band, plan(band, seat), panel, seat.scratch,
                           middle.data + middle.offset(image, row, 0));
          }
        }
      }
    });
  }

  void share(Shares& shares, int64_t most, int64_t scratch_size, const auto& work) const {
    const int64_t stride = std::max(count_panels(scratch_size) * kPanelWidth, kLeastScratch);
    const Tensor scratch = Tensor::empty({shares.seats(), stride}, DType::FLOAT32);
    std::vector<Seat> seats(shares.seats());
    shares.run(most, [&](int64_t seat, int64_t begin, int64_t end) {
      seats[seat].scratch = scratch.data<float>() + seat * stride;
      work(seats[seat], begin, end);
    });
  }

  int64_t rows_read_by(int64_t results) const {
    return (results - 1) * rows_.stride + (rows_.kernel - 1) * rows_.dilation + 1;
  }

  Refill plan(const Band& band, Seat& seat) const {
    const auto inside = [&](int64_t row) { return std::clamp<int64_t>(row, 0, rows_.input); };
    const int64_t top = rows_.start(band.begin);
    const Band read{band.image, inside(top), inside(top + rows_read_by(band.rows()))};
    const bool goes_on = seat.held.image == read.image && seat.held.begin == read.begin;
    const int64_t rows_held = goes_on ? std::min(seat.held.rows(), read.rows()) : 0;
    seat.held = {band.image, std::min(inside(rows_.start(band.end)), read.end), read.end};

    const int64_t first = (read.image * rows_.input + read.begin + rows_held) * columns_.input;
    const int64_t count = (read.rows() - rows_held) * columns_.input;
    if (!is_pointwise(chain_.expansion.windows)) seat.window_starts.resize(count);
    return {read, seat.held, rows_held,
            expansion_.find_windows(first, count, seat.window_starts.data())};
  }

  // `results` is the place of the band's first pixel.
  void convolve_panel(const Band& band, const Refill& refill, int64_t panel, float* slab,
                      float* results) const {
    const int64_t first = panel * kPanelWidth;
    const int64_t channels = std::min(kPanelWidth, middle_.channels - first);
    const Images expanded{slab, 1, refill.read.rows(), columns_.input, kPanelWidth};
    if (PanelProduct product = refill.product; product.rows > 0) {
      expansion_.aim_at(panel, product);
      product.columns = channels;
      product.c = slab + expanded.offset(0, refill.rows_held, 0);
      product.c_row_stride = kPanelWidth;
      product.finish = chain_.expansion.finish;
      multiply_(product);
    }

    const auto& [filters, windows, finish] = chain_.depthwise;
    Depthwise depthwise{.in = expanded,
                        .out = {results + first, 1, band.rows(), middle_.width, middle_.channels},
                        .channels = channels,
                        .windows = windows,
                        .weights = filters.weights.data<float>() + first,
                        .bias = filters.bias.data<float>() + first,
                        .finish = finish.from(middle_.offset(band.image, band.begin, 0) + first)};
    depthwise.windows.rows.input = expanded.height;
    depthwise.windows.rows.pad_before = refill.read.begin - rows_.start(band.begin);
    convolve_rows_(depthwise, 0, band.rows());

    const int64_t spent = refill.kept_after.begin - refill.read.begin;
    if (spent > 0 && band.end < middle_.height) {
      std::copy(slab + expanded.offset(0, spent, 0), slab + expanded.size(), slab);
    }
  }

  void project(const float* results, const Band& band, const Images& out) const {
    const auto& [filters, windows, finish] = *chain_.projection;
    const int64_t offset = out.offset(band.image, band.begin, 0);
    multiply_({.rows = band.rows() * out.width,
               .columns = out.channels,
               .a = results,
               .a_row_stride = middle_.channels,
               .run_length = middle_.channels,
               .panels = filters.weights.data<float>(),
               .bias = filters.bias.data<float>(),
               .c = out.data + offset,
               .c_row_stride = out.channels,
               .finish = finish.from(offset)});
  }

  const Chain& chain_;
  const WindowAxis &rows_ = chain_.depthwise.windows.rows,
                   &columns_ = chain_.depthwise.windows.columns;
  const DirectConvolution expansion_;
  const Images middle_;  // The shape of the depthwise layer's results.
  const int64_t panels_ = count_panels(middle_.channels);
  const int64_t band_rows_ =
      std::min(count_parts(kBandPixels, rows_.stride* columns_.input), middle_.height);
  const int64_t slab_size_ =
      std::min(rows_read_by(band_rows_), rows_.input) * columns_.input * kPanelWidth;
  void (*const multiply_)(const PanelProduct&) = OARLOCK_SIMD(multiply_panels, float);
  void (*const convolve_rows_)(const Depthwise&, int64_t,
                               int64_t) = is_three_wide(rows_) && is_three_wide(columns_) &&
                                                  !chain_.depthwise.finish.residual
                                              ? OARLOCK_SIMD(convolve_depthwise_panel, float)
                                              : OARLOCK_SIMD(convolve_depthwise_rows, float);
};

}  // namespace

bool chain_pays(const Windows& depthwise) {
  // A product takes one image at a time, and the rows that a dilation spans would all be moved.
  constexpr int64_t kFewestPixels = 4 * kTileRows;
  return depthwise.rows.input * depthwise.columns.input >= kFewestPixels &&
         depthwise.rows.dilation == 1;
}

void convolve(const Images& in, const Chain& chain, const Images& out) {
  ChainRunner(in, chain).run(out);
}

}  // namespace oarlock::cpu::channels_last

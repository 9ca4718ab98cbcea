// The tables of offsets that make a patch of a convolution, or of a gradient, a few panel products.
//
// Each result is a sum of terms, less those that fall on padding. Results that lose the same terms
// form a block, which is one product. So nothing is unfolded or padded, and a 2 x 2 map, where most
// of a window is padding, costs only what falls inside it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "cc/kernels/cpu/common/convolution.h"
#include "cc/kernels/cpu/common/patches.h"

namespace oarlock::cpu {

class ConvolutionPlan {
 public:
  // A panel has `panel` elements. Pixels have panels in the order of the patch, and the taps of
  // `channels` channels in the order of the weights.
  //
  //   pass          patch of   rows     terms    source
  //   kOutput       output     pixels   taps     input
  //   kInputGrad    input      pixels   taps     output's gradient
  //   kWeightGrad   output     taps     pixels   input
  //
  // The source's offsets count from the first of those channels in the patch's first image. If the
  // convolution is depthwise, they are into the panels of reach(). If it `gathers`, they are into
  // a copy of reach() for each channel, and those are gathered_stride() apart.
  void build(const Convolution& conv, Pass pass, const Patch& patch, int64_t channels,
             int64_t panel, bool gathers = false);

  // The part of the source that is read.
  const Patch& reach() const { return reach_; }
  int64_t gathered_stride() const { return gathered_stride_; }

  // Runs `product` on every block, for the first `channels` channels.
  template <class T>
  void run(PanelProduct<T> product, int64_t channels) const {
    const auto multiply = OARLOCK_SIMD(multiply_panels, T);
    for (const Block& block : blocks_) {
      product.rows = places_.data() + block.pixels.begin;
      product.row_count = block.pixels.size();
      product.terms = places_.data() + block.pixels.end;
      product.term_count = block.taps_per_channel * channels;
      if (pass_ == Pass::kWeightGrad) {
        std::swap(product.rows, product.terms);
        std::swap(product.row_count, product.term_count);
      }
      multiply(product);
    }
  }

 private:
  // The places of its taps follow those of its pixels.
  struct Block {
    Interval pixels;
    int64_t taps_per_channel;
  };

  Pass pass_;
  Patch reach_;
  int64_t gathered_stride_ = 0;
  std::vector<Place> places_;
  std::vector<Block> blocks_;
};

}  // namespace oarlock::cpu

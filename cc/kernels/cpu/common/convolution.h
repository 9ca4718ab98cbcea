// What convolution shares with its gradients. Tensors keep their layout: each thread moves a patch
// of results and some weights through panels (see simd/panels.h) that stay in its cache.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/core/parallel.h"
#include "cc/infer_meta/windows.h"
#include "cc/kernels/cpu/common/layouts.h"
#include "cc/kernels/cpu/common/patches.h"

namespace oarlock::cpu {

enum class Pass : uint8_t { kOutput, kInputGrad, kWeightGrad };

// The sizes of a convolution. None is 0.
struct Convolution {
  Convolution(const Shape& x, const Shape& weight, int groups, const Windows& windows);

  const Images& source_of(Pass pass) const { return pass == Pass::kInputGrad ? output : input; }
  // How many of `items` equal shares of one pass are not worth sharing between threads.
  int64_t grain(int64_t items) const;

  Windows windows;
  Images input, output;
  // Each filter reads a channel of its own. That counts as one group, of one channel, whose source
  // is panels.
  bool depthwise;
  int64_t groups;
  int64_t channels, filters;  // In one group.
  int64_t taps;               // Of one filter on one channel.
};

// The pass kOutput or kInputGrad. The two differ only in which axis of the weights is summed over.
// T is float or double.
template <class T>
struct Correlation {
  const Convolution& conv;
  Pass pass;
  const T* source;
  const T* weights;
  const T* bias;  // It may be null.
  T* result;

  const Images& results() const { return pass == Pass::kOutput ? conv.output : conv.input; }
  // How many channels of the source each result reads, and how many of results a group has.
  int64_t depth() const { return transposes() ? conv.filters : conv.channels; }
  int64_t breadth() const { return transposes() ? conv.channels : conv.filters; }
  bool transposes() const { return pass == Pass::kInputGrad && !conv.depthwise; }

  // Makes a panel for each tap of each of `levels` of the depth. `lanes` are channels of results.
  void pack_weights(Interval lanes, Interval levels, T* panels) const;
  // The weights that are packed after those, for products of `rows` rows to fetch. They are used
  // too few times to be in the cache, and in runs too short for the processor to foresee.
  Fetches weights_after(Interval lanes, Interval levels, int64_t rows) const;
  void pack_bias(Interval lanes, T* panel) const;

  void run() const;

  // Shares the work among threads. Each makes a Worker, calls its start(patch, group) and then its
  // compute(lanes) for panels of that group: two whole ones at a time, if it takes_pairs(). A
  // thread has at least `least_panels` in a row.
  template <class Worker, class... Arguments>
  void share(const Patches& patches, int64_t least_panels, Arguments&... arguments) const {
    const int64_t panels = divide_up(breadth(), kPanel<T>);
    const int64_t items = patches.count() * conv.groups * panels;
    parallel_for(items, std::max(conv.grain(items), least_panels), [&](int64_t begin, int64_t end) {
      Worker worker(*this, arguments...);
      for (int64_t item = begin; item < end;) {
        const int64_t group = item / panels % conv.groups;
        if (item == begin || item % panels == 0) {
          worker.start(patches[item / panels / conv.groups], group);
        }
        const Interval rest{group * breadth() + item % panels * kPanel<T>, (group + 1) * breadth()};
        const bool pairs = worker.takes_pairs() && item + 1 < end && rest.size() >= 2 * kPanel<T>;
        const int64_t count = pairs ? 2 : 1;
        worker.compute(rest.piece(0, count * kPanel<T>));
        item += count;
      }
    });
  }
};

// The pass kOutput or kInputGrad, on tensors of any floating dtype. `bias` may be undefined.
void correlate(Pass pass, const Tensor& source, const Tensor& weight, const Tensor& bias,
               int groups, const Windows& windows, const Tensor& result);

}  // namespace oarlock::cpu

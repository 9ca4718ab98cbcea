// For functions of elements that have no vector form.
#pragma once

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu {

// Sets element i of `out` to function(i, inputs[i]...), on the thread pool. The inputs are
// broadcast and read as `In`, and the results are converted. `out` may be an input.
template <class In, class Function, class... Tensors>
void one_by_one(const Tensor& out, const Function& function, const Tensors&... inputs) {
  using Out = decltype(function(0, (static_cast<void>(inputs), In{})...));
  constexpr int64_t kGrain = 2048;
  const auto run = [&](const Tensors&... dense) {
    parallel_for(out.numel(), kGrain, [&](int64_t begin, int64_t end) {
      const auto through = [&](auto&&... windows) {
        Window<Out> results(out);
        for_each_stretch_of(begin, end, [&](int64_t start, int64_t length) {
          const auto fill = [&](const auto*... values) {
            Out* written = results.write(start, length);
            for (int64_t i = 0; i < length; ++i) written[i] = function(start + i, values[i]...);
          };
          fill(windows.read(start, length)...);
        });
      };
      through(Window<In>(dense)...);
    });
  };
  run(contiguous(inputs.broadcast_to(out.shape()))...);
}

}  // namespace oarlock::cpu

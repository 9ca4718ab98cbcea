#include "cc/kernels/npu/indices.h"

#include "cc/kernels/npu/common.h"

namespace oarlock::npu {

Tensor checked_rows(const Tensor& indices, int64_t rows) {
  const Tensor host = contiguous(to_device(indices, Device::cpu()), DType::INT64);
  for (int64_t i = 0; i < host.numel(); ++i) {
    const int64_t row = host.data<int64_t>()[i];
    OARLOCK_CHECK(row >= 0 && row < rows, IndexError, "id ", row, " is out of range for ", rows,
                  " rows");
  }
  return host;
}

Tensor wide_indices(const Tensor& indices) {
  return to_dtype(indices, compute_dtype(indices.dtype()));
}

int64_t padding_row(const IntArray& padding_idx, int64_t rows) {
  if (padding_idx.empty()) return kNoPaddingRow;
  return padding_idx[0] < 0 ? padding_idx[0] + rows : padding_idx[0];
}

Tensor label_positions(const Tensor& input, const Tensor& label,
                       const CrossEntropyOptions& options) {
  if (!is_computable(input) || input.rank() == 0 || options.has_weight || options.soft_label ||
      !options.use_softmax || options.label_smoothing != 0 ||
      normalize_axis(options.axis, input.rank()) + 1 != static_cast<int64_t>(input.rank())) {
    return {};
  }
  const int64_t classes = input.size(-1);
  const Tensor positions = Tensor::empty({label.numel()}, DType::INT64);
  copy_into(reshaped(positions, label.shape()), label);
  for (int64_t row = 0; row < positions.numel(); ++row) {
    int64_t& position = positions.data<int64_t>()[row];
    if (position < 0 || position >= classes || position == options.ignore_index) return {};
    position += row * classes;
  }
  return to_device(positions, input.device());
}

}  // namespace oarlock::npu

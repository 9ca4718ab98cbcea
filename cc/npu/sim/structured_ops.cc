// Simulated products, reductions, normalisations and embeddings. All arithmetic is in double.

#include <algorithm>
#include <cmath>

#include "cc/npu/sim/operator.h"

namespace npu_sim {
namespace {

Dims joined(Dims front, const Dims& back) {
  for (const int64_t dim : back) front.push_back(dim);
  return front;
}

Dims without_last(const Dims& dims, size_t count) { return Dims(dims.begin(), dims.end() - count); }

int64_t axis_of(const View& view, int64_t axis) {
  const int64_t rank = std::max<int64_t>(view.rank(), 1);
  check(axis >= -rank && axis < rank, "axis out of range");
  return axis < 0 ? axis + rank : axis;
}

// The same elements with `axis` last, so that reading gives one row after another.
View rows_along(View view, int64_t axis) {
  if (view.rank() == 0) return view.broadcast_to({1});
  std::swap(view.dims[axis], view.dims.back());
  std::swap(view.strides[axis], view.strides.back());
  return view;
}

Plan matmul(Handle self, Handle other, Handle out, int8_t math_type) {
  View a = floating(self);
  View b = floating(other);
  check(math_type >= 0 && math_type <= 3, "unknown cubeMathType");
  check(a.rank() >= 1 && a.rank() <= 6 && b.rank() >= 1 && b.rank() <= 6, "rank must be 1 to 6");
  check(a.type == b.type, "operand types differ");
  Dims kept;
  if (a.rank() > 1) kept.push_back(a.dims[a.rank() - 2]);
  if (b.rank() > 1) kept.push_back(b.dims.back());
  if (a.rank() == 1) a = a.broadcast_to({1, a.dims[0]});
  if (b.rank() == 1) b = rows_along(b.broadcast_to({1, b.dims[0]}), 0);
  const int64_t m = a.dims[a.rank() - 2], k = a.dims.back(), n = b.dims.back();
  check(b.dims[b.rank() - 2] == k, "inner dimensions differ");
  const Dims batch = broadcast(without_last(a.dims, 2), without_last(b.dims, 2));
  return {{a.broadcast_to(joined(batch, {m, k})), b.broadcast_to(joined(batch, {k, n}))},
          {shaped(floating(out), joined(batch, kept))},
          [=](Views in, Views outs) {
            Values left = in[0].read(), right = in[1].read(), result(product(batch) * m * n);
            // Every mode but 0 lets the device give up precision, and so the simulator does.
            for (Values* operand : {&left, &right}) {
              if (math_type == 0) break;
              for (double& value : *operand) value = static_cast<_Float16>(value);
            }
            for (int64_t row = 0; row < product(batch) * m; ++row) {
              for (int64_t inner = 0; inner < k; ++inner) {
                const double factor = left[row * k + inner];
                const double* line = right.data() + (row / m * k + inner) * n;
                for (int64_t col = 0; col < n; ++col) result[row * n + col] += factor * line[col];
              }
            }
            outs[0].write(result);
          }};
}

template <int64_t kRank>
Plan matmul_of_rank(Handle self, Handle other, Handle out, int8_t math_type) {
  check(view_at(self).rank() == kRank && view_at(other).rank() == kRank, "wrong rank");
  return matmul(self, other, out, math_type);
}

template <bool kMean>
Plan reduce(Handle self, Handle axes, bool keep, int type, Handle out) {
  const View& x = floating(self);
  check(floating(out).type == type, "out is not of the type asked for");
  check(!kMean || !int_array_at(axes).empty(), "mean over no axes is not documented");
  Dims reduced(std::max<int64_t>(x.rank(), 1), 0);
  for (const int64_t axis : int_array_at(axes)) {
    check(reduced[axis_of(x, axis)]++ == 0, "an axis is given twice");
  }
  // Reorder the axes so that the elements of each result are read one after another.
  View rows = x;
  Dims out_dims;
  int64_t length = 1, front = 0, back = x.rank();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool summed = reduced[axis] || int_array_at(axes).empty();
    const int64_t place = summed ? --back : front++;
    rows.dims[place] = x.dims[axis];
    rows.strides[place] = x.strides[axis];
    if (summed) length *= x.dims[axis];
    if (!summed || keep) out_dims.push_back(summed ? 1 : x.dims[axis]);
  }
  return {{rows}, {shaped(floating(out), out_dims)}, [=](Views in, Views outs) {
            const Values values = in[0].read();
            Values sums(product(out_dims));
            for (size_t i = 0; i < values.size(); ++i) sums[i / length] += values[i];
            for (double& sum : sums) sum /= kMean ? length : 1;
            outs[0].write(sums);
          }};
}

template <bool kLog>
Plan softmax(Handle self, int64_t dim, Handle out) {
  const View& x = floating(self);
  const int64_t axis = axis_of(x, dim);
  return {{rows_along(x, axis)},
          {rows_along(shaped(floating(out), x.dims), axis)},
          [](Views in, Views outs) {
            Values v = in[0].read();
            for (size_t n = in[0].dims.back(), row = 0; row < v.size(); row += n) {
              const double most = *std::max_element(v.begin() + row, v.begin() + row + n);
              double total = 0;
              for (size_t i = row; i < row + n; ++i) total += std::exp(v[i] -= most);
              for (size_t i = row; i < row + n; ++i) {
                v[i] = kLog ? v[i] - std::log(total) : std::exp(v[i]) / total;
              }
            }
            outs[0].write(v);
          }};
}

template <bool kLog>
Plan softmax_backward(Handle grad, Handle output, int64_t dim, Handle out) {
  const View& y = floating(output);
  const int64_t axis = axis_of(y, dim);
  return {{rows_along(shaped(floating(grad), y.dims), axis), rows_along(y, axis)},
          {rows_along(shaped(floating(out), y.dims), axis)},
          [](Views in, Views outs) {
            Values g = in[0].read();
            const Values y = in[1].read();
            for (size_t n = in[0].dims.back(), row = 0; row < g.size(); row += n) {
              double total = 0;
              for (size_t i = row; i < row + n; ++i) total += kLog ? g[i] : g[i] * y[i];
              for (size_t i = row; i < row + n; ++i) {
                g[i] = kLog ? g[i] - std::exp(y[i]) * total : y[i] * (g[i] - total);
              }
            }
            outs[0].write(g);
          }};
}

// An optional tensor that was left out is a view with no elements.
View optional(Handle tensor, const Dims& dims) {
  return tensor != nullptr ? shaped(floating(tensor), dims) : View{{0}, {1}};
}

Dims statistics_shape(const View& x, const Dims& normalized) {
  check(!normalized.empty() && normalized.size() <= x.dims.size() &&
            std::equal(normalized.rbegin(), normalized.rend(), x.dims.rbegin()),
        "normalizedShape is not the end of the input's shape");
  return joined(without_last(x.dims, normalized.size()), Dims(normalized.size(), 1));
}

Plan layer_norm(Handle input, Handle normalized_shape, Handle weight, Handle bias, double epsilon,
                Handle out, Handle mean_out, Handle rstd_out) {
  const View& x = floating(input);
  const Dims& normalized = int_array_at(normalized_shape);
  const Dims statistics = statistics_shape(x, normalized);
  const size_t n = product(normalized);
  return {{x, optional(weight, normalized), optional(bias, normalized)},
          {shaped(floating(out), x.dims), optional(mean_out, statistics),
           optional(rstd_out, statistics)},
          [=](Views in, Views outs) {
            Values v = in[0].read(), mean(product(statistics)), rstd(mean.size());
            const Values w = in[1].read(), b = in[2].read();
            for (size_t i = 0; i < v.size(); ++i) mean[i / n] += v[i];
            for (double& value : mean) value /= n;
            for (size_t i = 0; i < v.size(); ++i) rstd[i / n] += std::pow(v[i] -= mean[i / n], 2);
            for (double& value : rstd) value = 1 / std::sqrt(value / n + epsilon);
            for (size_t i = 0; i < v.size(); ++i) {
              v[i] = v[i] * rstd[i / n] * (w.empty() ? 1 : w[i % n]) + (b.empty() ? 0 : b[i % n]);
            }
            outs[0].write(v);
            outs[1].write(mean);
            outs[2].write(rstd);
          }};
}

Plan layer_norm_backward(Handle grad, Handle input, Handle normalized_shape, Handle mean_in,
                         Handle rstd_in, Handle weight, Handle bias, Handle output_mask,
                         Handle input_grad, Handle weight_grad, Handle bias_grad) {
  const View& x = floating(input);
  const Dims& normalized = int_array_at(normalized_shape);
  const Dims statistics = statistics_shape(x, normalized);
  const Dims& mask = bool_array_at(output_mask);
  check(mask.size() == 3, "outputMask needs three entries");
  require((!mask[0] || input_grad) && (!mask[1] || weight_grad) && (!mask[2] || bias_grad),
          kOpNullptr, "outputMask asks for a null output");
  const size_t n = product(normalized);
  return {{shaped(floating(grad), x.dims), x, shaped(floating(mean_in), statistics),
           shaped(floating(rstd_in), statistics), optional(weight, normalized),
           optional(bias, normalized)},
          {optional(mask[0] ? input_grad : nullptr, x.dims),
           optional(mask[1] ? weight_grad : nullptr, normalized),
           optional(mask[2] ? bias_grad : nullptr, normalized)},
          [=](Views in, Views outs) {
            Values g = in[0].read(), unit = in[1].read(), dw(n), db(n);
            const Values mean = in[2].read(), rstd = in[3].read(), w = in[4].read();
            Values level(mean.size()), slope(mean.size());
            for (size_t i = 0; i < g.size(); ++i) {
              unit[i] = (unit[i] - mean[i / n]) * rstd[i / n];
              dw[i % n] += g[i] * unit[i];
              db[i % n] += g[i];
              g[i] *= w.empty() ? 1 : w[i % n];
              level[i / n] += g[i] / n;
              slope[i / n] += g[i] * unit[i] / n;
            }
            for (size_t i = 0; i < g.size(); ++i) {
              g[i] = rstd[i / n] * (g[i] - level[i / n] - unit[i] * slope[i / n]);
            }
            outs[0].write(g);
            outs[1].write(dw);
            outs[2].write(db);
          }};
}

const View& index_view(Handle tensor) {
  const View& view = view_at(tensor);
  check(view.type == kInt32 || view.type == kInt64, "indices must be int32 or int64");
  return view;
}

// What a device does with a bad index is not documented, so here it faults.
Values read_indices(const View& view, int64_t rows) {
  Values indices = view.read();
  for (const double index : indices) {
    require(index >= 0 && index < rows, kVectorCoreException, "an index is out of range");
  }
  return indices;
}

Plan embedding(Handle weight, Handle indices, Handle out) {
  const View& table = floating(weight);
  const View& ids = index_view(indices);
  check(table.rank() == 2, "weight must have two dimensions");
  const int64_t width = table.dims[1];
  return {
      {table, ids}, {shaped(floating(out), joined(ids.dims, {width}))}, [=](Views in, Views outs) {
        const Values rows = in[0].read();
        Values result;
        for (const int64_t index : read_indices(in[1], in[0].dims[0])) {
          for (int64_t col = 0; col < width; ++col) result.push_back(rows[index * width + col]);
        }
        outs[0].write(result);
      }};
}

Plan embedding_backward(Handle grad, Handle indices, uint64_t count, uint64_t padding,
                        bool scale_by_frequency, Handle out) {
  const View& g = floating(grad);
  check(g.rank() > 0, "grad needs a dimension");
  const int64_t rows = count, width = g.dims.back();
  return {{g, shaped(index_view(indices), without_last(g.dims, 1))},
          {shaped(floating(out), {rows, width})},
          [=](Views in, Views outs) {
            const Values values = in[0].read(), ids = read_indices(in[1], rows);
            Values result(rows * width);
            for (size_t i = 0; i < ids.size(); ++i) {
              const uint64_t row = ids[i];
              if (row == padding) continue;
              const double uses =
                  scale_by_frequency ? std::count(ids.begin(), ids.end(), ids[i]) : 1;
              for (int64_t col = 0; col < width; ++col) {
                result[row * width + col] += values[i * width + col] / uses;
              }
            }
            outs[0].write(result);
          }};
}

}  // namespace
}  // namespace npu_sim

using namespace npu_sim;

NPU_SIM_OPERATOR(Matmul, matmul)
NPU_SIM_OPERATOR(Mm, matmul_of_rank<2>)
NPU_SIM_OPERATOR(BatchMatMul, matmul_of_rank<3>)
NPU_SIM_OPERATOR(ReduceSum, reduce<false>)
NPU_SIM_OPERATOR(Mean, reduce<true>)
NPU_SIM_OPERATOR(Softmax, softmax<false>)
NPU_SIM_OPERATOR(LogSoftmax, softmax<true>)
NPU_SIM_OPERATOR(SoftmaxBackward, softmax_backward<false>)
NPU_SIM_OPERATOR(LogSoftmaxBackward, softmax_backward<true>)
NPU_SIM_OPERATOR(LayerNorm, layer_norm)
NPU_SIM_OPERATOR(LayerNormBackward, layer_norm_backward)
NPU_SIM_OPERATOR(Embedding, embedding)
NPU_SIM_OPERATOR(EmbeddingDenseBackward, embedding_backward)

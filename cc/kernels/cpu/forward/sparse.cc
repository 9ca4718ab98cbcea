// A sparse output arrives as a placeholder that has its shape and layout.
#include <algorithm>

#include "cc/core/copy.h"
#include "cc/core/parallel.h"
#include "cc/kernels/cpu/common/elementwise.h"
#include "cc/kernels/cpu/common/selection.h"
#include "cc/kernels/cpu/common/sparse_entries.h"
#include "cc/kernels/cpu/common/views.h"
#include "cc/kernels/cpu/common/widening.h"

namespace oarlock::cpu::sparse {
namespace {

void store(const Entries& entries, Tensor* out) {
  *out = entries.to_sparse(out->layout(), out->shape());
}

Entries nonzero_entries(const Tensor& dense, size_t sparse_dim) {
  const Tensor elements = true_positions(truth_of(dense));
  const int64_t block = numel_of(Shape(dense.shape().begin() + sparse_dim, dense.shape().end()));
  int64_t* begin = elements.data<int64_t>();
  int64_t* end = begin + elements.numel();
  if (block > 1) {
    std::transform(begin, end, begin, [=](int64_t element) { return element / block; });
    end = std::unique(begin, end);
  }
  const Tensor positions = narrow(elements, 0, 0, end - begin);
  return {sparse_dim, positions, values_at(dense, sparse_dim, positions)};
}

Tensor joined(const Tensor& first, const Tensor& second) {
  Shape shape = first.shape();
  shape[0] += second.size(0);
  const Tensor both = Tensor::empty(shape, first.dtype());
  copy_into(narrow(both, 0, 0, first.size(0)), first);
  copy_into(narrow(both, 0, first.size(0), second.size(0)), second);
  return both;
}

}  // namespace

void coo_tensor(const Tensor& indices, const Tensor& values, Tensor* out) {
  store(Entries::merged(indices.size(0), coo_positions(indices, out->shape()), values), out);
}

void csr_tensor(const Tensor& crows, const Tensor& cols, const Tensor& values, Tensor* out) {
  store(Entries::merged(2, csr_positions(crows, cols, out->shape()), values), out);
}

void to_dense(const Tensor& x, Tensor* out) { Entries::of(x).write_dense(*out); }

void to_sparse_coo(const Tensor& x, int sparse_dim, Tensor* out) {
  store(x.is_sparse() ? Entries::of(x, sparse_dim) : nonzero_entries(x, sparse_dim), out);
}

void to_sparse_csr(const Tensor& x, Tensor* out) { to_sparse_coo(x, 2, out); }

// The parts are copied, so that nothing can change a tensor after its indices were checked.
void values(const Tensor& x, int sparse_dim, Tensor* out) {
  check_sparse_dim(x, sparse_dim);
  *out = copy_of(values_of(x));
}

void indices(const Tensor& x, Tensor* out) { *out = copy_of(x.sparse().indices); }

void crows(const Tensor& x, Tensor* out) { copy_into(*out, x.sparse().crows); }

void relu(const Tensor& x, Tensor* out) {
  const Tensor stored = values_of(x);
  *out = with_values(x, mapped<Loop::relu>({stored}, stored));
}

void add(const Tensor& x, const Tensor& y, Tensor* out) {
  const Entries a = Entries::of(x);
  const Entries b = Entries::of(y, a.sparse_dim);
  store(Entries::merged(a.sparse_dim, joined(a.positions, b.positions), joined(a.values, b.values)),
        out);
}

void matmul(const Tensor& x, const Tensor& y, Tensor* out) {
  const Entries entries = Entries::of(x, 2);
  fill_with(*out, 0);
  const int64_t count = entries.positions.numel();
  if (count == 0 || out->numel() == 0) return;
  const Tensor dense = contiguous(y);
  const int64_t rows = x.size(0);
  const int64_t depth = x.size(1);
  const int64_t width = out->numel() / rows;
  const int64_t* positions = entries.positions.data<int64_t>();
  visit_compute_float(x.dtype(), [&]<class T>() {
    const SpanLoop add_multiple = span_loop<Loop::add_multiple>(dtype_of<T>);
    parallel_for(
        rows, kMoveGrain / width / (count / rows + 1) + 1, [&](int64_t begin, int64_t end) {
          Window<T> factors(entries.values), from(dense), to(*out);
          int64_t i = std::lower_bound(positions, positions + count, begin * depth) - positions;
          for (; i < count && positions[i] < end * depth; ++i) {
            T* sums = to.update(positions[i] / depth * width, width);
            const T* terms = from.read(positions[i] % depth * width, width);
            const void* inputs[] = {sums, terms, factors.read(i, 1)};
            add_multiple(inputs, /*repeated=*/0b100, sums, width);
          }
        });
  });
}

}  // namespace oarlock::cpu::sparse

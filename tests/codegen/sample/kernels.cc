// Rules and kernels for the sample ops. Their tensors are float64, and only the first element
// counts.
#include "tests/codegen/sample/kernels.h"

#include "cc/core/api_types.h"
#include "cc/core/copy.h"

namespace oarlock {

std::string& sample::last_call() {
  static std::string call;
  return call;
}

using Metas = std::vector<TensorMeta>;

void LikeInferMeta(const TensorMeta& x, TensorMeta* out) {
  OARLOCK_CHECK(x.dtype == DType::FLOAT64, TypeError, "wanted float64");
  *out = x;
}
void LikeInferMeta(const TensorMeta& x, TensorMeta* a, TensorMeta* b) { *a = *b = x; }
void LikeInferMeta(const TensorMeta& x, Metas* outs) { outs->assign(outs->size(), x); }

void CountInferMeta(const TensorMeta& x, const Metas& others, const TensorMeta* spare,
                    TensorMeta* out, Metas* others_out, TensorMeta* spare_out) {
  *out = x;
  *others_out = others;
  if (spare) *spare_out = *spare;
}

void CreateInferMeta(const IntArray& shape, DataType dtype, bool, TensorMeta* out) {
  *out = {shape, dtype};
}

void WeighGradInferMeta(const Metas& xs, const TensorMeta& weight, Metas* xs_grad,
                        TensorMeta* weight_grad) {
  *xs_grad = xs;
  *weight_grad = weight;
}

Tensor shift_by_hand_impl(const Tensor& x, int by, const std::string& word) {
  sample::last_call() = word;
  return scalar_tensor(*x.data<double>() + by, DType::FLOAT64);
}

void shift_by_hand_grad_impl(const Tensor& out_grad, Tensor* x_grad) {
  if (x_grad) *x_grad = out_grad;
}

Tensor note_impl(const std::optional<std::vector<Tensor>>& xs, const std::vector<int64_t>& sizes,
                 DataType dtype, int64_t low) {
  sample::last_call() = join_message({xs->size(), " ", sizes.at(1), " ", low});
  return scalar_tensor(0, dtype);
}

namespace cpu {

void shift(const Tensor& x, double by, Tensor* out) {
  sample::last_call() = "shift";
  fill_with(*out, *x.data<double>() + by);
}

void shift(const Tensor& x, Tensor* kept, Tensor* out) {
  copy_into(*kept, x);
  shift(x, 1, out);
}

void count(const Tensor& x, const std::optional<std::vector<Tensor>>& others,
           const std::optional<Tensor>& spare, Tensor* out, std::vector<Tensor*> others_out,
           Tensor* spare_out) {
  shift(x, 1, out);
  for (size_t i = 0; i < others_out.size(); ++i) shift((*others)[i], 1, others_out[i]);
  if (spare) shift(*spare, 1, spare_out);
}

void repeat(const Tensor& x, std::vector<Tensor*> copies) {
  for (Tensor* copy : copies) copy_into(*copy, x);
}

void same(const Tensor& x, Tensor* out) { *out = x.alias(); }

void weigh(const std::vector<Tensor>& xs, const Tensor& weight, Tensor* out) {
  fill_with(*out, *weight.data<double>() * static_cast<double>(xs.size()));
}

void weigh_grad(const std::vector<Tensor>&, const Tensor& weight, const Tensor& out_grad,
                std::vector<Tensor*> xs_grad, Tensor* weight_grad) {
  std::string wanted;
  xs_grad.push_back(weight_grad);
  for (Tensor* grad : xs_grad) {
    wanted += grad ? 'y' : 'n';
    if (grad) fill_with(*grad, *weight.data<double>() * *out_grad.data<double>());
  }
  sample::last_call() = wanted;
}

void describe(int small, size_t size, float third, const std::string& text, const Scalar& number,
              const std::vector<double>& doubles, const std::vector<bool>& flags,
              const std::vector<std::string>& words, DataLayout order, long lambda, Tensor*) {
  sample::last_call() =
      join_message({small, " ", size, " ", third == 1.0f / 3, " ", text, " ",
                    std::isinf(number.to<double>()), " ", doubles.size(), " ", bool{flags.at(0)},
                    " ", words.at(1), " ", order == DataLayout::NHWC, " ", lambda});
}

namespace sparse {

void to_coo(const Tensor& x, Tensor* out) {
  const Tensor indices = Tensor::empty({1, 1}, DType::INT64);
  fill_with(indices, 0);
  *out = Tensor::from_sparse(out->layout(), x.shape(), {x, indices});
}

void to_dense(const Tensor& x, Tensor* out) { copy_into(*out, x.sparse().values); }

}  // namespace sparse
}  // namespace cpu
}  // namespace oarlock

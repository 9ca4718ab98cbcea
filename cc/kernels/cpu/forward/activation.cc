#include "cc/kernels/cpu/common/elementwise.h"

namespace oarlock::cpu {

void relu(const Tensor& x, Tensor* out) { map<Loop::relu>({x}, *out); }
void relu6(const Tensor& x, Tensor* out) { map<Loop::relu6>({x}, *out); }
void hardswish(const Tensor& x, Tensor* out) { map<Loop::hardswish>({x}, *out); }
void sigmoid(const Tensor& x, Tensor* out) { map<Loop::sigmoid>({x}, *out, Grain::kCostly); }
void log_sigmoid(const Tensor& x, Tensor* out) {
  map<Loop::log_sigmoid>({x}, *out, Grain::kCostly);
}
void silu(const Tensor& x, Tensor* out) { map<Loop::silu>({x}, *out, Grain::kCostly); }
void mish(const Tensor& x, Tensor* out) { map<Loop::mish>({x}, *out, Grain::kCostly); }

void leaky_relu(const Tensor& x, double negative_slope, Tensor* out) {
  map<Loop::leaky_relu>({x, negative_slope}, *out);
}

void elu(const Tensor& x, double alpha, Tensor* out) {
  map<Loop::elu>({x, alpha}, *out, Grain::kCostly);
}

void gelu(const Tensor& x, bool approximate, Tensor* out) {
  map<Loop::gelu>({x, approximate}, *out, Grain::kCostly);
}

void softplus(const Tensor& x, double beta, double threshold, Tensor* out) {
  map<Loop::softplus>({x, beta, threshold}, *out, Grain::kCostly);
}

void hardtanh(const Tensor& x, double min, double max, Tensor* out) {
  map<Loop::hardtanh>({x, min, max}, *out);
}

void hardsigmoid(const Tensor& x, double slope, double offset, Tensor* out) {
  map<Loop::hardsigmoid>({x, slope, offset}, *out);
}

}  // namespace oarlock::cpu

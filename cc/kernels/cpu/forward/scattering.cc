#include <string>
#include <type_traits>

#include "cc/core/copy.h"

namespace oarlock::cpu {

void reduce_at(const Tensor& x, const Tensor& places, const Tensor& values,
               const std::string& reduce, Tensor* out) {
  copy_into(*out, x);
  if (places.numel() == 0) return;
  const Tensor dense_places = contiguous(places), dense_values = contiguous(values);
  visit_dtype<float, double, int64_t>(x.dtype(), [&]<class T>() {
    const int64_t* place = dense_places.data<int64_t>();
    const T* value = dense_values.data<T>();
    const auto combine_each = [&](auto combine) {
      for (int64_t i = 0; i < places.numel(); ++i) {
        OARLOCK_CHECK(place[i] >= 0 && place[i] < x.numel(), IndexError, "the place ", place[i],
                      " is out of range for ", x.numel(), " elements");
        T& element = out->data<T>()[place[i]];
        element = combine(element, value[i]);
      }
    };
    if (reduce == "mul") {
      using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
      combine_each([](T a, T b) { return T(Wrapping(a) * Wrapping(b)); });
    } else if (reduce == "amax") {
      combine_each([](T a, T b) { return b > a || b != b ? b : a; });
    } else {
      combine_each([](T a, T b) { return b < a || b != b ? b : a; });
    }
  });
}

}  // namespace oarlock::cpu

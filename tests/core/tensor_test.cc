#include "cc/core/tensor.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "cc/core/host_allocator.h"

namespace oarlock {
namespace {

Tensor counting(const Shape& shape) {
  Tensor tensor = Tensor::empty(shape, DType::INT32);
  std::iota(tensor.data<int32_t>(), tensor.data<int32_t>() + tensor.numel(), 0);
  return tensor;
}

// Reads by index arithmetic alone, to be independent of the copy loops.
template <class T>
std::vector<T> elements_of(const Tensor& tensor) {
  std::vector<T> elements;
  for (int64_t flat = 0; flat < tensor.numel(); ++flat) {
    int64_t position = 0;
    int64_t rest = flat;
    for (size_t axis = tensor.rank(); axis-- > 0; rest /= tensor.shape()[axis]) {
      position += rest % tensor.shape()[axis] * tensor.strides()[axis];
    }
    elements.push_back(tensor.data<T>()[position]);
  }
  return elements;
}

TEST(SmallVector, KeepsItsValuesAcrossTheMoveToTheHeap) {
  Shape shape;
  for (int64_t i = 0; i < 20; ++i) shape.insert(shape.begin(), i);
  Shape copy = shape;
  const Shape moved = std::move(shape);
  EXPECT_EQ(copy, moved);
  EXPECT_EQ(moved.front(), 19);
  copy = Shape{4, 5};
  copy.erase(copy.begin());
  EXPECT_EQ(copy, Shape{5});
}

TEST(SmallVector, DestroysEachElementOnce) {
  const auto shared = std::make_shared<int>(7);
  for (const int count : {2, 9}) {
    SmallVector<std::shared_ptr<int>, 4> owners(count, shared);
    auto copy = owners;
    const auto moved = std::move(owners);
    copy.erase(copy.begin());
    EXPECT_EQ(shared.use_count(), 2 * count);
    copy = moved;
    copy.resize(1);
    EXPECT_EQ(shared.use_count(), count + 2);
  }
  EXPECT_EQ(shared.use_count(), 1);
}

// As a user of release 0.1 may have written it: there is no overload for a later dtype.
template <class T>
  requires(!std::is_same_v<T, int8_t> && !std::is_same_v<T, int16_t>)
size_t released_size() {
  return sizeof(T);
}

TEST(DType, ReleasedVisitsSeeTheReleasedDTypes) {
  for (DType dtype : kAllDTypes) {
    visit_any_dtype(dtype, [&]<class T>() { EXPECT_EQ(released_size<T>(), size_of(dtype)); });
  }
  EXPECT_THROW(visit_any_dtype(DType::INT8, []<class T>() {}), TypeError);
  EXPECT_EQ(static_cast<int>(DType::FLOAT64), 8);
}

TEST(DType, TheTableAgreesWithTheTypes) {
  for (DType dtype : kDTypes) {
    visit_element_type(dtype, [&]<class T>() {
      EXPECT_EQ(sizeof(T), size_of(dtype));
      EXPECT_EQ(dtype_of<ComputeType<T>>, compute_dtype(dtype));
    });
  }
}

TEST(Shape, BroadcastsUnknownSizes) {
  EXPECT_EQ(broadcast_shapes({kUnknownDim, 1}, {3}), (Shape{kUnknownDim, 3}));
  EXPECT_EQ(broadcast_shapes({kUnknownDim}, {4}), Shape{4});
  EXPECT_EQ(broadcast_shapes({1}, {kUnknownDim}), Shape{kUnknownDim});
  EXPECT_EQ(broadcast_shapes({0}, {1}), Shape{0});
  EXPECT_THROW(broadcast_shapes({2}, {3}), ValueError);
}

TEST(Shape, RefusesSizesThatOverflowOrAreNegative) {
  EXPECT_THROW(numel_of({int64_t{1} << 40, int64_t{1} << 40, 0}), OverflowError);
  EXPECT_THROW(numel_of({2, -1}), ValueError);
  EXPECT_THROW(Tensor::empty({int64_t{1} << 62}, DType::FLOAT64), OverflowError);
  EXPECT_THROW(Tensor::empty({int64_t{1} << 50}, DType::FLOAT32), MemoryError);
}

TEST(Scalar, ChecksTheRangeOfIntegers) {
  EXPECT_EQ(Scalar(-2.9).to<int32_t>(), -2);
  EXPECT_THROW(Scalar(256).to<uint8_t>(), OverflowError);
  EXPECT_THROW(Scalar(std::nan("")).to<int64_t>(), OverflowError);
  EXPECT_THROW(Scalar(0x1p63).to<int64_t>(), OverflowError);
}

TEST(DType, Bfloat16RoundsToNearestEven) {
  EXPECT_EQ(float{bfloat16(257.0f)}, 256.0f);
  EXPECT_EQ(float{bfloat16(259.0f)}, 260.0f);
  EXPECT_TRUE(std::isnan(float{bfloat16(std::nanf(""))}));
}

TEST(Device, AnIndexNeverWraps) {
  EXPECT_THROW(DeviceIndex(65536), IndexError);
  EXPECT_THROW(DeviceIndex(-1), IndexError);
  EXPECT_THROW(Device::parse("cpu:4294967296"), ValueError);
  EXPECT_THROW(Device::parse("gpu"), ValueError);
  EXPECT_EQ(Device::parse("cpu:0"), Device::cpu());
}

TEST(Error, KeepsOnlyTheOutermostOpName) {
  ValueError error("bad axis");
  error.name_op("inner");
  error.name_op("outer");
  EXPECT_STREQ(error.what(), "outer: bad axis");
}

TEST(Tensor, AViewCannotLeaveItsStorage) {
  const Tensor tensor = counting({6});
  EXPECT_EQ(elements_of<int32_t>(tensor.as_strided({2}, {3}, 2)), (std::vector{2, 5}));
  EXPECT_THROW(tensor.as_strided({2}, {3}, 3), ValueError);
  EXPECT_THROW(tensor.as_strided({2}, {-1}, 3), ValueError);
  EXPECT_THROW(tensor.as_strided({3}, {INT64_MAX}, 0), OverflowError);
}

TEST(Tensor, DataIsCheckedForTypeAndPresence) {
  EXPECT_THROW(counting({1}).data<float>(), TypeError);
  EXPECT_THROW(Tensor::placeholder({{1}, DType::INT32}, Device::cpu()).bytes(), Error);
}

TEST(Copy, AgreesWithIndexArithmeticOnRandomViews) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    Shape whole(random() % 4 + 1);
    for (int64_t& size : whole) size = random() % (whole.size() < 3 ? 400 : 14) + 1;
    const Tensor base = counting(whole);
    Shape shape = whole;
    Shape strides = base.strides();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t step = random() % 4;  // 0 broadcasts.
      if (step > 1) shape[axis] = (shape[axis] + step - 1) / step;
      strides[axis] *= step;
    }
    const size_t other = random() % shape.size();
    std::swap(shape[0], shape[other]);
    std::swap(strides[0], strides[other]);
    const Tensor view = base.as_strided(shape, strides, 0);

    const std::vector<int32_t> expected = elements_of<int32_t>(view);
    ASSERT_EQ(elements_of<int32_t>(copy_of(view)), expected);
    ASSERT_EQ(elements_of<double>(to_dtype(view, DType::FLOAT64)),
              std::vector<double>(expected.begin(), expected.end()));

    Shape column_major;
    for (int64_t stride = 1; int64_t size : shape) {
      column_major.push_back(std::exchange(stride, stride * size));
    }
    const Tensor target = Tensor::empty(shape, DType::INT32).as_strided(shape, column_major, 0);
    copy_into(target, view);
    ASSERT_EQ(elements_of<int32_t>(target), expected);
  }
}

TEST(Copy, ReadsAllOfAnOverlappingSourceFirst) {
  const Tensor tensor = counting({2, 2});
  copy_into(tensor, tensor.as_strided({2, 2}, {1, 2}, 0));
  EXPECT_EQ(elements_of<int32_t>(tensor), (std::vector{0, 2, 1, 3}));
}

TEST(Copy, RefusesToWriteThroughABroadcast) {
  EXPECT_THROW(fill_with(counting({1}).broadcast_to({3}), 1), ValueError);
}

TEST(OpCall, WritesInPlaceDirectlyOnlyWhereThatIsSafe) {
  const Tensor target = counting({4});
  const Tensor apart = counting({4});
  const Tensor overlapping = target.as_strided({1}, {1}, 2);
  const std::initializer_list<TensorArgument> safe = {{"x", target}, {"y", apart}};
  const std::initializer_list<TensorArgument> unsafe = {{"x", target}, {"y", overlapping}};
  EXPECT_TRUE(OpCall(safe).in_place_output(target, target.meta()).is_same(target));
  EXPECT_FALSE(OpCall(unsafe).in_place_output(target, target.meta()).is_same(target));
  EXPECT_THROW(OpCall(safe).in_place_output(target, {{4}, DType::INT64}), TypeError);
}

TEST(HostAllocator, ReusesLargeBlocksAndAlignsAllOfThem) {
  empty_host_cache();
  for (int64_t size : {0, 1, 1000, 1 << 20}) {
    const Tensor tensor = Tensor::empty({size}, DType::UINT8);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.bytes()) % kHostAlignment, 0u);
  }
  EXPECT_GT(host_memory_stats().cached, 1u << 20);
  const Tensor slightly_larger = Tensor::empty({(1 << 20) + 500}, DType::UINT8);
  EXPECT_EQ(host_memory_stats().cached, 0u);
}

}  // namespace
}  // namespace oarlock

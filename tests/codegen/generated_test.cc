// Runs the code that is generated from sample/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cc/core/copy.h"
#include "cc/core/dispatch.h"
#include "tests/codegen/generated/api.h"
#include "tests/codegen/generated/backward_api.h"
#include "tests/codegen/generated/backward_api_base.h"
#include "tests/codegen/generated/forward_table.h"
#include "tests/codegen/generated/fused_api.h"
#include "tests/codegen/generated/sparse_api.h"
#include "tests/codegen/sample/kernels.h"

namespace oarlock {
namespace {

using sample::last_call;
using testing::StartsWith;

constexpr char kDefaults[] = "15 7 true a\"b?\?/ é,) true 2 true y true 3";

Tensor filled(double value, const Shape& shape = {1}) {
  const Tensor tensor = Tensor::empty(shape, DType::FLOAT64);
  fill_with(tensor, value);
  return tensor;
}

double first(const Tensor& tensor) { return *tensor.data<double>(); }

template <class Body>
std::string error_of(Body body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Forward, PlainFormLeavesItsInput) {
  const Tensor x = filled(1);
  EXPECT_EQ(first(shift(x)), 1.25);
  EXPECT_EQ(first(shift_twice(x)), 1.5);
  EXPECT_EQ(first(x), 1);
}

TEST(Forward, InPlaceFormWritesItsInputAndCountsTheWrite) {
  Tensor x = filled(1);
  const Tensor alias = x.alias();
  EXPECT_EQ(&shift_(x, 2), &x);
  EXPECT_EQ(first(alias), 3);
  EXPECT_EQ(&shift_by_rank_(x), &x);
  EXPECT_EQ(first(alias), 4);
  EXPECT_EQ(x.version(), 2);
}

TEST(Forward, InPlaceTargetsMayBeListsOrAbsent) {
  Tensor x = filled(0);
  std::optional<std::vector<Tensor>> others;
  std::optional<Tensor> spare;
  count_(x, others, spare);
  EXPECT_FALSE(others || spare);
  others = {filled(10), filled(20)};
  spare = filled(30);
  count_(x, others, spare);
  EXPECT_EQ(first(x), 2);
  EXPECT_EQ(first((*others)[1]), 21);
  EXPECT_EQ(first(*spare), 31);
}

TEST(Forward, IntermediatesAreReturnedOnlyByTheirOwnForm) {
  Tensor x = filled(1);
  EXPECT_EQ(first(shift_and_keep(x)), 2);
  EXPECT_EQ(first(std::get<0>(shift_and_keep_intermediate(x))), 1);
  EXPECT_EQ(&shift_and_keep_(x), &x);
  EXPECT_EQ(first(x), 2);
}

TEST(Forward, ViewsShareMemory) {
  Tensor x = filled(1);
  const void* address = x.address();
  EXPECT_EQ(same(x).address(), address);
  EXPECT_EQ(same_(x).address(), address);
}

TEST(Forward, HelpersTakeLiterals) {
  EXPECT_EQ(first(shift_by_hand(filled(1))), 3);
  EXPECT_EQ(last_call(), "two");
}

TEST(Forward, AnInvokeConvertsItsArguments) {
  EXPECT_EQ(note_twice(filled(1), {4, 5}).dtype(), DType::FLOAT64);
  EXPECT_EQ(last_call(), "2 5 -2147483648");
}

TEST(Forward, ASizeEvaluatesOnlyTheBranchThatItTakes) {
  const Tensor x = filled(1, {2, 6});
  EXPECT_EQ(repeat_along(x, 0).size(), 2);
  EXPECT_EQ(repeat_along(x, -1).size(), 6);
}

TEST(Forward, SizeExpressionsAreChecked) {
  const Tensor x = filled(1, {2, 6});
  EXPECT_EQ(repeat(x, 1, 2).size(), 3);
  EXPECT_THAT(error_of([&] { repeat(x, 2); }), StartsWith("repeat: index 2 is out of range"));
  EXPECT_THAT(error_of([&] { repeat(x, 0, 0); }), StartsWith("repeat: integer division by zero"));
  EXPECT_THAT(error_of([&] { repeat(x, 0, -1); }), StartsWith("repeat: the number of outputs"));
}

TEST(Forward, ErrorsNameTheFunctionThatWasCalled) {
  Tensor wrong = Tensor::empty({1}, DType::INT32);
  EXPECT_EQ(error_of([&] { shift_(wrong); }), "shift_: wanted float64");
  EXPECT_EQ(error_of([&] { shift_by_rank(wrong); }), "shift_by_rank: wanted float64");
  EXPECT_THAT(error_of([] { shift_by_rank(Tensor()); }), StartsWith("shift_by_rank: an argument"));
  EXPECT_THAT(error_of([] { shift_optional({}); }), StartsWith("shift_optional: an optional"));
  EXPECT_THAT(error_of([] { weigh({Tensor()}, filled(1)); }), StartsWith("weigh: 'xs' is an"));
}

TEST(Forward, OnlyInputsUnderSkipTransformMayBeOnAnotherDevice) {
  const Device other(static_cast<DeviceType>(2), 0);
  const Tensor far = Tensor::placeholder({{1}, DType::FLOAT64}, other);
  EXPECT_EQ(first(weigh({far, filled(0)}, filled(3))), 6);
  EXPECT_THAT(error_of([&] { weigh_grad({}, filled(2), far); }),
              StartsWith("weigh_grad: 'weight' is on cpu but 'out_grad'"));
}

TEST(Forward, DefaultsReachTheKernel) {
  EXPECT_EQ(describe().meta(), (TensorMeta{{2, 3}, DType::INT32}));
  EXPECT_EQ(last_call(), kDefaults);
}

TEST(Forward, TracingRunsNoKernel) {
  last_call().clear();
  const Tensor x = filled(1, {3});
  const ShapeOnlyGuard guard;
  EXPECT_TRUE(shift(x).is_placeholder());
  EXPECT_EQ(last_call(), "");
}

TEST(Sparse, LayoutsChooseTheKernel) {
  const Tensor coo = sparse::convert(filled(5));
  EXPECT_EQ(coo.layout(), Layout::SPARSE_COO);
  EXPECT_EQ(first(sparse::convert(coo)), 5);
  const Tensor csr =
      Tensor::placeholder({{1, 1}, DType::FLOAT64, Layout::SPARSE_CSR}, Device::cpu());
  EXPECT_THAT(error_of([&] { sparse::convert(csr); }),
              StartsWith("sparse.convert: the tensors' layouts must be ("));
  EXPECT_THAT(error_of([&] { shift(coo); }), StartsWith("shift: 'x' must be dense"));
}

TEST(Gradient, OnlyWantedOutputsAreComputed) {
  const std::vector<Tensor> xs = {filled(0), filled(0)};
  Tensor grad;
  weigh_grad(xs, filled(2), filled(3), {nullptr, &grad}, nullptr);
  EXPECT_EQ(last_call(), "nyn");
  EXPECT_EQ(first(grad), 6);
  weigh_grad(xs, filled(2), filled(3), {}, &grad);
  EXPECT_EQ(last_call(), "nny");
  last_call().clear();
  weigh_grad(xs, filled(2), filled(3), {nullptr, nullptr}, nullptr);
  EXPECT_EQ(last_call(), "");
  EXPECT_EQ(std::get<0>(weigh_grad(xs, filled(2), filled(3))).size(), 2);
  EXPECT_EQ(last_call(), "yyy");
}

TEST(Gradient, AListOfTheWrongLengthIsRefused) {
  Tensor grad;
  EXPECT_EQ(error_of([&] { weigh_grad({}, filled(2), filled(3), {&grad}, nullptr); }),
            "weigh_grad: there are 0 gradients for a list of 1 outputs");
  EXPECT_FALSE(grad.defined());
}

TEST(Gradient, AnOutputMayReplaceAnInput) {
  Tensor grad = filled(3);
  const Tensor before = grad;
  weigh_grad({}, filled(2), grad, {}, &grad);
  EXPECT_EQ(first(grad), 6);
  EXPECT_EQ(first(before), 3);
}

TEST(Gradient, InPlaceFormsReuseTheirInput) {
  std::optional<Tensor> grad = filled(1);
  const Tensor alias = grad->alias();
  EXPECT_EQ(first(shift_grad(*grad, 2)), 3);
  EXPECT_EQ(first(alias), 1);
  EXPECT_EQ(&shift_grad_(*grad, 2), &*grad);
  EXPECT_EQ(first(alias), 3);
  shift_double_grad_(grad, 1);
  EXPECT_EQ(first(alias), 2);
}

TEST(Gradient, OneMayInvokeAnother) { EXPECT_EQ(first(shift_triple_grad(filled(1), 2)), 5); }

TEST(Gradient, AHelperFillsTheOutputs) { EXPECT_EQ(first(shift_by_hand_grad(filled(4))), 4); }

TEST(Table, DescribesAndCallsInPlaceForms) {
  const OpInfo* op = find_op(OpTable::FORWARD, "shift_");
  ASSERT_NE(op, nullptr);
  EXPECT_EQ(op->outputs[0].writes, 0);
  const Tensor x = filled(1);
  const Value boxed = x;
  const Value by = op->arguments[1].default_value();
  const Value* arguments[] = {&boxed, &by};
  Value result;
  op->call(arguments, &result);
  EXPECT_TRUE(std::get<Tensor>(result).is_same(x));
  EXPECT_EQ(first(x), 1.25);
}

TEST(Table, BoxedDefaultsEqualTheApis) {
  const OpInfo* op = find_op(OpTable::FORWARD, "describe");
  ASSERT_NE(op, nullptr);
  std::vector<Value> values;
  for (const ArgumentInfo& argument : op->arguments) values.push_back(argument.default_value());
  std::vector<const Value*> arguments;
  for (const Value& value : values) arguments.push_back(&value);
  Value result;
  last_call().clear();
  op->call(arguments.data(), &result);
  EXPECT_EQ(last_call(), kDefaults);
}

TEST(Table, HoldsEveryForwardFunctionAndNoOther) {
  EXPECT_EQ(all_ops(OpTable::FORWARD).size(), forward_table().size());
  EXPECT_NE(find_op(OpTable::FORWARD, "sparse.convert"), nullptr);
  EXPECT_EQ(find_op(OpTable::FORWARD, "shift_grad"), nullptr);
  EXPECT_EQ(find_op(OpTable::FORWARD, "shift_and_keep")->outputs.size(), 1);
  EXPECT_EQ(find_op(OpTable::FORWARD, "same")->outputs[0].views, 0);
}

}  // namespace
}  // namespace oarlock

#pragma once

// What the simulated operators have in common. Each is a function with the parameters of its first
// phase, which checks them and returns the work:
//
//   Work copy(Out target, In source) {
//     const View from = source.broadcast_to(target.dims);
//     return [=] { target.assign(from); };
//   }
//   NPU_SIM_OPERATOR(InplaceCopy, copy)

#include <type_traits>

#include "cc/npu/sim/descriptors.h"

namespace npu_sim {

inline void check(bool condition, const char* message) {
  require(condition, kOpParamInvalid, message);
}

// A set of data types. Arithmetic takes float64 only where CANN's documentation names it.
using Types = uint32_t;
constexpr Types only(int type) { return Types{1} << type; }
inline constexpr Types kFloats = only(kFloat) | only(kFloat16) | only(kBfloat16);
inline constexpr Types kIndices = only(kInt32) | only(kInt64);
inline constexpr Types kIntegers = kIndices | only(kInt8) | only(kUint8) | only(kInt16);
inline constexpr Types kNumbers = kFloats | kIntegers;
inline constexpr Types kNumbersAndBool = kNumbers | only(kBool);
inline constexpr Types kAllTypes = kNumbersAndBool | only(kDouble);

// Each of these refuses a tensor that is not so, unless it is an optional one that was left out.
void expect(const View& view, Types types);
void expect(const View& view, Types types, const Dims& dims);
void expect_like(const View& view, const View& model);  // In type and shape.
void expect_rank(const View& view, int64_t least, int64_t most = 8);
void expect_castable(int type, const View& out);  // Not from floating to integer, or to bool.
void expect_single(const View& view, Types types);

// An output that a mask asks for must be given. One that it does not ask for is left alone.
View wanted(bool asked, const View& out);
void expect_a2_or_later();

int promoted(int a, int b);
Dims broadcast(Dims a, Dims b);
Dims joined(Dims front, const Dims& back);
Dims slice(const Dims& dims, int64_t begin, int64_t end);
// Counts from the front. A tensor of rank 0 has the one axis 0.
int64_t axis_of(const View& view, int64_t axis);
// The same elements with `axis` last, so that reading gives one row after another.
View rows_along(const View& view, int64_t axis);

// Counts an index outside [0, size) as misuse, but lets it through, since a device checks none.
int64_t unchecked_index(Number index, int64_t size);

// Reads the operands of the matrix unit, with the precision that a cubeMathType leaves them.
class Cube {
 public:
  Cube(int type, int8_t math_type);
  Values read(const View& operand) const;

 private:
  enum class Precision { kKept, kFloat16, kHf32 } precision_ = Precision::kKept;
};

// Dropout's masks have one bit for each element, set if it is kept.
void expect_bit_mask(const View& mask, int64_t elements);
inline bool bit_at(const Values& bytes, int64_t bit) {
  return static_cast<int>(bytes[bit / 8]) >> bit % 8 & 1;
}

template <typename Parameter>
using InC = std::conditional_t<std::is_class_v<Parameter>, Handle, Parameter>;

template <auto kPlan, const char* kFirstName, const char* kName>
struct Phases;

template <typename... Parameters, Work (*kPlan)(Parameters...), const char* kFirstName,
          const char* kName>
struct Phases<kPlan, kFirstName, kName> {
  static int first(InC<Parameters>... arguments, uint64_t* workspace_size, Handle* executor) {
    return call(kFirstName, [&] {
      begin_plan(kName);
      create_executor(kName, kPlan(Parameters(arguments)...), workspace_size, executor);
    });
  }
  static int second(void* workspace, uint64_t size, Handle executor, Handle stream) {
    return launch(kName, workspace, size, executor, stream);
  }
};

}  // namespace npu_sim

// Exports aclnnNameGetWorkspaceSize and aclnnName.
#define NPU_SIM_OPERATOR(Name, ...)                                                   \
  static constexpr char k##Name##First[] = "aclnn" #Name "GetWorkspaceSize";          \
  static constexpr char k##Name##Second[] = "aclnn" #Name;                            \
  using Name##Phases = npu_sim::Phases<__VA_ARGS__, k##Name##First, k##Name##Second>; \
  NPU_SIM_EXPORT_HIDABLE(aclnn##Name##GetWorkspaceSize, Name##Phases::first, false)   \
  NPU_SIM_EXPORT_HIDABLE(aclnn##Name, Name##Phases::second, false)

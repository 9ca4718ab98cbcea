// Ops that can be called by name, with boxed arguments: what tracing and the executor use.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cc/core/dtype.h"
#include "cc/core/tensor.h"

namespace oarlock {

// An absent optional is std::monostate. Each ArgumentType below names what holds it.
using Value =
    std::variant<std::monostate, Tensor, std::vector<Tensor>, Scalar, IntArray, std::vector<Scalar>,
                 std::string, std::vector<std::string>, DType, Device>;

enum class ArgumentType : uint8_t {
  TENSOR,       // Tensor
  TENSOR_LIST,  // std::vector<Tensor>
  BOOL,         // Scalar
  INT,          // Scalar, for int and int64_t
  FLOAT,        // Scalar, for float and double
  SCALAR,       // Scalar
  INT_LIST,     // IntArray, for IntArray, int[] and int64_t[]
  SCALAR_LIST,  // std::vector<Scalar>, for Scalar[], float[], double[] and bool[]
  STRING,       // std::string
  STRING_LIST,  // std::vector<std::string>
  DTYPE,        // DType
  PLACE,        // Device
};

struct ArgumentInfo {
  const char* name;
  ArgumentType type;
  bool optional = false;               // Of tensors.
  bool promoted = false;               // Python may pass a number for this tensor.
  Value (*default_value)() = nullptr;  // Of attributes that have one.
  DTypeSet dtypes = {};                // Empty if the entry does not limit them.
  bool amp_wide = false;               // auto_cast never narrows this tensor.
  bool written = false;                // In place, as any output, an intermediate one too.
};

// The dtype of the 0-d tensor that stands for a number, beside another promoted tensor. Where it
// is wider than that tensor's, `TensorMeta::is_number` keeps it from widening the result.
enum class NumberRule : uint8_t {
  LIKE_TENSOR,  // That of promote_with_number.
  ARITHMETIC,   // The same, but float32 beside narrower floats, so that it is not rounded first.
  DIVISION,     // As ARITHMETIC, and float32 beside integers too.
  COMPARISON,   // As LIKE_TENSOR, but an integer is int64 if the tensor's dtype cannot hold it.
};

// The dtype to which auto_cast converts an op's float16, bfloat16 and float32 tensors.
enum class AmpPolicy : uint8_t {
  WIDEST,  // float32, if their dtypes differ.
  HALF,
  FLOAT32,
  KEEP,  // They stay as they are.
};

struct OutputInfo {
  const char* name;
  bool is_list = false;
  int8_t writes = -1;  // The argument that this output is, written in place.
  int8_t views = -1;   // The argument whose memory this output may share.
};

// See cc/kernels/cpu/simd/span_loop.h.
using ElementLoop = void (*)(const void* const* inputs, unsigned repeated, void* out,
                             int64_t count);

struct OpInfo {
  // "relu", "relu_", "sparse.relu", or "LIBRARY.relu" if its entry is `qualified`. An in-place form
  // is an op of its own.
  const char* name;
  std::span<const ArgumentInfo> arguments;
  std::span<const OutputInfo> outputs;  // Without the intermediate ones.
  bool random;
  // Takes one value for each argument, and writes one for each output. A value of the wrong type
  // is a TypeError.
  void (*call)(const Value* const* arguments, Value* results);
  bool side_effects = false;  // A program never folds, drops or reorders it.
  NumberRule numbers = NumberRule::LIKE_TENSOR;
  // An op with a formula is element-wise, and programs fuse it through the loops that this finds.
  ElementLoop (*find_loop)(DType) = nullptr;
  AmpPolicy amp = AmpPolicy::WIDEST;
  // The steps of its formula as JSON, each [kind, name, operands]. See formula.py of the generator.
  const char* formula = nullptr;
};

enum class OpTable : uint8_t {
  FORWARD,    // Calls the forward API.
  RECORDING,  // The same ops, through the functions that record them for autograd.
};

// Generated tables call this as their library loads; `ops` must live for ever. A name that is taken
// cannot be reported by throwing there, so that op is left out and check_op_registrations throws.
void register_ops(OpTable table, std::span<const OpInfo> ops);
// Throws for the clashes since it was last called. Call it after loading a library of ops.
void check_op_registrations();

const OpInfo* find_op(OpTable table, std::string_view name);  // Null if there is none.
std::vector<const OpInfo*> all_ops(OpTable table);            // In order of name.

// Unboxing, as generated tables need it: one function for each C++ type of the API. Handles are
// returned by reference; copy one to pass it to an in-place op.
const Tensor& unbox_tensor(const Value& value);
std::optional<Tensor> unbox_optional_tensor(const Value& value);
const std::vector<Tensor>& unbox_tensors(const Value& value);
std::optional<std::vector<Tensor>> unbox_optional_tensors(const Value& value);
const Scalar& unbox_scalar(const Value& value);  // Then .to<bool>(), .to<int32_t>() and so on.
const IntArray& unbox_int_array(const Value& value);
const std::vector<Scalar>& unbox_scalars(const Value& value);
template <class T>  // For int, int64_t, float, double and bool.
std::vector<T> unbox_vector(const Value& value);
const std::string& unbox_string(const Value& value);
const std::vector<std::string>& unbox_strings(const Value& value);
DType unbox_dtype(const Value& value);
Device unbox_place(const Value& value);

// Boxing results. An undefined tensor becomes std::monostate.
void box(Value& result, Tensor tensor);
void box(Value& result, std::vector<Tensor> tensors);
void box(Value& result, const std::optional<Tensor>& tensor);
void box(Value& result, const std::optional<std::vector<Tensor>>& tensors);

}  // namespace oarlock

// What every run of a graph agrees on about each value: its kind, dtype, sizes and device.
//
// Types are inferred, by the ops' own shape rules, from what `ValueInfo::declared` says of the
// inputs and the captured tensors. `Program` holds each run to those declarations, and gives a run
// that breaks one a plan that was made without any.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cc/graph/ir.h"

namespace oarlock::graph {

// A number, or a name for one that only a run knows, or neither.
struct Size {
  bool is_known() const { return oarlock::is_known(number); }
  bool is_named() const { return of >= 0; }
  friend bool operator==(const Size&, const Size&) = default;

  int64_t number = kUnknownDim;
  // The name: it is this axis of that value. In a loop, that is the value of the same round.
  ValueId of = -1;
  int32_t axis = 0;
};

// Whether the two are equal in every run.
inline bool surely_equal(Size a, Size b) { return a == b && (a.is_known() || a.is_named()); }

struct Type {
  enum class Kind : uint8_t {
    ANY,
    NOTHING,  // No run gets a value here, but for what the two `may_be` flags allow.
    NUMBER,
    TENSOR,
    LIST,
  };

  static Type of(const Datum& datum);
  static Type tensor(const TensorMeta& meta, Device device);

  // Whether it is a strided tensor of known dtype and rank in every run that assigns it.
  bool is_tensor() const { return kind == Kind::TENSOR && sizes && !may_be_none; }
  bool may_hold_tensor() const;
  Shape shape() const;  // Needs `sizes`. It has kUnknownDim for those that are not known.
  bool admits(const Datum& datum) const;  // Names aside.

  friend bool operator==(const Type&, const Type&) = default;

  Kind kind = Kind::ANY;
  bool may_be_none = false;
  bool may_be_undefined = false;
  DType dtype = DType::UNDEFINED;          // Of a tensor or a number, if it is known.
  bool on_cpu = false;                     // The tensor is known to be.
  std::optional<std::vector<Size>> sizes;  // Of a tensor that is strided, and of a known dtype.
  Size value;                              // Of an int.
  std::vector<Type> items;                 // One for each item of a list, or else one for all.
  bool any_length = false;
};

// The narrowest type that admits all that either does.
Type join(const Type& a, const Type& b);

// Of a resolved graph, as it would run on this thread. Infer them again after changing it.
class Types {
 public:
  explicit Types(const Graph& graph);

  // Kind::ANY for a value that was added since.
  const Type& operator[](ValueId value) const;

 private:
  std::vector<Type> types_;
};

// Gives the graph's inputs these types, in order.
void declare_inputs(Graph& graph, const std::vector<Type>& types);
// Gives each captured tensor the type that it has, widened by what `state.set` may make of it.
// Returns their values. The graph must be resolved.
std::vector<ValueId> declare_captured(Graph& graph);

}  // namespace oarlock::graph

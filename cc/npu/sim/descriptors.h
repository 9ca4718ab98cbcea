#pragma once

// aclnn's descriptors and executors.

#include <cstdint>
#include <functional>
#include <string>

#include "cc/npu/sim/machine.h"
#include "cc/npu/sim/view.h"

namespace npu_sim {

// The types of an operator's parameters. Each is made from the pointer that C passes, and refuses
// one that is stale, of another kind, or null unless its name starts with Maybe.
struct In : View {
  explicit In(Handle tensor);
};

struct Out : View {
  explicit Out(Handle tensor);
};

struct MaybeIn : View {
  explicit MaybeIn(Handle tensor);
};

struct MaybeOut : View {
  explicit MaybeOut(Handle tensor);
};

struct List : Views {
  explicit List(Handle list);
};

struct Ints : Dims {
  explicit Ints(Handle array);
};

struct Text : std::string {
  explicit Text(Handle text);
};

struct Scalar {
  explicit Scalar(Handle scalar);
  Number value;
  int type;
};

// Which gradients of a layer are wanted.
struct OutputMask {
  explicit OutputMask(Handle array);
  bool input, weight, bias;
};

// What the first phase of an operator leaves for the second to queue.
using Work = std::function<void()>;

// The executor holds on to each tensor that was named between these two calls.
void begin_plan(const char* op);
void create_executor(const char* op, Work work, uint64_t* workspace_size, Handle* executor);
int launch(const char* op, void* workspace, uint64_t workspace_size, Handle executor,
           Handle stream);

}  // namespace npu_sim

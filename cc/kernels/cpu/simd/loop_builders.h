// Turns a formula, written as a lambda, into a SpanLoop for each dtype.
// See Note [One definition for each instruction set] in vector.h.
#pragma once

#include <utility>

#include "cc/kernels/cpu/simd/span_loop.h"
#include "cc/kernels/cpu/simd/vector.h"

// Starts the definition of an op's loops for the instruction set being compiled.
#define OARLOCK_LOOP(op) \
  template <>            \
  SpanLoop compiled_loop<kIsa, op>(DType dtype)

namespace oarlock::cpu {
namespace {

template <class... Ts>
struct Types {};
using Floats = Types<float, double>;
using Numbers = Types<float, double, int32_t, int64_t>;

template <class Formula, class T, class... Arguments>
constexpr size_t arity_of() {
  if constexpr (std::is_invocable_v<Formula, Arguments...>) {
    return sizeof...(Arguments);
  } else {
    return arity_of<Formula, T, T, Arguments...>();
  }
}

// Gives `loop` its last few elements as one padded vector, so that it needs no code for them.
template <class T>
[[gnu::noinline, gnu::flatten]] void run_padded(SpanLoop loop, size_t arity,
                                                const void* const* inputs, unsigned repeated,
                                                T* out, Part<T> last) {
  T padded[kMaxLoopInputs + 1][kLanes<T>];
  const void* sources[kMaxLoopInputs];
  for (size_t i = 0; i < arity; ++i) {
    sources[i] = inputs[i];
    if (repeated >> i & 1) continue;
    last.load(static_cast<const T*>(inputs[i])).store_unaligned(padded[i]);
    sources[i] = padded[i];
  }
  loop(sources, repeated, padded[kMaxLoopInputs], kLanes<T>);
  last.store(out, Vec<T>::load_unaligned(padded[kMaxLoopInputs]));
}

// Reads an input in blocks. A repeated value is read from a block of copies, again and again, so
// one loop serves every mix of repeated and ordinary inputs.
template <class T>
struct BlockReader {
  template <size_t kBlock>
  BlockReader(const void* input, bool repeated, T (&copies)[kBlock])
      : data(static_cast<const T*>(input)), index_mask(repeated ? 0 : -1) {
    if (!repeated) return;
    const T value = *data;
    for (T& copy : copies) copy = value;
    data = copies;
  }
  const T* at(int64_t index) const { return data + (index & index_mask); }

  const T* data;
  int64_t index_mask;
};

// The formula takes and returns vectors, kUnroll of them in each round.
// `caller` is the SpanLoop that this is the body of.
template <class Formula, class T, int kUnroll, size_t... I>
void apply_to_vectors(SpanLoop caller, const void* const* inputs, unsigned repeated, void* out,
                      int64_t count) {
  constexpr int64_t kBlock = kUnroll * kLanes<T>;
  alignas(64) T copies[sizeof...(I)][kBlock];
  const BlockReader<T> readers[] = {{inputs[I], (repeated >> I & 1) != 0, copies[I]}...};
  T* results = static_cast<T*>(out);
  const auto compute = [&](int64_t block, int64_t offset) -> Vec<T> {
    return Formula{}(Vec<T>::load_unaligned(readers[I].at(block) + offset)...);
  };
  int64_t i = 0;
  for (; kUnroll > 1 && i + kBlock <= count; i += kBlock) {
    // With every store last, the compiler is free to interleave the formulas.
    Vec<T> values[kUnroll];
#pragma GCC unroll 4
    for (int v = 0; v < kUnroll; ++v) values[v] = compute(i, v * kLanes<T>);
#pragma GCC unroll 4
    for (int v = 0; v < kUnroll; ++v) values[v].store_unaligned(results + i + v * kLanes<T>);
  }
  for (; i + kLanes<T> <= count; i += kLanes<T>) compute(i, 0).store_unaligned(results + i);
  if (i < count) run_padded<T>(caller, sizeof...(I), inputs, repeated, results, {i, count - i});
}

template <class Formula, class T, int kUnroll, size_t... I>
[[gnu::flatten]] void run_vectors(const void* const* inputs, unsigned repeated, void* out,
                                  int64_t count) {
  apply_to_vectors<Formula, T, kUnroll, I...>(&run_vectors<Formula, T, kUnroll, I...>, inputs,
                                              repeated, out, count);
}

// Marks a formula that is one long chain of steps. The processor sees too little of that at a time
// to overlap one vector's steps with the next one's, so the compiler interleaves those of several.
template <class Formula>
struct Interleaved : Formula {};

template <class Formula>
Interleaved<Formula> interleaved(Formula) {
  return {};
}

template <class Formula, size_t... I>
[[gnu::flatten, gnu::optimize("schedule-insns", "sched-pressure")]] void run_interleaved(
    const void* const* inputs, unsigned repeated, void* out, int64_t count) {
  apply_to_vectors<Formula, float, 4, I...>(&run_interleaved<Formula, I...>, inputs, repeated, out,
                                            count);
}

// A chain that is quicker still when it is cut in two, and each half has a loop to itself. `Second`
// takes the result of `First`, and then the inputs again.
template <class First, class Second>
struct InTwoSteps {
  template <class... V>
    requires std::is_invocable_v<First, V...>
  auto operator()(V... inputs) const {
    return Second{}(First{}(inputs...), inputs...);
  }
};

template <class First, class Second>
InTwoSteps<First, Second> in_two_steps(First, Second) {
  return {};
}

template <class First, class Second, size_t... I>
[[gnu::flatten]] void run_in_two_steps(const void* const* inputs, unsigned repeated, void* out,
                                       int64_t count) {
  using V = Vec<float>;
  constexpr int64_t kStep = V::size, kBlock = 64 * kStep;
  alignas(64) float copies[sizeof...(I)][kStep];
  const BlockReader<float> readers[] = {{inputs[I], (repeated >> I & 1) != 0, copies[I]}...};
  float* results = static_cast<float*>(out);
  const int64_t whole = count / kStep * kStep;
  for (int64_t begin = 0; begin < whole; begin += kBlock) {
    const int64_t end = whole - begin < kBlock ? whole : begin + kBlock;
    V halfway[kBlock / kStep];
    V* next = halfway;
    for (int64_t i = begin; i < end; i += kStep) {
      *next++ = First{}(V::load_unaligned(readers[I].at(i))...);
    }
    next = halfway;
    for (int64_t i = begin; i < end; i += kStep) {
      Second{}(*next++, V::load_unaligned(readers[I].at(i))...).store_unaligned(results + i);
    }
  }
  if (whole == count) return;
  run_padded<float>(&run_in_two_steps<First, Second, I...>, sizeof...(I), inputs, repeated, results,
                    {whole, count - whole});
}

// The formula takes elements, and may return another type. With blocks of a fixed size above one,
// the compiler vectorises it.
template <class Formula, class T, int64_t kBlock, size_t... I>
[[gnu::flatten]] void run_elements(const void* const* inputs, unsigned repeated, void* out,
                                   int64_t count) {
  T copies[sizeof...(I)][kBlock];
  const BlockReader<T> readers[] = {{inputs[I], (repeated >> I & 1) != 0, copies[I]}...};
  auto* results = static_cast<decltype(Formula{}(*readers[I].data...))*>(out);
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    const T* const blocks[] = {readers[I].at(i)...};
#pragma GCC ivdep
    for (int64_t j = 0; j < kBlock; ++j) results[i + j] = Formula{}(blocks[I][j]...);
  }
  for (; i < count; ++i) results[i] = Formula{}(*readers[I].at(i)...);
}

template <class Formula, class T, int kUnroll = 1>
constexpr SpanLoop kVectorLoop = []<size_t... I>(std::index_sequence<I...>) {
  return &run_vectors<Formula, T, kUnroll, I...>;
}(std::make_index_sequence<arity_of<Formula, Vec<T>>()>());

#ifdef OARLOCK_COMPILING_AVX2
template <class Formula>
constexpr SpanLoop kVectorLoop<Interleaved<Formula>, float, 1> =
    []<size_t... I>(std::index_sequence<I...>) {
      return &run_interleaved<Formula, I...>;
    }(std::make_index_sequence<arity_of<Formula, Vec<float>>()>());
#endif

template <class First, class Second>
constexpr SpanLoop kVectorLoop<InTwoSteps<First, Second>, float, 1> =
    []<size_t... I>(std::index_sequence<I...>) {
      return &run_in_two_steps<First, Second, I...>;
    }(std::make_index_sequence<arity_of<First, Vec<float>>()>());

template <class Formula, class T, int64_t kBlock>
constexpr SpanLoop kElementLoop = []<size_t... I>(std::index_sequence<I...>) {
  return &run_elements<Formula, T, kBlock, I...>;
}(std::make_index_sequence<arity_of<Formula, T>()>());

// Unrolling is for a formula of a few quick steps, which the loop's own counting would hold back.
// Only floats are given the code for it.
template <int kUnroll = 1, class Formula, class... Ts>
SpanLoop vector_loop(DType dtype, Types<Ts...>, Formula) {
  SpanLoop loop = nullptr;
  ((loop = dtype == dtype_of<Ts>           ? kVectorLoop < Formula, Ts,
    std::is_integral_v<Ts> ? 1 : kUnroll > : loop),
   ...);
  return loop;
}

template <class Formula>
SpanLoop float_loop(DType dtype, Formula formula) {
  return vector_loop(dtype, Floats{}, formula);
}

template <int64_t kBlock = 1, class Formula, class... Ts>
SpanLoop element_loop(DType dtype, Types<Ts...>, Formula) {
  SpanLoop loop = nullptr;
  ((loop = dtype == dtype_of<Ts> ? kElementLoop<Formula, Ts, kBlock> : loop), ...);
  return loop;
}

template <class T>
T first_value(const void* input) {
  return *static_cast<const T*>(input);
}

// One of two loops, by the flag that is their input number kFlag.
template <size_t kFlag, class IfSet, class IfClear, class T>
void run_by_flag(const void* const* inputs, unsigned repeated, void* out, int64_t count) {
  const bool set = first_value<T>(inputs[kFlag]) != 0;
  (set ? kVectorLoop<IfSet, T> : kVectorLoop<IfClear, T>)(inputs, repeated, out, count);
}

template <size_t kFlag, class IfSet, class IfClear, class... Ts>
SpanLoop flagged_loop(DType dtype, Types<Ts...>, IfSet, IfClear) {
  SpanLoop loop = nullptr;
  ((loop = dtype == dtype_of<Ts> ? &run_by_flag<kFlag, IfSet, IfClear, Ts> : loop), ...);
  return loop;
}

}  // namespace
}  // namespace oarlock::cpu

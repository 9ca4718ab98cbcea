// What the engine does to gradients between nodes. It is all recorded if recording is on.
#pragma once

#include "cc/autograd/node.h"

namespace oarlock::autograd {

// A gradient that may be written in place: itself if nobody else can see it, and else a copy.
// Gradient ops pass their arguments on uncopied where they can.
Tensor exclusive(const Tensor& gradient);

// The gradient in the dtype of its tensor. Throws if its shape or device is not that tensor's.
Tensor conform(Tensor gradient, const Node::Output& tensor);

// `total += gradient`, reusing the memory of either if nobody else can see it.
void add_gradient(Tensor& total, Tensor gradient);

// Adds to a tensor's `grad`. Its handles see the sum, but nothing else that shares its memory does.
void accumulate(Accumulator& accumulator, Tensor gradient);

// Makes a gradient that is computed on one stream safe to use on another.
void hand_over(const Tensor& gradient, Stream producer, Stream consumer);

}  // namespace oarlock::autograd

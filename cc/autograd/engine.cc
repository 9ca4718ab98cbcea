#include "cc/autograd/engine.h"

#include <algorithm>
#include <compare>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "cc/autograd/gradient_math.h"
#include "cc/autograd/history.h"
#include "cc/autograd/hooks.h"
#include "cc/autograd/leaf_watcher.h"
#include "cc/autograd/selection.h"
#include "cc/autograd/variable.h"
#include "cc/core/copy.h"
#include "cc/core/op_observer.h"
#include "cc/core/stream_guard.h"

namespace oarlock::autograd {
namespace {

// The stream on which a node's tensors on `device` are computed. Outside a node's own device, and
// for leaves, that is the caller's.
Stream stream_of(const Node* node, Device device) {
  return node && node->stream.device == device ? node->stream : current_stream(device);
}

std::optional<Stream> unless_cpu(Stream stream) {
  return stream.device.is_cpu() ? std::nullopt : std::optional(stream);
}

std::vector<Tensor> those_defined(std::span<const Tensor> tensors) {
  std::vector<Tensor> defined;
  std::ranges::copy_if(tensors, std::back_inserter(defined), &Tensor::defined);
  return defined;
}

// The two ways to run a node's gradient function. A pass is compiled for each.
struct Unobserved {
  void operator()(Node& node, std::span<const Tensor>, BackwardCall& call) const {
    node.function.run(node.function.state, call);
  }
};
struct Observed {
  void operator()(Node& node, std::span<const Tensor> grads, BackwardCall& call) const {
    const auto run = [&] {
      Unobserved()(node, grads, call);
      return those_defined(call.all_results());
    };
    observer.observe({.name = node.name,
                      .phase = ObservedOp::Phase::BACKWARD,
                      .origin = node.origin ? node.origin : "",
                      .inputs = those_defined(grads),
                      .run = run});
  }

  OpObserver& observer;
};

// One backward pass. It runs nodes newest first, so that all the gradients of a node's outputs have
// arrived by its turn, with no need to count them beforehand.
class Pass {
 public:
  // Gradients go to every leaf,
  Pass(bool retain_graph, WatchedLeaves& watched)
      : retain_graph_(retain_graph), watched_(&watched) {}
  // or else to `captured`.
  Pass(bool retain_graph, const Selection& selection, std::span<Tensor> captured)
      : retain_graph_(retain_graph), selection_(&selection), captured_(captured) {}

  void run(const std::vector<Edge>& roots, std::vector<Tensor> root_grads) {
    for (size_t i = 0; i < roots.size(); ++i) {
      if (wants(roots[i])) send(nullptr, roots[i], std::move(root_grads[i]));
    }
    OpObserver* observer = op_observer();
    observer ? run_nodes(Observed{*observer}) : run_nodes(Unobserved());
  }

 private:
  void run_nodes(const auto& differentiate) {
    while (!waiting_.empty()) {
      auto next = waiting_.extract(waiting_.begin());
      Node& node = *next.mapped().node.get();
      try {
        run_node(node, next.mapped().grads, differentiate);
      } catch (Error& error) {
        if (!node.is_accumulator) error.name_op(join_message({"backward of ", node.name}));
        throw;
      }
    }
  }

  // The greatest runs first. A watched leaf follows its last use, and other leaves come last.
  struct Turn {
    uint64_t place;
    bool is_op;
    uint64_t sequence;
    const Node* node;  // Nodes of two threads may have one number, if neither points at the other.

    auto operator<=>(const Turn&) const = default;
  };
  Turn turn_of(const Node& node) const {
    if (!node.is_accumulator) return {node.sequence, true, node.sequence, &node};
    return {watched_ ? watched_->last_use(node) : 0, false, node.sequence, &node};
  }
  struct Waiting {
    Shared<Node> node;
    SmallVector<Tensor, 1> grads;  // One for each of its outputs.
  };

  bool wants(const Edge& edge) const {
    return selection_ ? selection_->wants(edge) : static_cast<bool>(edge);
  }

  // Called with the caller's streams current.
  void send(const Node* producer, const Edge& edge, Tensor gradient) {
    Node& consumer = *edge.node.get();
    OptionalStreamGuard guard;
    if (const Device device = gradient.device(); !device.is_cpu()) {
      const Stream stream = stream_of(&consumer, device);
      hand_over(gradient, stream_of(producer, device), stream);
      guard.reset_stream(stream);
    }
    gradient = conform(std::move(gradient), output_at(edge));

    Waiting& waiting = waiting_[turn_of(consumer)];
    if (!waiting.node) {
      waiting.node = edge.node;
      waiting.grads.grow_to(consumer.outputs.size());
    }
    add_gradient(waiting.grads[edge.output], std::move(gradient));
  }

  void run_node(Node& node, std::span<Tensor> grads, const auto& differentiate) {
    OARLOCK_CHECK(!node.is_accumulator || !node.refusal, Error, node.refusal);
    run_hooks(node, grads);
    if (selection_) {
      for (const size_t index : selection_->inputs_at(&node)) {
        captured_[index] = for_caller(node, grads[selection_->input(index).output]);
      }
    } else if (node.is_accumulator) {
      accumulate(static_cast<Accumulator&>(node), std::move(grads[0]));
      return watched_->announce(node);
    }

    SmallVector<bool, 8> wanted;
    for (const Node::Input& input : node.inputs) {
      wanted.push_back(wants(input.edge));
      OARLOCK_CHECK(!wanted.back() || input.slot != kNoSlot, NotImplementedError, node.refusal);
    }
    if (std::ranges::find(wanted, true) == wanted.end()) return;

    BackwardCall call(node, grads, wanted, retain_graph_);
    {
      const OptionalStreamGuard guard(unless_cpu(node.stream));
      differentiate(node, grads, call);
    }
    // A result that is one of these passed on may now be the only handle on its memory.
    for (Tensor& gradient : grads) gradient = Tensor();
    for (size_t i = 0; i < wanted.size(); ++i) {
      Tensor gradient = call.take_result(i);
      if (gradient.defined()) send(&node, node.inputs[i].edge, std::move(gradient));
    }
  }

  void run_hooks(Node& node, std::span<Tensor> grads) {
    std::shared_ptr<HookList> hooks;
    {
      const std::lock_guard guard(node.lock);
      hooks = node.hooks;
    }
    if (!hooks) return;
    const std::vector<HookList::Entry> entries = hooks->entries();
    for (const HookList::Entry& entry : entries) {
      Tensor& gradient = grads[entry.output];
      if (!entry.hook || !gradient.defined()) continue;
      const OptionalStreamGuard guard(unless_cpu(node.stream));
      gradient = exclusive(gradient);
      if (Tensor replacement = (*entry.hook)(gradient); replacement.defined()) {
        gradient = conform(std::move(replacement), node.outputs[entry.output]);
      }
    }
    for (const HookList::Entry& entry : entries) {
      const Tensor& gradient = grads[entry.output];
      if (selection_ || !entry.accumulator || !gradient.defined()) continue;
      accumulate(static_cast<Accumulator&>(*entry.accumulator.get()), for_caller(node, gradient));
    }
  }

  static Tensor for_caller(const Node& node, const Tensor& gradient) {
    if (gradient.defined() && !gradient.device().is_cpu()) {
      hand_over(gradient, stream_of(&node, gradient.device()), current_stream(gradient.device()));
    }
    return gradient;
  }

  bool retain_graph_;
  WatchedLeaves* watched_ = nullptr;
  const Selection* selection_ = nullptr;
  std::span<Tensor> captured_;
  std::map<Turn, Waiting, std::greater<>> waiting_;
};

std::vector<Edge> edges_of(const std::vector<Tensor>& tensors, const char* role) {
  OARLOCK_CHECK(!tensors.empty(), ValueError, "expected at least one ", role);
  std::vector<Edge> edges;
  for (const Tensor& tensor : tensors) {
    OARLOCK_CHECK(tensor.defined(), TypeError, role, " ", edges.size(), " is not a tensor");
    edges.push_back(edge_of(tensor));
    OARLOCK_CHECK(edges.back(), Error, role, " ", edges.size() - 1, " (", tensor,
                  ") has no gradient: its stop_gradient is true, because it was computed under "
                  "no_grad() or from no tensor that requires a gradient");
  }
  return edges;
}

std::vector<Tensor> starting_grads(const std::vector<Tensor>& outputs, std::vector<Tensor> given) {
  OARLOCK_CHECK(given.empty() || given.size() == outputs.size(), ValueError, "got ", given.size(),
                " gradients for ", outputs.size(), " outputs");
  given.resize(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (given[i].defined()) continue;
    const Tensor& output = outputs[i];
    const Tensor& elements = output.is_sparse() ? output.sparse().values : output;
    given[i] = Tensor::empty(elements.shape(), output.dtype(), output.device());
    fill_with(given[i], 1);
    if (output.is_sparse()) {
      SparseParts parts = output.sparse();
      parts.values = given[i];
      given[i] = Tensor::from_sparse(output.layout(), output.shape(), std::move(parts));
    }
  }
  return given;
}

}  // namespace

void backward(const std::vector<Tensor>& outputs, const std::vector<Tensor>& output_grads,
              bool retain_graph) {
  const std::vector<Edge> roots = edges_of(outputs, "output");
  const GradModeGuard mode(false);
  WatchedLeaves watched(roots);
  try {
    Pass(retain_graph, watched).run(roots, starting_grads(outputs, output_grads));
    watched.end(/*failed=*/false);
  } catch (const std::exception&) {
    watched.end(/*failed=*/true);
    throw;
  }
}

std::vector<Tensor> gradients(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& output_grads,
                              const GradientOptions& options) {
  const std::vector<Edge> roots = edges_of(outputs, "output");
  std::vector<Edge> constants;
  for (const Tensor& constant : options.constants) {
    if (constant.defined()) constants.push_back(edge_of(constant));
  }
  const Selection selection(roots, edges_of(inputs, "input"), std::move(constants));

  const GradModeGuard mode(options.create_graph);
  std::vector<Tensor> results(inputs.size());
  Pass(options.retain_graph, selection, results).run(roots, starting_grads(outputs, output_grads));
  for (size_t i = 0; i < results.size(); ++i) {
    OARLOCK_CHECK(results[i].defined() || options.allow_unused, ValueError, "input ", i, " (",
                  inputs[i], ") does not reach the outputs; pass allow_unused=True to get None");
    if (results[i].defined()) results[i] = exclusive(results[i]);
  }
  return results;
}

}  // namespace oarlock::autograd

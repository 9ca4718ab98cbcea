// Which nodes can be terms of a row program. Only fuse_rows.cc needs this.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cc/graph/ir.h"
#include "cc/graph/row_program.h"
#include "cc/graph/types.h"

namespace oarlock::graph {

// What all the terms of a row program agree on.
struct RowFrame {
  friend bool operator==(const RowFrame&, const RowFrame&) = default;

  DType dtype;
  Shape row_shape;  // Sizes that are unknown here are compared by the kernel.
  bool has_column_axis;
  std::optional<bool> record;
};

// One op as terms, with the node that makes or unpacks its list if it has one.
struct RowMatch {
  // The term is what the value is as an input of the program, or its NUMBER.
  struct Operand {
    ValueId value;
    RowProgram::Term term;
  };
  // The term lacks its operands.
  struct Result {
    ValueId value;
    RowProgram::Term term;
  };

  size_t node_count = 1;
  RowFrame frame;
  std::vector<Operand> operands = {};
  std::vector<Result> results = {};
};

class RowMatcher {
 public:
  RowMatcher(const Graph& graph, const Environment& environment, const std::vector<int>& uses)
      : graph_(graph), environment_(environment), uses_(uses), types_(graph) {}

  // What `nodes` start with.
  std::optional<RowMatch> match(std::span<const Node> nodes) const;

 private:
  std::optional<RowMatch> start(const Node& node, ValueId result, RowProgram::Kind kind) const;
  bool add_operand(RowMatch& match, ValueId value, bool may_be_shared) const;
  std::optional<RowMatch> match_formula(const Node& node) const;
  std::optional<RowMatch> match_linear(const Node& node) const;
  std::optional<RowMatch> match_concat(const Node& list, const Node& node) const;
  std::optional<RowMatch> match_columns(const Node& node, std::span<const ValueId> views) const;

  const Graph& graph_;
  const Environment& environment_;
  const std::vector<int>& uses_;
  Types types_;
};

}  // namespace oarlock::graph

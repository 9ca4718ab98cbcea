#include <algorithm>
#include <map>
#include <unordered_map>

#include "cc/graph/executor/primitives.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/passes/row_match.h"

namespace oarlock::graph {
namespace {

using Kind = RowProgram::Kind;

// A program's gradients all come at its end, and it holds its memory until then.
constexpr size_t kMostTerms = 4096;
constexpr int64_t kMostWeightElements = 1 << 20;

// Finds the values whose very tensors Python may get. It can hang hooks on those, or ask for their
// gradients, so each use of one has to pass through it on the tape.
class Sightings {
 public:
  explicit Sightings(const Graph& graph) : sources_(graph.values.size()) {
    pending_ = graph.main.results;
    for_each_node(graph.main, [&](const Node& node) { follow(node); });
  }

  std::vector<bool> seen() && {
    std::vector<bool> seen(sources_.size());
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      if (!seen[value])
        pending_.insert(pending_.end(), sources_[value].begin(), sources_[value].end());
      seen[value] = true;
    }
    return seen;
  }

 private:
  void follow(const Node& node) {
    const size_t count = node.outputs.size();
    if (node.form == Form::WHILE) {
      const Block& body = node.blocks[0];
      for (size_t i = 0; i < count; ++i) {
        sources_[node.outputs[i]] = {body.params[i]};
        sources_[body.params[i]] = {node.inputs[i + 1], body.results[i + 1]};
      }
    } else if (!node.blocks.empty()) {
      for (const Block& block : node.blocks) {
        for (size_t i = 0; i < count; ++i) sources_[node.outputs[i]].push_back(block.results[i]);
      }
    } else if (node.form == Form::PRIMITIVE && node.primitive->gives == Gives::LIKE_INPUTS) {
      // The first output stands for all, so that a long list costs its length and not its square.
      if (count > 0) sources_[node.outputs[0]] = node.inputs;
      for (size_t i = 1; i < count; ++i) sources_[node.outputs[i]] = {node.outputs[0]};
    } else if (has_effects(node) && !(node.form == Form::OP && only_draws(*node.op))) {
      pending_.insert(pending_.end(), node.inputs.begin(), node.inputs.end());
    }
  }

  static bool only_draws(const OpInfo& op) {
    return op.random && !std::string_view(op.name).ends_with('_');
  }

  std::vector<std::vector<ValueId>> sources_;  // By value: those whose tensors it may hold.
  std::vector<ValueId> pending_;
};

// A row program as it grows.
class Region {
 public:
  explicit Region(const RowFrame& frame) : frame_(frame) {}

  bool makes(ValueId value) const { return made_.contains(value); }
  bool feeds(const Node& node) const {
    return std::ranges::any_of(node.inputs, [&](ValueId value) { return makes(value); });
  }

  bool admits(const RowMatch& match) const {
    const auto is_not_rows = [&](const RowMatch::Operand& operand) {
      return makes(operand.value) && operand.term.kind != Kind::ROWS;
    };
    return match.frame == frame_ && std::ranges::none_of(match.operands, is_not_rows) &&
           program_.terms.size() < kMostTerms && weight_elements_ < kMostWeightElements;
  }

  void add(const RowMatch& match, size_t position, std::span<const Node> nodes) {
    std::vector<int> operands;
    for (const RowMatch::Operand& operand : match.operands) operands.push_back(term_for(operand));
    for (const auto& [value, term] : match.results) {
      made_[value] = {append(term), position};
      program_.terms.back().operands = operands;
    }
    for (const Node& node : nodes) {
      for (const ValueId input : node.inputs) {
        if (makes(input)) ++made_[input].uses_inside;
      }
    }
    for (size_t i = 0; i < nodes.size(); ++i) positions_.push_back(position + i);
  }

  const std::vector<size_t>& positions() const { return positions_; }

  // The positions of the nodes whose views are used outside. A kernel cannot hand those out.
  std::vector<size_t> escaping_views(const std::vector<int>& uses) const {
    std::vector<size_t> positions;
    for (const auto& [value, made] : made_) {
      if (program_.terms[made.term].kind == Kind::COLUMNS && uses[value] > made.uses_inside) {
        positions.push_back(made.position);
      }
    }
    return positions;
  }

  // A lone formula has nothing to gain. A lone product finds its bias's gradient on the way.
  bool is_worth_fusing() const {
    return made_.size() > 1 || program_.terms.back().kind == Kind::LINEAR;
  }

  Node fuse(std::vector<Node> nodes, const std::vector<int>& uses, const Environment& environment,
            Graph& graph) && {
    program_.dtype = frame_.dtype;
    program_.row_axes = frame_.row_shape.size();
    program_.has_column_axis = frame_.has_column_axis;
    std::vector<ValueId> outputs;
    for (const Node& node : nodes) {
      for (const ValueId value : node.outputs) {
        if (!makes(value) || uses[value] == made_[value].uses_inside) continue;
        outputs.push_back(value);
        program_.outputs.push_back(made_[value].term);
      }
    }
    return make_fused_node(kFusedRows, std::move(nodes), std::move(inputs_), outputs,
                           environment.recording_kernel(program_), graph);
  }

 private:
  struct Made {
    int term;
    size_t position;
    int uses_inside = 0;
  };

  int append(const RowProgram::Term& term) {
    program_.terms.push_back(term);
    return static_cast<int>(program_.terms.size()) - 1;
  }

  int term_for(const RowMatch::Operand& operand) {
    if (operand.term.kind == Kind::NUMBER) return append(operand.term);
    if (makes(operand.value)) return made_[operand.value].term;
    const auto [entry, is_new] = taken_.try_emplace({operand.value, operand.term.kind});
    if (is_new) {
      entry->second = append(operand.term);
      program_.inputs.push_back(entry->second);
      inputs_.push_back(operand.value);
      if (operand.term.kind == Kind::WEIGHT) weight_elements_ += numel_of(operand.term.shape);
    }
    return entry->second;
  }

  RowFrame frame_;
  RowProgram program_;
  std::vector<ValueId> inputs_;
  std::vector<size_t> positions_;  // Of its nodes in their block.
  std::unordered_map<ValueId, Made> made_;
  std::map<std::pair<ValueId, Kind>, int> taken_;  // The terms of the inputs.
  int64_t weight_elements_ = 0;
};

// A region's nodes neither write nor raise, so they can wait for the nodes between them, if those
// have no effects either.
class Fuser {
 public:
  Fuser(Graph& graph, const Environment& environment)
      : graph_(graph),
        environment_(environment),
        uses_(count_uses(graph)),
        seen_(Sightings(graph).seen()),
        matcher_(graph, environment, uses_) {}

  void fuse(Block& block) {
    const std::span<Node> nodes = block.nodes;
    Matches matches;
    for (size_t i = 0; i < nodes.size(); ++i) matches.push_back(matcher_.match(nodes.subspan(i)));

    std::vector<Node> kept;
    for (size_t next = 0; next < nodes.size();) {
      std::optional<Region> region = region_from(next, nodes, matches);
      if (!region) {
        if (nodes[next].form != Form::FUSED) {
          for (Block& nested : nodes[next].blocks) fuse(nested);
        }
        kept.push_back(std::move(nodes[next++]));
        continue;
      }
      std::vector<Node> members;
      for (const size_t position : region->positions()) {
        while (next < position) kept.push_back(std::move(nodes[next++]));
        members.push_back(std::move(nodes[next++]));
      }
      kept.push_back(std::move(*region).fuse(std::move(members), uses_, environment_, graph_));
    }
    block.nodes = std::move(kept);
  }

 private:
  using Matches = std::vector<std::optional<RowMatch>>;

  std::optional<Region> region_from(size_t first, std::span<const Node> nodes, Matches& matches) {
    while (matches[first]) {
      Region region = grow(first, nodes, matches);
      const std::vector<size_t> escaping = region.escaping_views(uses_);
      if (escaping.empty()) {
        return region.is_worth_fusing() ? std::optional(std::move(region)) : std::nullopt;
      }
      for (const size_t position : escaping) matches[position].reset();
    }
    return std::nullopt;
  }

  Region grow(size_t first, std::span<const Node> nodes, const Matches& matches) const {
    Region region(matches[first]->frame);
    size_t passed_over = 0;
    for (size_t next = first; next < nodes.size() && passed_over < kMostPassedOver;) {
      const std::optional<RowMatch>& match = matches[next];
      if (match && region.admits(*match)) {
        region.add(*match, next, nodes.subspan(next, match->node_count));
        if (std::ranges::any_of(match->results, [&](auto& made) { return seen_[made.value]; }))
          break;
        next += match->node_count;
        passed_over = 0;
        continue;
      }
      // A node with rows of its own starts another region.
      const Node& node = nodes[next];
      if (!node.blocks.empty() || has_effects(node) || region.feeds(node) ||
          (match && match->frame.has_column_axis)) {
        break;
      }
      ++next;
      ++passed_over;
    }
    return region;
  }

  // In a row. It keeps the search linear.
  static constexpr size_t kMostPassedOver = 16;

  Graph& graph_;
  const Environment& environment_;
  std::vector<int> uses_;
  std::vector<bool> seen_;
  RowMatcher matcher_;
};

}  // namespace

void fuse_rows(Graph& graph, const Environment& environment) {
  Fuser(graph, environment).fuse(graph.main);
}

}  // namespace oarlock::graph

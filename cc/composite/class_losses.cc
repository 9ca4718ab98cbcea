// Losses for many classes, or for their embeddings.
#include <bit>

#include "cc/composite/loss_reduction.h"
#include "cc/composite/values.h"

namespace oarlock::composite {
namespace {

// One label for each row, given as a vector or as a column.
Tensor classes_of(const Tensor& label, int64_t rows, int64_t classes) {
  const Tensor vector = flatten(label);
  check_shape_is("label", vector.meta(), {rows});
  return integers_within("label", vector, 0, add_dims(classes, -1));
}

// True before the first negative element of each row.
Tensor before_end(const Tensor& lists) { return equals(cumsum(lists < 0, {1}), 0); }

Tensor picked(const Tensor& rows, const Tensor& columns) {
  return flatten(take_along_axis(rows, unsqueeze(columns, {1}), 1, false));
}

struct Paths {
  Tensor nodes;
  Tensor choices;
};

// Nodes are numbered by level from the root, and the leaves follow them. Paths start at the leaf.
Paths paths_in_complete_tree(const Tensor& classes, int64_t leaves) {
  OARLOCK_CHECK(!is_known(leaves) || (leaves >= 2 && leaves <= INT32_MAX), ValueError,
                "num_classes must be from 2 to ", INT32_MAX, ", got ", leaves);
  const int64_t depth =
      is_known(leaves) ? std::bit_width(static_cast<uint64_t>(leaves - 1)) : leaves;
  const Tensor two = number(2, classes);
  const Tensor codes = floor_divide(unsqueeze(scale(classes, 1, size_scalar(leaves)), {1}),
                                    pow(two, positions(depth, classes)));
  return {scale(floor_divide(codes, two), 1, -1), remainder(codes, two)};
}

}  // namespace

Tensor multi_label_margin_loss(const Tensor& input, const Tensor& label,
                               const std::string& reduction) {
  check_rank_is("input", input.meta(), 2);
  check_rank_is("label", label.meta(), 2);
  check_shape_is("label", label.meta(), {input.size(0), label.size(1)});
  const Tensor lists = integers_within("label", label, -1, add_dims(input.size(1), -1));
  const Tensor is_listed = before_end(lists);
  const int64_t longest = count_in(sum(any(is_listed, {0})));
  const Tensor targets = part(replaced(lists, logical_not(is_listed), -1), 1, 0, longest);
  const Tensor x = widened(input, input.dtype());
  // One more column takes what is not listed.
  const Tensor marks = full({x.size(0), add_dims(x.size(1), 1)}, 0, x.dtype(), x.device());
  const Tensor places = replaced(targets, targets < 0, size_scalar(x.size(1)));
  const Tensor is_target =
      part(put_along_axis(marks, places, number(1, x), 1, "assign", true, false), 1, 0, -1);
  const Tensor own = unsqueeze(take_along_axis(x, clip(targets, 0), 1, false), {2});
  const Tensor excess = margin_excess(unsqueeze(x, {1}), own, unsqueeze(is_target, {1}));
  const Tensor totals = sum(zero_where(targets < 0, sum(excess, {2})), {1});
  return reduced(totals / number(size_scalar(x.size(1)), x), reduction, input.dtype());
}

Tensor npair_loss(const Tensor& anchor, const Tensor& positive, const Tensor& labels,
                  const Scalar& l2_reg) {
  check_rank_is("anchor", anchor.meta(), 2);
  check_shape_is("positive", positive.meta(), anchor.shape());
  const Tensor classes = flatten(labels);
  check_shape_is("labels", classes.meta(), {anchor.size(0)});
  const DType dtype = result_type(anchor.meta(), positive.meta());
  const Tensor x = widened(anchor, dtype), y = widened(positive, dtype);
  const Tensor alike = cast(equal(unsqueeze(classes, {1}), classes), x.dtype());
  const Tensor losses = -sum(alike * log_softmax(matmul(x, y, false, true)), {1}) / sum(alike, {1});
  const Tensor lengths = sum(square(x) + square(y), {1});
  return reduced(losses + lengths * (value_or(l2_reg, 0) / 4), "mean", dtype);
}

Tensor hsigmoid_loss(const Tensor& input, const Tensor& label, int64_t num_classes,
                     const Tensor& weight, const std::optional<Tensor>& bias,
                     const std::optional<Tensor>& path_table,
                     const std::optional<Tensor>& path_code, bool /*is_sparse*/) {
  check_rank_is("input", input.meta(), 2);
  check_rank_is("weight", weight.meta(), 2);
  check_shape_is("weight", weight.meta(), {weight.size(0), input.size(1)});
  OARLOCK_CHECK(path_table.has_value() == path_code.has_value(), ValueError,
                "give both path_table and path_code, or neither");
  const Paths paths = path_table ? Paths{*path_table, *path_code}
                                 : paths_in_complete_tree(
                                       classes_of(label, input.size(0), num_classes), num_classes);
  check_rank_is("path_table", paths.nodes.meta(), 2);
  check_shape_is("path_table", paths.nodes.meta(), {input.size(0), paths.nodes.size(1)});
  check_shape_is("path_code", paths.choices.meta(), paths.nodes.shape());
  const DType dtype = input.dtype();
  const Tensor is_on_path = before_end(paths.nodes);
  const Tensor nodes = only_where(is_on_path, paths.nodes);
  Tensor scores =
      sum(widened(embedding(nodes, weight), dtype) * unsqueeze(widened(input, dtype), {1}), {2});
  if (bias) {
    check_shape_is("bias", flatten(*bias).meta(), {weight.size(0)});
    scores = scores + widened(index(flatten(*bias), {nodes}, {0}), dtype);
  }
  const Tensor losses = -log_sigmoid(where(equals(paths.choices, 0), -scores, scores));
  return with_dtype(sum(only_where(is_on_path, losses), {1}, DType::UNDEFINED, true), dtype);
}

std::tuple<Tensor, Tensor> class_center_sample(const Tensor& label, int64_t num_classes,
                                               int64_t num_samples, bool group) {
  OARLOCK_CHECK(!group, ValueError, "group must be None or False, since there is one process");
  check_rank_is("label", label.meta(), 1);
  OARLOCK_CHECK(
      !is_known(Shape{num_classes, num_samples}) || (num_samples > 0 && num_samples <= num_classes),
      ValueError, "num_samples must be from 1 to num_classes, got ", num_samples, " and ",
      num_classes);
  const Tensor classes = integers_within("label", label, 0, add_dims(num_classes, -1));
  const Tensor is_present =
      scatter(full({num_classes}, 0, DType::INT64, label.device()), classes, full_like(classes, 1));
  const Tensor turns = replaced(randperm(size_scalar(num_classes), DType::INT64, label.device()),
                                is_present > 0, -1);
  const int64_t count =
      count_in(maximum(sum(is_present), number(size_scalar(num_samples), classes)));
  const Tensor sampled = part(argsort(turns, 0, false, true), 0, 0, count);
  const Tensor places = index_select(scale(cumsum(is_present), 1, -1), classes);
  return {with_dtype(places, label.dtype()), with_dtype(sampled, label.dtype())};
}

std::tuple<Tensor, Tensor> adaptive_log_softmax_with_loss(const Tensor& input, const Tensor& label,
                                                          const Tensor& head_weight,
                                                          const std::vector<Tensor>& tail_weights,
                                                          const IntArray& cutoffs,
                                                          const std::optional<Tensor>& head_bias) {
  OARLOCK_CHECK(label.rank() <= 1 && input.rank() == label.rank() + 1, ValueError,
                "expected one or more rows and a label for each, got the shapes ", input.shape(),
                " and ", label.shape());
  OARLOCK_CHECK(!cutoffs.empty() && tail_weights.size() == 2 * (cutoffs.size() - 1), ValueError,
                "expected two tail weights for each cutoff after the first, got ",
                tail_weights.size(), " for ", cutoffs);
  const auto clusters = static_cast<int64_t>(cutoffs.size() - 1);
  const Tensor x = label.rank() == 0 ? unsqueeze(input, {0}) : input;
  const Tensor classes = classes_of(label, x.size(0), cutoffs.back());
  check_shape_is("head_weight", head_weight.meta(), {x.size(1), add_dims(cutoffs[0], clusters)});

  const DType dtype = compute_dtype(x.dtype());
  Tensor in_head = classes;
  Tensor out = full({x.size(0)}, 0, dtype, x.device());
  for (int64_t i = 0; i < clusters; ++i) {
    const Tensor offsets = classes - number(size_scalar(cutoffs[i]), classes);
    const int64_t size = add_dims(cutoffs[i + 1], multiply_dims(cutoffs[i], -1));
    const Tensor is_member =
        (offsets > -1) & less_than(offsets, number(size_scalar(size), classes));
    const Tensor rows = flatten(nonzero(is_member));
    const Tensor scores = linear(linear(index_select(x, rows), tail_weights[2 * i], std::nullopt),
                                 tail_weights[2 * i + 1], std::nullopt);
    check_shape_is("a cluster's scores", scores.meta(), {rows.size(0), size});
    out = oarlock::index_add(out, rows, 0,
                             picked(log_softmax(scores, -1, dtype), index_select(offsets, rows)));
    in_head = replaced(in_head, is_member, size_scalar(add_dims(cutoffs[0], i)));
  }
  out = out + picked(log_softmax(linear(x, head_weight, head_bias), -1, dtype), in_head);
  return {with_dtype(label.rank() == 0 ? squeeze(out, {0}) : out, x.dtype()),
          reduced(-out, "mean", x.dtype())};
}

}  // namespace oarlock::composite

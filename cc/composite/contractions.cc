// Sums of products over named axes, each done as a matrix product.
#include <algorithm>
#include <string_view>

#include "cc/composite/rows.h"

namespace oarlock::composite {
namespace {

// A letter stands for itself. The axes of an ellipsis are ..., -2, -1, so that they broadcast.
using Labels = std::vector<int>;

struct Term {
  Tensor value;
  Labels labels;

  int axis(int label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }
  int64_t size(int label) const { return value.size(axis(label)); }
};

bool has(const Labels& labels, int label) { return std::ranges::count(labels, label) > 0; }

Labels joined(Labels first, const Labels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Tensor arranged(const Term& term, const Labels& order) {
  IntArray perm;
  for (int label : order) perm.push_back(term.axis(label));
  return transpose(term.value, perm);
}

// Takes the diagonal wherever a label repeats.
Term without_repeats(Term term) {
  for (int axis = 0; axis < std::ssize(term.labels);) {
    const int label = term.labels[axis];
    const int first = term.axis(label);
    if (first == axis) {
      ++axis;
      continue;
    }
    OARLOCK_CHECK(dims_agree(term.value.size(first), term.value.size(axis)), ValueError,
                  "the axes of a repeated label differ in size, in the shape ", term.value.shape());
    term.value = diagonal(term.value, 0, first, axis);
    term.labels.erase(term.labels.begin() + axis);
    term.labels.erase(term.labels.begin() + first);
    term.labels.push_back(label);
    axis = 0;
  }
  return term;
}

// Sums over the labels that are not `needed`.
Term keeping(const Term& term, const Labels& needed) {
  Labels kept;
  IntArray summed;
  for (int label : term.labels) {
    if (has(needed, label)) {
      kept.push_back(label);
    } else {
      summed.push_back(term.axis(label));
    }
  }
  return {summed.empty() ? term.value : sum(term.value, summed, term.value.dtype()), kept};
}

// The term as matrices, with the `batch` axes in front.
Tensor matrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  Shape shape;
  for (int label : batch) shape.push_back(term.size(label));
  for (const Labels* group : {&rows, &columns}) {
    int64_t size = 1;
    for (int label : *group) size = multiply_dims(size, term.size(label));
    shape.push_back(size);
  }
  return reshape(arranged(term, joined(joined(batch, rows), columns)), shape);
}

// The product of two terms, summed over the labels that are not `needed`.
Term contracted(Term x, Term y, const Labels& needed) {
  x = keeping(x, joined(needed, y.labels));
  y = keeping(y, joined(needed, x.labels));
  Labels batch, summed, rows, columns;
  Shape x_shape = x.value.shape();
  Shape y_shape = y.value.shape();
  for (int label : x.labels) {
    if (!has(y.labels, label)) {
      rows.push_back(label);
      continue;
    }
    const int64_t x_size = x.size(label);
    const int64_t y_size = y.size(label);
    OARLOCK_CHECK(dims_agree(x_size, y_size) || x_size == 1 || y_size == 1, ValueError,
                  "axes that are paired have the sizes ", x_size, " and ", y_size);
    if (has(needed, label)) {
      batch.push_back(label);
    } else {
      summed.push_back(label);
      x_shape[x.axis(label)] = y_shape[y.axis(label)] = broadcast_shapes({x_size}, {y_size})[0];
    }
  }
  for (int label : y.labels) {
    if (!has(x.labels, label)) columns.push_back(label);
  }
  if (x_shape != x.value.shape()) x.value = expand(x.value, x_shape);
  if (y_shape != y.value.shape()) y.value = expand(y.value, y_shape);
  const Tensor left = matrices(x, batch, rows, summed);
  const Tensor right = matrices(y, batch, summed, columns);
  const Tensor product = summed.empty() ? left * right : matmul(left, right);
  Shape shape;
  for (size_t axis = 0; axis < batch.size(); ++axis) shape.push_back(product.size(axis));
  for (int label : rows) shape.push_back(x.size(label));
  for (int label : columns) shape.push_back(y.size(label));
  return {reshape(product, shape), joined(joined(batch, rows), columns)};
}

constexpr std::string_view kEllipsis = "...";

// The labels of one side or operand, in which an ellipsis stands for `hidden` axes.
Labels parsed(std::string_view text, int64_t hidden) {
  Labels labels;
  const size_t ellipsis = text.find(kEllipsis);
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (at == ellipsis) {
      for (int64_t back = hidden; back > 0; --back) labels.push_back(static_cast<int>(-back));
      at += kEllipsis.size() - 1;
      continue;
    }
    OARLOCK_CHECK((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'), ValueError,
                  "expected letters and at most one '...', got '", std::string(text), "'");
    labels.push_back(letter);
  }
  return labels;
}

std::vector<Term> parsed_terms(std::string_view text, const std::vector<Tensor>& operands) {
  const auto count = std::ranges::count(text, ',') + 1;
  OARLOCK_CHECK(count == std::ssize(operands), ValueError, "the equation has ", count,
                " operands, but ", operands.size(), " were given");
  std::vector<Term> terms;
  for (const Tensor& operand : operands) {
    const std::string_view own = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), own.size() + 1));
    const auto rank = static_cast<int64_t>(operand.rank());
    const Labels labels = parsed(own, rank - std::ssize(parsed(own, 0)));
    OARLOCK_CHECK(std::ssize(labels) == rank, ValueError, "'", std::string(own),
                  "' does not fit the shape ", operand.shape());
    terms.push_back({operand, labels});
  }
  return terms;
}

// With no arrow, it is the ellipsis and then the letters that occur once, in alphabetical order.
Labels result_labels(std::optional<std::string_view> text, const std::vector<Term>& terms) {
  Labels every;
  for (const Term& term : terms) every = joined(std::move(every), term.labels);
  std::ranges::sort(every);
  const int hidden = every.empty() ? 0 : std::max(0, -every.front());
  Labels labels = parsed(text.value_or(kEllipsis), hidden);
  if (!text) {
    for (int label : every) {
      if (label > 0 && std::ranges::count(every, label) == 1) labels.push_back(label);
    }
  }
  for (int label : labels) {
    OARLOCK_CHECK(has(every, label) && std::ranges::count(labels, label) == 1, ValueError,
                  "the result's label '", std::string(1, static_cast<char>(label)),
                  "' is repeated, or is in no operand");
  }
  return labels;
}

}  // namespace

Tensor einsum(const std::string& equation, const std::vector<Tensor>& operands) {
  std::string compact = equation;
  std::erase(compact, ' ');
  const std::string_view text = compact;
  const size_t arrow = text.find("->");
  std::vector<Term> terms = parsed_terms(text.substr(0, arrow), operands);
  const Labels wanted = result_labels(
      arrow == text.npos ? std::nullopt : std::optional(text.substr(arrow + 2)), terms);
  TensorMeta promoted = operands[0].meta();
  for (const Tensor& each : operands) {
    const DType dtype = result_type(promoted, each.meta());
    promoted = {each.rank() > promoted.rank() ? each.shape() : promoted.shape, dtype};
  }
  // A chain of products would round a 16-bit float at each link.
  const auto convert = terms.size() > 2 ? widened : with_dtype;
  for (Term& term : terms)
    term = without_repeats({convert(term.value, promoted.dtype), term.labels});

  Term result = terms.front();
  terms.erase(terms.begin());
  while (!terms.empty()) {
    // A term that shares a label goes first, since an outer product would be large.
    auto next = std::ranges::find_if(terms, [&](const Term& term) {
      return std::ranges::find_first_of(term.labels, result.labels) != term.labels.end();
    });
    if (next == terms.end()) next = terms.begin();
    const Term other = *next;
    terms.erase(next);
    Labels needed = wanted;
    for (const Term& term : terms) needed = joined(std::move(needed), term.labels);
    result = contracted(result, other, needed);
  }
  return with_dtype(arranged(keeping(result, wanted), wanted), promoted.dtype);
}

Tensor tensordot(const Tensor& x, const Tensor& y, const IntArray& x_axes, const IntArray& y_axes) {
  OARLOCK_CHECK(x_axes.size() == y_axes.size(), ValueError, "the axes ", x_axes, " and ", y_axes,
                " differ in length");
  const Shape from_x = distinct_axes(x_axes, x.rank());
  const Shape from_y = distinct_axes(y_axes, y.rank());
  Term left{x, {}};
  Term right{y, {}};
  Labels needed;
  for (Term* term : {&left, &right}) {
    while (term->labels.size() < term->value.rank()) {
      needed.push_back(static_cast<int>(needed.size()));
      term->labels.push_back(needed.back());
    }
  }
  for (size_t i = 0; i < from_x.size(); ++i) {
    const int label = left.labels[axis_of(x, from_x[i])];
    right.labels[axis_of(y, from_y[i])] = label;
    std::erase(needed, label);
  }
  return contracted(left, right, needed).value;
}

Tensor inner(const Tensor& x, const Tensor& y) {
  if (x.rank() == 0 || y.rank() == 0) return x * y;
  OARLOCK_CHECK(dims_agree(x.size(-1), y.size(-1)), ValueError,
                "the last axes must have one size, got shapes ", x.shape(), " and ", y.shape());
  return oarlock::tensordot(x, y, {-1}, {-1});
}

}  // namespace oarlock::composite

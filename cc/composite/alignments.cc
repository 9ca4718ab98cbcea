// Sums over the paths through sequences, a step at a time for the whole batch.
#include "cc/composite/loss_reduction.h"
#include "cc/composite/values.h"

namespace oarlock::composite {
namespace {

// The logarithm of the chance 0. Sums of infinities would give NaN for gradients.
constexpr double kNever = -1e30;

// Moves the last axis on by one, and lets an impossible state in.
Tensor shifted(const Tensor& x) {
  return part(pad(x, {0, 0, 1, 0}, "constant", kNever), 1, 0, x.size(1));
}

// Every path starts in the first state.
Tensor starting_states(int64_t batch, int64_t states, const Tensor& like) {
  return replaced(full({batch, states}, 0, like.dtype(), like.device()),
                  positions(states, like) > 0, kNever);
}

Tensor column(const Tensor& vector) { return unsqueeze(vector, {1}); }

Tensor lengths_of(const char* name, const Tensor& lengths, int64_t batch, int64_t least,
                  int64_t most) {
  check_shape_is(name, lengths.meta(), {batch});
  return integers_within(name, lengths, least, most);
}

// What follows a row's length may be anything, and becomes `blank`.
Tensor padded_labels(const Tensor& labels, const Tensor& lengths, int64_t blank, int64_t classes) {
  OARLOCK_CHECK(!is_known(Shape{blank, classes}) || (blank >= 0 && blank < classes), ValueError,
                "blank must be one of the ", classes, " classes, got ", blank);
  check_index_dtype("labels", labels.dtype());
  const Tensor is_padding = greater_equal(positions(labels.size(1), labels), column(lengths));
  return integers_within("labels", replaced(labels, is_padding, size_scalar(blank)), 0,
                         add_dims(classes, -1));
}

// Element [steps[n], n, states[n]] of the stacked `history`, for each n.
Tensor reached(const Tensor& history, const Tensor& steps, const Tensor& states) {
  return index(history, {steps, positions(history.size(1), history), states}, {0, 1, 2});
}

Tensor loss_from(const Tensor& log_chance, double if_impossible) {
  return replaced(-log_chance, log_chance < kNever / 2, if_impossible);
}

}  // namespace

// The states are the labels, with a blank before, between and after them.
Tensor ctc_loss(const Tensor& log_probs, const Tensor& labels, const Tensor& input_lengths,
                const Tensor& label_lengths, int64_t blank, const std::string& reduction,
                bool norm_by_times, bool zero_infinity) {
  check_rank_is("log_probs", log_probs.meta(), 3);
  check_rank_is("labels", labels.meta(), 2);
  const DType dtype = log_probs.dtype();
  const int64_t batch = log_probs.size(1);
  check_shape_is("labels", labels.meta(), {batch, labels.size(1)});
  const Tensor frames = lengths_of("input_lengths", input_lengths, batch, 0, log_probs.size(0));
  const Tensor lengths = lengths_of("label_lengths", label_lengths, batch, 0, labels.size(1));
  const Tensor targets = padded_labels(labels, lengths, blank, log_probs.size(2));
  const Tensor logits = widened(log_probs, dtype);
  if (logits.is_placeholder() || targets.is_placeholder() || frames.is_placeholder()) {
    return reduced(Tensor::placeholder({{batch}, logits.dtype()}, logits.device()), reduction,
                   dtype);
  }

  const Tensor pairs = stack({full_like(targets, blank), targets}, 2);
  const Tensor symbols = pad(flatten(pairs, 1), {0, 0, 0, 1}, "constant", blank);
  const int64_t states = symbols.size(1);
  // A path may skip the blank between two labels that differ.
  const Tensor skip = replaced(full(symbols.shape(), 0, logits.dtype(), logits.device()),
                               equal(symbols, roll(symbols, {2}, {1})), kNever);
  const Tensor is_over =
      unsqueeze(greater_equal(column(positions(logits.size(0), logits)), frames), {2});
  const Tensor chances =
      take_along_axis(log_softmax(replaced(logits, is_over, 0)),
                      expand(symbols, {logits.size(0), batch, states}), 2, false);

  // With a row for each state, the neighbours of all are contiguous views.
  const auto by_state = [](const Tensor& x) { return assign(oarlock::matrix_transpose(x)); };
  const Tensor margin = full({2, batch}, kNever, logits.dtype(), logits.device());
  const Tensor skips = by_state(skip);
  std::vector<Tensor> history{by_state(starting_states(batch, states, logits))};
  for (const Tensor& frame : unbind(by_state(clip(chances, kNever)))) {
    const Tensor before = history.back(), padded = concat({margin, before});
    const Tensor near = logaddexp(before, part(padded, 0, 1, -1));
    history.push_back(logaddexp(near, part(padded, 0, 0, -2) + skips) + frame);
  }
  const Tensor all = oarlock::matrix_transpose(stack(history));
  const Tensor last_blank = scale(lengths, 2, 0);
  const Tensor last_label = reached(all, frames, clip(scale(lengths, 2, -1), 0));
  Tensor total = logsumexp(
      stack({reached(all, frames, last_blank), replaced(last_label, equals(lengths, 0), kNever)}),
      {0});

  const auto count = [&](const Tensor& x) { return cast(clip(x, 1), logits.dtype()); };
  if (norm_by_times) total = scale_gradient(total, reciprocal(count(frames)));
  const Tensor loss = loss_from(total, zero_infinity ? 0 : INFINITY);
  const bool is_mean = parse_loss_reduction(reduction) == LossReduction::kMean;
  return reduced(is_mean ? loss / count(lengths) : loss, reduction, dtype);
}

// A state is the number of labels emitted. Each step either emits one or takes the next frame.
Tensor rnnt_loss(const Tensor& input, const Tensor& label, const Tensor& input_lengths,
                 const Tensor& label_lengths, int64_t blank, const Scalar& fastemit_lambda,
                 const std::string& reduction) {
  check_rank_is("input", input.meta(), 4);
  const DType dtype = input.dtype();
  const int64_t batch = input.size(0), times = input.size(1), states = input.size(2);
  check_shape_is("label", label.meta(), {batch, add_dims(states, -1)});
  const Tensor frames = lengths_of("input_lengths", input_lengths, batch, 1, times);
  const Tensor lengths = lengths_of("label_lengths", label_lengths, batch, 0, label.size(1));
  const Tensor targets = padded_labels(label, lengths, blank, input.size(3));
  if (input.is_placeholder() || targets.is_placeholder() || frames.is_placeholder()) {
    return reduced(Tensor::placeholder({{batch}, compute_dtype(dtype)}, input.device()), reduction,
                   dtype);
  }

  const Tensor emitted = positions(states, input);
  const Tensor frame = unsqueeze(column(positions(times + states - 1, input)) - emitted, {1});
  const Tensor sample = column(positions(batch, input));
  const Tensor is_outside = logical_or(logical_or(frame < 0, greater_equal(frame, column(frames))),
                                       greater_than(emitted, column(lengths)));
  const Tensor next = pad(targets, {0, 0, 0, 1}, "constant", blank);
  const Tensor symbols = unsqueeze(stack({full_like(next, blank), next}), {1});
  const Tensor chosen =
      index(input, {sample, clip(frame, 0, std::max<int64_t>(times - 1, 0)), emitted, symbols},
            {0, 1, 2, 3});
  // For waiting and for emitting, each [step, batch, state].
  const std::vector<Tensor> moves =
      unbind(replaced(clip(widened(chosen, dtype), kNever), is_outside, kNever));
  const std::vector<Tensor> waits = unbind(moves[0]);
  const std::vector<Tensor> emits =
      unbind(scale_gradient(moves[1], number(1 + value_or(fastemit_lambda, 0), moves[1])));

  std::vector<Tensor> history{starting_states(batch, states, moves[0])};
  for (size_t step = 0; step < waits.size(); ++step) {
    const Tensor before = history.back();
    history.push_back(logaddexp(before + waits[step], shifted(before + emits[step])));
  }
  return reduced(loss_from(reached(stack(history), frames + lengths, lengths), INFINITY), reduction,
                 dtype);
}

Tensor gather_tree(const Tensor& ids, const Tensor& parents) {
  check_rank_is("ids", ids.meta(), 3);
  check_shape_is("parents", parents.meta(), ids.shape());
  const Tensor links = integers_within("parents", parents, 0, add_dims(ids.size(2), -1));
  if (!is_known(ids.shape()) || !is_known(parents.shape()) || ids.numel() == 0) return assign(ids);
  std::vector<Tensor> beams = unbind(links);
  Tensor beam = expand(positions(ids.size(2), ids), {ids.size(1), ids.size(2)});
  for (size_t step = beams.size(); step-- > 0;) {
    const Tensor earlier = take_along_axis(beams[step], beam, 1, false);
    beams[step] = std::exchange(beam, earlier);
  }
  return take_along_axis(ids, stack(beams), 2, false);
}

}  // namespace oarlock::composite

#include <algorithm>
#include <map>
#include <optional>

#include "cc/autograd/formula_terms.h"
#include "cc/autograd/rows/passes.h"

namespace oarlock::autograd::rows {
namespace {

using composite::GradientLoop;

// A term's slope is the gradient of the loss with respect to it. Each use of the term contributes
// to that, and each use of a view to some of its columns.
class Differentiator {
 public:
  Differentiator(const RowProgram& program, const ForwardPass& forward)
      : program_(program),
        forward_(forward),
        builder_(program.dtype),
        leads_to_wanted_(count()),
        has_arrived_(count()),
        contributions_(count()),
        weight_of_(count(), -1),
        slopes_(count()),
        written_(count()) {}

  void differentiate(const std::vector<bool>& arrived, const std::vector<bool>& wanted,
                     BackwardPass& pass) {
    count_contributions(arrived, wanted);
    const int64_t slopes_width = lay_out_lasting_slopes();
    for (const int output : program_.outputs) {
      if (has_arrived_[output]) contribute(gradient_tensor(output), output);
    }
    for (int index = count() - 1; index >= 0; --index) {
      if (contributions_[index] == 0 || term(index).kind == Kind::COLUMNS) continue;
      if (term(index).has_rows()) zero_gaps(index, 0, term(index).width);
      pass_back(index);
      if (!forward_.saves[index].empty()) pass.saving_terms.push_back(index);
    }
    for (const int input : program_.inputs) pass.reached.push_back(contributions_[input] > 0);
    pass.schedule = builder_.finish();
    pass.schedule.slopes_width = slopes_width;
    for (auto& [weight, uses] : weight_uses_) {
      std::ranges::reverse(uses);
      pass.schedule.weight_gradients.push_back({gradient_tensor(weight).place.area, uses});
    }
  }

 private:
  // Where a contribution goes, and whether something is there already.
  struct Target {
    Matrix matrix;
    bool accumulates;
  };

  int count() const { return static_cast<int>(program_.terms.size()); }
  const Term& term(int index) const { return program_.terms[index]; }

  Matrix gradient_tensor(int index) const {
    const auto tensors = static_cast<int32_t>(program_.inputs.size() + program_.outputs.size());
    return {{kFirstTensor + tensors + forward_.tensors[index]}, term(index).width};
  }

  Matrix saved(int index) {
    const Term& read = term(index);
    return read.kind == Kind::NUMBER ? builder_.number(read.number) : forward_.matrices[index];
  }

  const GradientLoop& loop_of(int index, size_t operand) const {
    return *composite::find_gradient_loop(term(index).op->name, operand);
  }

  void count_contributions(const std::vector<bool>& arrived, const std::vector<bool>& wanted) {
    for (size_t i = 0; i < wanted.size(); ++i) leads_to_wanted_[program_.inputs[i]] = wanted[i];
    for (int index = 0; index < count(); ++index) {
      for (const int operand : term(index).operands) {
        if (leads_to_wanted_[operand]) leads_to_wanted_[index] = true;
      }
    }
    for (size_t i = 0; i < arrived.size(); ++i) {
      const int output = program_.outputs[i];
      has_arrived_[output] = arrived[i] && leads_to_wanted_[output];
      contributions_[output] = has_arrived_[output];
    }
    for (int index = count() - 1; index >= 0; --index) {
      if (contributions_[index] == 0) continue;
      for (const int operand : term(index).operands) {
        contributions_[operand] += leads_to_wanted_[operand];
      }
    }
  }

  // Whether a term's only contribution can be its slope, with no copy.
  bool can_borrow(int index) const {
    const Kind kind = term(index).kind;
    return contributions_[index] == 1 && kind >= Kind::FORMULA && kind != Kind::COLUMNS;
  }

  // A weight's gradient is found last, from the slopes of its products and of what those borrow.
  int64_t lay_out_lasting_slopes() {
    std::vector<bool> owns_lasting(count());
    for (int index = 0; index < count(); ++index) {
      const Term& user = term(index);
      if (contributions_[index] == 0) continue;
      if (user.kind == Kind::LINEAR && leads_to_wanted_[user.operands[1]]) {
        weight_of_[index] = user.operands[1];
      }
      for (size_t i = 0; user.kind == Kind::FORMULA && i < user.operands.size(); ++i) {
        const int operand = user.operands[i];
        if (weight_of_[operand] >= 0 && can_borrow(operand) && !loop_of(index, i).find &&
            term(operand).width == user.width) {
          weight_of_[index] = weight_of_[operand];
          owns_lasting[operand] = false;
        }
      }
      // The gradient of an output lasts as it is.
      owns_lasting[index] = weight_of_[index] >= 0 && !(can_borrow(index) && has_arrived_[index]);
    }
    return lay_out(program_, owns_lasting, weight_of_, kSlopes, slopes_);
  }

  void zero_gaps(int root, int64_t begin, int64_t end) {
    const std::vector<bool>& written = written_[root];
    for (int64_t first = begin; first < end && !written.empty();) {
      int64_t last = first;
      while (last < end && !written[last]) ++last;
      if (last > first)
        builder_.copy(builder_.number(0), slopes_[root].columns(first, last - first));
      first = last + 1;
    }
  }

  // For a term with rows.
  Target target_of(int index) {
    const auto [root, first] = window_of(program_, index);
    const int64_t width = term(index).width;
    if (slopes_[root].place.area < 0) {
      const bool is_input = term(root).kind == Kind::ROWS;
      slopes_[root] = is_input ? gradient_tensor(root) : builder_.tile(term(root).width);
    }
    written_[root].resize(term(root).width);
    const auto begin = written_[root].begin() + first, end = begin + width;
    const bool accumulates = std::find(begin, end, true) != end;
    if (accumulates) zero_gaps(root, first, first + width);
    std::fill(begin, end, true);
    return {slopes_[root].columns(first, width), accumulates};
  }

  // Undoes the broadcasting of the term too.
  void contribute(Matrix part, int index) {
    if (part.width > term(index).width) part = builder_.sum_of_columns(part);
    Matrix& slope = slopes_[index];
    if (term(index).kind == Kind::SHARED) {
      if (slope.place.area < 0) {
        slope = builder_.sum_for(gradient_tensor(index).place.area, part.width);
      }
      builder_.add_rows(part, slope);
    } else if (can_borrow(index) && slope.place.area < 0) {
      slope = part;
    } else if (const Target target = target_of(index); target.accumulates) {
      builder_.add(part, target.matrix);
    } else {
      builder_.copy(part, target.matrix);
    }
  }

  void pass_back(int index) {
    const Term& user = term(index);
    const Matrix slope = slopes_[index];
    int64_t column = 0;
    for (size_t i = 0; i < user.operands.size(); ++i) {
      const int operand = user.operands[i];
      const int64_t width = term(operand).width;
      if (leads_to_wanted_[operand]) {
        if (user.kind == Kind::FORMULA) through_formula(index, i);
        if (user.kind == Kind::LINEAR) through_linear(index, i);
        if (user.kind == Kind::CONCAT) contribute(slope.columns(column, width), operand);
      }
      column += width;
    }
  }

  void through_formula(int index, size_t position) {
    const Term& user = term(index);
    const int operand = user.operands[position];
    const GradientLoop& loop = loop_of(index, position);
    if (!loop.find) return contribute(slopes_[index], operand);
    std::vector<Matrix> sources;
    for (const int source : loop.sources) {
      sources.push_back(source == GradientLoop::kOutGrad ? slopes_[index]
                        : source == GradientLoop::kOut   ? saved(index)
                                                         : saved(user.operands[source]));
    }
    const auto computed_into = [&](const Matrix& out) {
      builder_.map(loop.find(program_.dtype), sources, out);
      return out;
    };
    if (!term(operand).has_rows() || term(operand).width != user.width) {
      contribute(computed_into(builder_.tile(user.width)), operand);
    } else if (const Target target = target_of(operand); target.accumulates) {
      builder_.add(computed_into(builder_.tile(user.width)), target.matrix);
    } else {
      computed_into(target.matrix);
    }
  }

  void through_linear(int index, size_t position) {
    const Term& user = term(index);
    const int x = user.operands[0], weight = user.operands[1];
    const Matrix slope = slopes_[index];
    if (position == 0) {
      const Target target = target_of(x);
      builder_.multiply(slope, {saved(weight).place.area, !user.transposes},
                        target.accumulates ? &target.matrix : nullptr, target.matrix);
    } else if (position == 1) {
      WeightGradient::Use use{saved(x).place, slope.place};
      if (user.transposes) std::swap(use.left, use.right);
      weight_uses_[weight].push_back(use);
    } else {
      contribute(slope, user.operands[position]);
    }
  }

  const RowProgram& program_;
  const ForwardPass& forward_;
  ScheduleBuilder builder_;
  // These are by term.
  std::vector<bool> leads_to_wanted_;
  std::vector<bool> has_arrived_;
  std::vector<int> contributions_;
  std::vector<int> weight_of_;  // A weight whose gradient needs the slope, or -1.
  std::vector<Matrix> slopes_;
  std::vector<std::vector<bool>> written_;  // The columns of the slope. Empty if it is borrowed.
  std::map<int, std::vector<WeightGradient::Use>> weight_uses_;
};

}  // namespace

BackwardPass::BackwardPass(const RowProgram& program, const ForwardPass& forward,
                           const std::vector<bool>& arrived, const std::vector<bool>& wanted) {
  Differentiator(program, forward).differentiate(arrived, wanted, *this);
}

}  // namespace oarlock::autograd::rows

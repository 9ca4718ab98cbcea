#include <algorithm>

#include "cc/autograd/formula_terms.h"
#include "cc/autograd/rows/passes.h"

namespace oarlock::autograd::rows {
namespace {

using composite::GradientLoop;

// The terms that the gradient of a term reads for the sake of one operand.
std::vector<int> read_for(const RowProgram& program, int index, size_t operand) {
  const Term& term = program.terms[index];
  if (term.kind == Kind::LINEAR && operand < 2) return {term.operands[1 - operand]};
  if (term.kind != Kind::FORMULA) return {};
  std::vector<int> read;
  for (const int source : composite::find_gradient_loop(term.op->name, operand)->sources) {
    if (source == GradientLoop::kOut) read.push_back(index);
    if (source >= 0 && term.op->arguments[source].type == ArgumentType::TENSOR) {
      read.push_back(term.operands[source]);
    }
  }
  return read;
}

void find_saved(const RowProgram& program, ForwardPass& pass) {
  for (int index = 0; index < std::ssize(program.terms); ++index) {
    const std::vector<int>& operands = program.terms[index].operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!pass.needs_gradient[operands[i]]) continue;
      pass.needs_gradient[index] = true;
      for (const int read : read_for(program, index, i)) {
        const int root = window_of(program, read).root;
        pass.saves[index].push_back(root);
        pass.is_saved[root] = true;
      }
    }
  }
}

void lay_out_kept(const RowProgram& program, ForwardPass& pass) {
  std::vector<bool> kept(program.terms.size());
  std::vector<int> weight_of(program.terms.size(), -1);
  for (int index = 0; index < std::ssize(program.terms); ++index) {
    const Term& term = program.terms[index];
    kept[index] = pass.is_saved[index] && term.has_rows() && pass.tensors[index] < 0;
    if (term.kind == Kind::LINEAR && weight_of[term.operands[0]] < 0) {
      weight_of[term.operands[0]] = term.operands[1];
    }
  }
  pass.kept_width = lay_out(program, kept, weight_of, kKept, pass.matrices);
}

void compute(const Term& term, std::span<const Matrix> operands, const Matrix& out, DType dtype,
             ScheduleBuilder& builder) {
  if (term.kind == Kind::FORMULA) {
    builder.map(term.op->find_loop(dtype), operands, out);
  } else if (term.kind == Kind::LINEAR) {
    const Matrix* bias = operands.size() == 3 ? &operands[2] : nullptr;
    builder.multiply(operands[0], {operands[1].place.area, term.transposes}, bias, out);
  } else if (term.kind == Kind::CONCAT) {
    int64_t column = 0;
    for (const Matrix& part : operands) {
      builder.copy(part, out.columns(column, part.width));
      column += part.width;
    }
  }
}

}  // namespace

Window window_of(const RowProgram& program, int term) {
  Window window{term, 0};
  while (program.terms[window.root].kind == Kind::COLUMNS) {
    window.column += program.terms[window.root].first_column;
    window.root = program.terms[window.root].operands[0];
  }
  return window;
}

ForwardPass::ForwardPass(const RowProgram& program, const std::vector<bool>& needed)
    : tensors(program.terms.size(), -1),
      needs_gradient(program.terms.size()),
      saves(program.terms.size()),
      is_saved(program.terms.size()),
      matrices(program.terms.size()) {
  int32_t count = 0;
  for (const auto* terms : {&program.inputs, &program.outputs}) {
    for (const int term : *terms) {
      matrices[term] = {{kFirstTensor + count}, program.terms[term].width};
      tensors[term] = count++;
    }
  }
  for (size_t i = 0; i < needed.size(); ++i) needs_gradient[program.inputs[i]] = needed[i];
  find_saved(program, *this);
  lay_out_kept(program, *this);

  ScheduleBuilder builder(program.dtype);
  for (size_t index = 0; index < program.terms.size(); ++index) {
    const Term& term = program.terms[index];
    Matrix& out = matrices[index];
    std::vector<Matrix> operands;
    for (const int operand : term.operands) operands.push_back(matrices[operand]);
    if (term.kind == Kind::NUMBER) {
      out = builder.number(term.number);
    } else if (term.kind == Kind::COLUMNS) {
      out = operands[0].columns(term.first_column, term.width);
    } else if (out.place.area < 0) {
      out = builder.tile(term.width);
    }
    compute(term, operands, out, program.dtype, builder);
  }
  schedule = builder.finish();
}

}  // namespace oarlock::autograd::rows

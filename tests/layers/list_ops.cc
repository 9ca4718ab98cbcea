// Prints the number of forward ops and of recording ops that are linked in.
#include <cstdio>

#include "cc/core/op_table.h"

int main() {
  using oarlock::OpTable;
  std::printf("%zu %zu\n", all_ops(OpTable::FORWARD).size(), all_ops(OpTable::RECORDING).size());
}

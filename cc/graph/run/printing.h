// What oarlock-run writes to standard output.
#pragma once

#include <string>

#include "cc/graph/environment.h"

namespace oarlock::graph::run {

// At once, for whoever waits at the other end of a pipe. Throws if it cannot.
void print(const std::string& text);

// Prints {"emit": NAME, "value": VALUE} for each value, with a tensor as nested arrays.
class PrintingEnvironment : public Environment {
 public:
  void receive(const std::string& name, const Tensor& value) const override;
};

}  // namespace oarlock::graph::run

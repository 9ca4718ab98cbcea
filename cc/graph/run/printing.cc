#include "cc/graph/run/printing.h"

#include <cerrno>
#include <cmath>
#include <cstdio>

#include "cc/core/copy.h"
#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"

namespace oarlock::graph::run {
namespace {

// JSON has no NaN or infinity, so those are strings.
std::string json_number(const Scalar& number) {
  if (number.is_bool()) return number.to<bool>() ? "true" : "false";
  const std::string text = to_string(Datum(number));
  return std::isfinite(number.to<double>()) ? text : json_string(text);
}

void append_json(std::string& text, const Tensor& tensor, size_t axis, int64_t offset) {
  if (axis == tensor.rank()) {
    text += json_number(item_of(tensor.as_strided({}, {}, offset)));
    return;
  }
  text += '[';
  for (int64_t i = 0; i < tensor.shape()[axis]; ++i) {
    if (i > 0) text += ", ";
    append_json(text, tensor, axis + 1, offset + i * tensor.strides()[axis]);
  }
  text += ']';
}

}  // namespace

void print(const std::string& text) {
  const bool is_whole = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
  if (!is_whole || std::fflush(stdout) != 0) throw FileError("standard output", errno);
}

void PrintingEnvironment::receive(const std::string& name, const Tensor& value) const {
  const Tensor host = to_device(value, Device::cpu());
  std::string line = "{\"emit\": " + json_string(name) + ", \"value\": ";
  append_json(line, host, 0, host.offset());
  print(line + "}\n");
}

}  // namespace oarlock::graph::run

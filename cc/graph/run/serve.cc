#include "cc/graph/run/serve.h"

#include <cstdio>
#include <optional>

#include "cc/graph/format/json.h"
#include "cc/graph/run/printing.h"
#include "cc/graph/run/tensor_files.h"

namespace oarlock::graph::run {
namespace {

constexpr size_t kMaxLineBytes = 1 << 20;

// Keeps just enough of a line that is too long for the parser to refuse it.
std::optional<std::string> read_line() {
  std::string line;
  int next;
  while ((next = std::getchar()) != EOF && next != '\n') {
    if (line.size() <= kMaxLineBytes) line += static_cast<char>(next);
  }
  if (next == EOF && line.empty()) return std::nullopt;
  return line;
}

std::vector<std::string> files_at(const Json& request, std::string_view key) {
  const Json* given = request.find(key);
  if (!given) return {};
  std::vector<std::string> files;
  for (const Json& file :
       given->type == Json::Type::ARRAY ? std::span(given->items) : std::span(given, 1)) {
    OARLOCK_CHECK(!file.string(key).empty() && file.text.find('\0') == file.text.npos, ValueError,
                  json_string(file.text), " cannot name a file");
    files.push_back(file.text);
  }
  return files;
}

void answer(const SavedProgram& program, const std::string& line) {
  const Json request = Json::parse(line, kMaxLineBytes);
  request.object("request", {"input", "output", "reset"});
  const std::vector<std::string> outputs = files_at(request, "output");
  const std::vector<NamedTensor> inputs =
      read_inputs(files_at(request, "input"), program.signature());
  const Json* reset = request.find("reset");
  if (reset && reset->boolean("reset")) program.reset_state();
  if (reset && request.keys.size() == 1) return;
  write_outputs(outputs, program.run(inputs));
}

}  // namespace

bool serve(const SavedProgram& program) {
  bool all_succeeded = true;
  while (const std::optional<std::string> line = read_line()) {
    if (line->find_first_not_of(" \t\r") == line->npos) continue;
    std::string reply = "{\"done\": true}\n";
    try {
      answer(program, *line);
    } catch (const std::exception& error) {
      reply = "{\"error\": " + json_string(error.what()) + "}\n";
      all_succeeded = false;
    }
    print(reply);
  }
  return all_succeeded;
}

}  // namespace oarlock::graph::run

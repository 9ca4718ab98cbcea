// What the writer and the reader of saved programs agree on, besides the JSON's keys.
#pragma once

#include <string>
#include <string_view>

#include "cc/graph/format/checksum.h"
#include "cc/graph/format/files.h"

namespace oarlock::graph {

// Stands for the device that the program is loaded onto.
inline constexpr std::string_view kHomeDevice = "home";

// The last key of the JSON. Its value is the checksum of the text before it.
inline constexpr std::string_view kChecksumKey = "\"crc32\"";

// White space and a byte order mark are skipped, since editors and Git change them.
inline std::string checksum_of_text(std::string_view text) {
  std::string kept(text.substr(text.find('{')));
  std::erase_if(kept, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  Checksum checksum;
  checksum.add(kept);
  return checksum.text();
}

struct ProgramPaths {
  explicit ProgramPaths(std::string_view path) {
    if (path.ends_with(".json")) path.remove_suffix(5);
    program = std::string(path) + ".json";
    weights = std::string(path) + ".safetensors";
    // A link to the JSON alone stands for both files.
    const std::string target = follow_links(program);
    if (target.ends_with(".json") && !file_exists(weights) && follow_links(weights) == weights) {
      weights = target.substr(0, target.size() - 5) + ".safetensors";
    }
  }

  // Two files cannot be replaced in one step. New weights wait under this name until the JSON that
  // holds their checksum is in place, and a reader looks here first.
  std::string pending_weights(const std::string& checksum) const {
    return follow_links(weights) + "." + checksum;
  }

  std::string program;
  std::string weights;
};

}  // namespace oarlock::graph

// CRC-32, as zlib computes it. It finds damage; it does not prove where a file came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace oarlock::graph {

class Checksum {
 public:
  void add(std::string_view bytes);
  std::string text() const;  // Eight hexadecimal digits.

 private:
  uint32_t state_ = 0xFFFFFFFF;
};

}  // namespace oarlock::graph

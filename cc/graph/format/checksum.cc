#include "cc/graph/format/checksum.h"

#include <array>
#include <cstdio>

namespace oarlock::graph {
namespace {

// Row n holds the effect of a byte followed by n zeros, so a block's bytes are independent.
constexpr size_t kBlock = 16;
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, kBlock> tables;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t state = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) state = (state >> 1) ^ (state & 1 ? 0xEDB88320 : 0);
      table[byte] = state;
    }
  }
  return tables;
}();

}  // namespace

void Checksum::add(std::string_view bytes) {
  uint32_t state = state_;
  for (; bytes.size() >= kBlock; bytes.remove_prefix(kBlock)) {
    uint32_t next = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < kBlock; ++i) {
      const uint8_t carried = i < sizeof state ? state >> (8 * i) : 0;
      next ^= kTables[kBlock - 1 - i][static_cast<uint8_t>(bytes[i] ^ carried)];
    }
    state = next;
  }
  for (const char byte : bytes)
    state = (state >> 8) ^ kTables[0][static_cast<uint8_t>(state ^ byte)];
  state_ = state;
}

std::string Checksum::text() const {
  char digits[9];
  std::snprintf(digits, sizeof digits, "%08x", ~state_);
  return digits;
}

}  // namespace oarlock::graph

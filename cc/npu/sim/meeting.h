#pragma once

// Where the simulators of one communicator's processes meet: a file in memory that each has open.

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace npu_sim {

inline constexpr uint32_t kMostRanks = 64;

// What a rank asked for. All must agree.
struct Request {
  int32_t function;
  int32_t type;
  int32_t op_or_root;
  uint64_t count;

  bool operator==(const Request&) const = default;
};

// A rank offers its input to collective n only once it has the result of n - 1, by when all have
// finished with n - 2. So two places for inputs are enough.
struct Seat {
  std::atomic<pid_t> process;  // 0 until the rank has joined.
  std::atomic<bool> has_joined;
  uint32_t ranks;
  long card;
  std::atomic<uint64_t> offered;  // How many collectives it has given its input to,
  std::atomic<uint64_t> awaited;  // and how many it has waited for.
  Request requests[2];
};

// The contents of HcclRootInfo.
struct Address {
  uint64_t magic;
  pid_t process;
  int descriptor;
};

class Meeting {
 public:
  // Makes the file, which stays open here until this process has seen every rank join.
  static Address announce();

  explicit Meeting(const Address& address);
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting();

  Seat& seat(uint32_t rank) const { return seats_[rank]; }
  void write(uint32_t rank, uint64_t collective, const std::byte* data, size_t size) const;
  void read(uint32_t rank, uint64_t collective, size_t offset, std::byte* data, size_t size) const;

 private:
  int descriptor_;
  Seat* seats_;
};

}  // namespace npu_sim

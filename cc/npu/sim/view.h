#pragma once

// Reading and writing the elements of a tensor in simulated device memory.

#include <cstddef>
#include <cstdint>
#include <vector>

namespace npu_sim {

enum DataType : int {
  kFloat = 0,
  kFloat16 = 1,
  kInt8 = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 6,
  kInt64 = 9,
  kDouble = 11,
  kBool = 12,
  kBfloat16 = 27,
};

enum Format : int { kNchw = 0, kNd = 2, kNcdhw = 30, kNcl = 47 };

using Dims = std::vector<int64_t>;
// Layers compute in double. Operators that also take integers use a type that holds every int64.
using Values = std::vector<double>;
using Number = long double;
using Numbers = std::vector<Number>;

int64_t product(const Dims& dims);
size_t size_of(int type);  // Refuses an unknown type.
bool is_floating(int type);
Number element_at(const void* host, int type);
// What the chip makes of `value` when it converts it to `type`.
Number rounded(Number value, int type);

// The default has no elements, and stands for an optional tensor that was left out.
struct View {
  Dims dims = {0};
  Dims strides = {1};
  int64_t offset = 0;
  int type = kFloat;
  int format = kNd;
  const void* storage = nullptr;
  size_t storage_bytes = 0;
  bool given = false;

  // Has no storage. Its positions index a row-major array on the host.
  static View dense(const Dims& dims);

  int64_t rank() const { return std::ssize(dims); }
  int64_t count() const { return product(dims); }

  // The same elements, repeated to `shape`. Refuses if they do not broadcast.
  View broadcast_to(const Dims& shape) const;
  View permuted(const Dims& order) const;
  View narrowed(int64_t axis, int64_t start, int64_t length) const;
  // With `axes` more axes of size 1 before `axis`.
  View unsqueezed(int64_t axis, int64_t axes = 1) const;

  // Where each element is in the storage. Here and below, the order is row-major.
  Dims positions() const;

  // The rest is for queued work only. Writing a result saturates on the chips that do.
  Values read() const;
  Numbers read_exactly() const { return read_at(positions()); }
  void write(const Values& values) const;
  void write(const Numbers& values) const;

  // These move elements as they are. As on a device, a position outside the storage reaches
  // whatever lies there, and faults only outside the allocation.
  Numbers read_at(const Dims& positions) const;
  void put_at(const Dims& positions, const Numbers& values) const;
  void put(const Numbers& values) const { put_at(positions(), values); }
  void assign(const View& source) const;
  void fill(Number value) const { put(Numbers(count(), value)); }
};

using Views = std::vector<View>;

}  // namespace npu_sim

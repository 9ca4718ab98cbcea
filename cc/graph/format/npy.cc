#include "cc/graph/format/npy.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "cc/core/copy.h"
#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"

namespace oarlock::graph {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kZipMagic = "PK\3\4";
constexpr size_t kMaxHeaderBytes = 1 << 20;
constexpr size_t kAlignment = 64;

// "f4", "b1" and so on. Empty for a dtype that NumPy lacks.
std::string code_of(DType dtype) {
  if (dtype == DType::BFLOAT16) return "";
  return join_message({traits_of(dtype).name[0], size_of(dtype)});
}

struct Header {
  std::string descr;
  bool fortran_order;
  Shape shape;
};

// Reads {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }, with its keys in any order.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::optional<std::string> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    each_until("}", [&] {
      const std::string key = quoted();
      expect(":");
      if (key == "descr") {
        OARLOCK_CHECK(!accept("["), ValueError, "it holds records; save each field by itself");
        descr = quoted();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else {
        check(key == "shape");
        shape = sizes();
      }
    });
    check(descr && fortran_order && shape);
    return {*descr, *fortran_order, *shape};
  }

 private:
  static void check(bool is_sound) { OARLOCK_CHECK(is_sound, ValueError, "its header is damaged"); }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool accept(std::string_view word) {
    skip_space();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void expect(std::string_view word) { check(accept(word)); }

  void each_until(std::string_view closing, const auto& read_item) {
    while (!accept(closing)) {
      read_item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string quoted() {
    const bool is_double = accept("\"");
    if (!is_double) expect("'");
    const size_t length = rest_.find(is_double ? '"' : '\'');
    check(length != rest_.npos);
    const std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length + 1);
    return text;
  }

  Shape sizes() {
    Shape shape;
    expect("(");
    each_until(")", [&] {
      int64_t size = -1;
      skip_space();
      rest_.remove_prefix(std::from_chars(rest_.data(), rest_.data() + rest_.size(), size).ptr -
                          rest_.data());
      check(size >= 0);
      accept("L");  // Python 2 wrote this after a long.
      OARLOCK_CHECK(shape.size() < kMaxRank, ValueError, "it has over ", kMaxRank, " axes");
      shape.push_back(size);
    });
    return shape;
  }

  std::string_view rest_;
};

Header read_header(InputFile& file) {
  const std::string magic = file.read(std::min(kMagic.size(), file.remaining()));
  OARLOCK_CHECK(!magic.starts_with(kZipMagic), ValueError,
                "it is an archive, as numpy.savez writes; use numpy.save for each array");
  OARLOCK_CHECK(magic == kMagic, ValueError, "it is not a .npy file, as numpy.save writes");
  const int major = static_cast<uint8_t>(file.read(2)[0]);
  OARLOCK_CHECK(major >= 1 && major <= 3, ValueError, "it has .npy version ", major,
                ", and only 1 to 3 are known");
  uint32_t length = 0;
  file.read(&length, major == 1 ? 2 : 4);
  OARLOCK_CHECK(length <= kMaxHeaderBytes, ValueError, "its header claims ", length, " bytes");
  return HeaderParser(file.read(length)).parse();
}

DType dtype_described(std::string_view descr) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto found = std::ranges::find(kDTypes, code, code_of);
  OARLOCK_CHECK(found != kDTypes.end() && !code.empty(), ValueError,
                "it has the unsupported dtype ", json_string(descr.substr(0, 20)));
  return *found;
}

Tensor read_array(InputFile& file) {
  const Header header = read_header(file);
  const DType dtype = dtype_described(header.descr);
  const int64_t needed = multiply_dims(numel_of(header.shape), size_of(dtype));
  OARLOCK_CHECK(std::cmp_equal(needed, file.remaining()), ValueError,
                std::cmp_less(file.remaining(), needed) ? "it is truncated" : "it is too long",
                ": its array takes ", needed, " bytes, and it has ", file.remaining());
  const Tensor tensor = Tensor::empty(header.shape, dtype);
  if (needed == 0) return tensor;

  const std::span bytes(tensor.bytes(), tensor.nbytes());
  file.read(bytes.data(), bytes.size());
  if (dtype == DType::BOOL) {
    // Kernels take for granted that a bool is 0 or 1.
    for (std::byte& flag : bytes) flag = std::byte{flag != std::byte{0}};
  }
  if (header.descr.starts_with('>')) {
    for (size_t start = 0; start < bytes.size(); start += size_of(dtype)) {
      std::ranges::reverse(bytes.subspan(start, size_of(dtype)));
    }
  }
  if (!header.fortran_order) return tensor;
  Shape strides;
  int64_t stride = 1;
  for (const int64_t size : header.shape) strides.push_back(std::exchange(stride, stride * size));
  return contiguous(tensor.as_strided(header.shape, strides, 0));
}

}  // namespace

Tensor read_npy(const std::string& path) {
  InputFile file(path);
  try {
    return read_array(file);
  } catch (const ValueError& error) {
    OARLOCK_THROW(ValueError, path, ": ", error.what());
  }
}

void write_npy(OutputFile& file, const Tensor& tensor) {
  const std::string code = code_of(tensor.dtype());
  OARLOCK_CHECK(!code.empty(), ValueError, file.target(), ": NumPy has no ", tensor.dtype(),
                "; write a safetensors file");
  OARLOCK_CHECK(!tensor.is_sparse(), ValueError, file.target(), ": .npy holds only dense tensors");
  std::string header = join_message({"{'descr': '", tensor.element_size() == 1 ? '|' : '<', code,
                                     "', 'fortran_order': False, 'shape': ("});
  for (const int64_t size : tensor.shape()) header += join_message({size, ", "});
  header += ")}";

  const std::string start = join_message({kMagic, '\1', '\0'});
  const size_t unpadded = start.size() + sizeof(uint16_t) + header.size() + 1;
  header.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ').push_back('\n');
  const auto length = static_cast<uint16_t>(header.size());
  file.write(start);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(header);
  if (tensor.numel() == 0) return;
  const Tensor host = contiguous(to_device(tensor, Device::cpu()));
  file.write({reinterpret_cast<const char*>(host.bytes()), host.nbytes()});
}

}  // namespace oarlock::graph

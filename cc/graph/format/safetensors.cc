#include "cc/graph/format/safetensors.h"

#include <algorithm>
#include <bit>
#include <set>

#include "cc/core/copy.h"
#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"

namespace oarlock::graph {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMetadataKey = "__metadata__";

constexpr std::pair<DType, std::string_view> kDTypeNames[] = {
    {DType::BOOL, "BOOL"},   {DType::UINT8, "U8"},    {DType::INT32, "I32"},
    {DType::INT64, "I64"},   {DType::FLOAT16, "F16"}, {DType::BFLOAT16, "BF16"},
    {DType::FLOAT32, "F32"}, {DType::FLOAT64, "F64"}, {DType::INT8, "I8"},
    {DType::INT16, "I16"},
};

DType dtype_named(const std::string& name) {
  for (const auto& [dtype, known] : kDTypeNames) {
    if (known == name) return dtype;
  }
  OARLOCK_THROW(ValueError, "oarlock has no dtype like ", json_string(name));
}

std::string_view name_of(DType dtype) {
  return std::ranges::find(kDTypeNames, dtype, [](const auto& entry) { return entry.first; })
      ->second;
}

struct Entry {
  std::string name;
  TensorMeta meta;
  int64_t begin;
  int64_t end;
};

Entry read_entry(const std::string& name, const Json& json) try {
  Entry entry{name, {{}, dtype_named(json.object(name).string_at("dtype"))}, 0, 0};
  for (const Json& size : json.array_at("shape")) {
    OARLOCK_CHECK(size.integer("size") >= 0, ValueError, "a size is negative");
    entry.meta.shape.push_back(size.whole);
  }
  const std::vector<Json>& offsets = json.array_at("data_offsets");
  OARLOCK_CHECK(offsets.size() == 2, ValueError, "'data_offsets' must have two entries");
  entry.begin = offsets[0].integer("offset");
  entry.end = offsets[1].integer("offset");
  const int64_t bytes = multiply_dims(entry.meta.numel(), size_of(entry.meta.dtype));
  OARLOCK_CHECK(0 <= entry.begin && entry.begin <= entry.end && entry.end - entry.begin == bytes,
                ValueError, entry.meta, " does not fit the offsets ", entry.begin, " to ",
                entry.end);
  return entry;
} catch (const Error& error) {
  OARLOCK_THROW(ValueError, "tensor ", json_string(name), ": ", error.what());
}

// In the order of their data, which they must cover exactly.
std::vector<Entry> read_header(InputFile& file) {
  uint64_t length;
  file.read(&length, sizeof length);
  OARLOCK_CHECK(length <= std::min(file.remaining(), Json::kMaxBytes), ValueError,
                "it is truncated or is not a safetensors file: its header claims ", length,
                " bytes");
  const Json header = Json::parse(file.read(length));
  std::vector<Entry> entries;
  for (size_t i = 0; i < header.object("header").keys.size(); ++i) {
    if (header.keys[i] == kMetadataKey) continue;
    entries.push_back(read_entry(header.keys[i], header.items[i]));
  }
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::pair(e.begin, e.end); });
  int64_t covered = 0;
  for (const Entry& entry : entries) {
    OARLOCK_CHECK(entry.begin == covered, ValueError, "tensor ", json_string(entry.name),
                  " does not start where the one before it ends");
    covered = entry.end;
  }
  const size_t present = file.remaining();
  OARLOCK_CHECK(std::cmp_equal(covered, present), ValueError,
                std::cmp_less(present, covered) ? "it is truncated" : "it is too long",
                ": its tensors take ", covered, " bytes, and it has ", present);
  return entries;
}

}  // namespace

std::vector<NamedTensor> read_safetensors(InputFile& file) {
  std::vector<NamedTensor> tensors;
  for (Entry& entry : read_header(file)) {
    const Tensor tensor = Tensor::empty(entry.meta.shape, entry.meta.dtype);
    if (tensor.numel() > 0) file.read(tensor.bytes(), tensor.nbytes());
    for (int64_t i = 0; tensor.dtype() == DType::BOOL && i < tensor.numel(); ++i) {
      // Kernels take for granted that a bool is 0 or 1.
      tensor.bytes()[i] = std::byte{tensor.bytes()[i] != std::byte{0}};
    }
    tensors.push_back({std::move(entry.name), tensor});
  }
  return tensors;
}

std::vector<NamedTensor> read_safetensors(const std::string& path) {
  InputFile file(path);
  try {
    return read_safetensors(file);
  } catch (const ValueError& error) {
    OARLOCK_THROW(ValueError, path, ": ", error.what());
  }
}

void write_safetensors(OutputFile& file, std::vector<NamedTensor> tensors) {
  // Widest elements first, so that every tensor is aligned for readers that map the file.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const NamedTensor& entry) { return entry.tensor.element_size(); });
  std::set<std::string_view> names = {kMetadataKey};
  std::string header = "{";
  size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    OARLOCK_CHECK(names.insert(name).second, ValueError, "the name '", name, "' is taken");
    OARLOCK_CHECK(!tensor.is_sparse(), ValueError, "'", name,
                  "' is sparse, and safetensors holds only dense tensors");
    header += join_message({header.size() > 1 ? ", " : "", json_string(name), ": {\"dtype\": \"",
                            name_of(tensor.dtype()), "\", \"shape\": ", tensor.shape(),
                            ", \"data_offsets\": [", offset, ", ", offset + tensor.nbytes(), "]}"});
    offset += tensor.nbytes();
  }
  header += "}";
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(header);
  for (const NamedTensor& entry : tensors) {
    const Tensor host = contiguous(to_device(entry.tensor, Device::cpu()));
    if (host.numel() > 0) file.write({reinterpret_cast<const char*>(host.bytes()), host.nbytes()});
  }
}

void write_safetensors(const std::string& path, std::vector<NamedTensor> tensors) {
  OutputFile file(path);
  write_safetensors(file, std::move(tensors));
  file.publish();
}

}  // namespace oarlock::graph

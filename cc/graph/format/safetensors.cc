#include "cc/graph/format/safetensors.h"

#include <algorithm>
#include <bit>
#include <set>
#include <span>

#include "cc/core/copy.h"
#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"

namespace oarlock::graph {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMetadataKey = "__metadata__";

// The format's own limit, and room for the million or so tensors that fill it.
constexpr size_t kMaxHeaderBytes = 100'000'000;
constexpr size_t kMaxHeaderValues = 12'000'000;

// The most that is copied at a time to put elements in order, or to fetch them from a device.
constexpr size_t kSlabBytes = 4 << 20;
constexpr size_t kMaxNamesShown = 10;

// "U8", "I32", "F16" and so on.
std::string name_of(DType dtype) {
  if (dtype == DType::BOOL) return "BOOL";
  if (dtype == DType::BFLOAT16) return "BF16";
  const auto initial = static_cast<char>(traits_of(dtype).name[0] - 'a' + 'A');
  return join_message({initial, 8 * size_of(dtype)});
}

// UNDEFINED for one that we lack.
DType dtype_named(const std::string& name) {
  const auto found = std::ranges::find(kDTypes, name, name_of);
  return found == kDTypes.end() ? DType::UNDEFINED : *found;
}

struct Entry {
  std::string name;
  std::string stored_dtype;
  TensorMeta meta;
  int64_t begin = 0;
  int64_t end = 0;
};

struct Header {
  std::vector<Entry> entries;  // In the order of their data, which they cover exactly.
  FileMetadata metadata;
};

Entry read_entry(const std::string& name, const Json& json) try {
  Entry entry{.name = name, .stored_dtype = json.object(name).string_at("dtype")};
  entry.meta.dtype = dtype_named(entry.stored_dtype);
  OARLOCK_CHECK(json.array_at("shape").size() <= kMaxRank, ValueError, "it has over ", kMaxRank,
                " axes");
  for (const Json& size : json.array_at("shape")) {
    OARLOCK_CHECK(size.integer("size") >= 0, ValueError, "a size is negative");
    entry.meta.shape.push_back(size.whole);
  }
  const std::vector<Json>& offsets = json.array_at("data_offsets");
  OARLOCK_CHECK(offsets.size() == 2, ValueError, "'data_offsets' must have two entries");
  entry.begin = offsets[0].integer("offset");
  entry.end = offsets[1].integer("offset");
  if (entry.meta.dtype == DType::UNDEFINED) return entry;
  const int64_t bytes = multiply_dims(entry.meta.numel(), size_of(entry.meta.dtype));
  OARLOCK_CHECK(0 <= entry.begin && entry.begin <= entry.end && entry.end - entry.begin == bytes,
                ValueError, entry.meta, " does not fit the offsets ", entry.begin, " to ",
                entry.end);
  return entry;
} catch (const Error& error) {
  OARLOCK_THROW(ValueError, "tensor ", json_string(name), ": ", error.what());
}

Header read_header(InputFile& file) try {
  uint64_t length;
  file.read(&length, sizeof length);
  // Such as the error page that a failed download leaves.
  const std::string_view start(reinterpret_cast<const char*>(&length), sizeof length);
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r'; };
  OARLOCK_CHECK(!std::ranges::all_of(start, is_text), ValueError, "it is text, which starts with ",
                json_string(start));
  OARLOCK_CHECK(length <= std::min(file.remaining(), kMaxHeaderBytes), ValueError,
                "its header claims ", length, " bytes");
  const Json json = Json::parse(file.read(length), kMaxHeaderBytes, kMaxHeaderValues);
  Header header;
  std::vector<Entry>& entries = header.entries;
  for (size_t i = 0; i < json.object("header").keys.size(); ++i) {
    const Json& item = json.items[i];
    if (json.keys[i] != kMetadataKey) {
      entries.push_back(read_entry(json.keys[i], item));
      continue;
    }
    for (size_t k = 0; k < item.keys.size(); ++k)
      header.metadata[item.keys[k]] = item.items[k].text;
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
  return header;
} catch (const ValueError& error) {
  OARLOCK_THROW(ValueError, "it is not a whole safetensors file: ", error.what());
}

void check_dtypes(const std::vector<Entry>& entries) {
  std::string names;
  size_t count = 0;
  for (const Entry& entry : entries) {
    if (entry.meta.dtype != DType::UNDEFINED || ++count > kMaxNamesShown) continue;
    names += join_message({count > 1 ? ", '" : "'", entry.name, "' has unsupported dtype ",
                           entry.stored_dtype.substr(0, 20)});
  }
  if (count > kMaxNamesShown) names += join_message({", and ", count - kMaxNamesShown, " more"});
  OARLOCK_CHECK(count == 0, ValueError, names);
}

Tensor read_tensor(InputFile& file, const TensorMeta& meta) {
  Tensor tensor = Tensor::empty(meta.shape, meta.dtype);
  if (tensor.numel() == 0) return tensor;
  file.read(tensor.bytes(), tensor.nbytes());
  if (meta.dtype == DType::BOOL) {
    // Kernels take for granted that a bool is 0 or 1.
    for (std::byte& flag : std::span(tensor.bytes(), tensor.nbytes())) {
      flag = std::byte{flag != std::byte{0}};
    }
  }
  return tensor;
}

std::string header_of(const std::vector<NamedTensor>& tensors, const FileMetadata& metadata) {
  std::string text;
  for (const auto& [key, value] : metadata) {
    text += join_message({text.empty() ? "" : ",", json_string(key), ":", json_string(value)});
  }
  if (!text.empty()) text = join_message({"\"", kMetadataKey, "\":{", text, "}"});
  std::set<std::string_view> names = {kMetadataKey};
  size_t offset = 0, values = 2 + metadata.size();
  for (const auto& [name, tensor] : tensors) {
    OARLOCK_CHECK(names.insert(name).second, ValueError, "the name '", name, "' is taken");
    OARLOCK_CHECK(!tensor.is_sparse(), ValueError, "'", name,
                  "' is sparse, and safetensors holds only dense tensors");
    std::string shape = to_string(tensor.shape());
    std::erase(shape, ' ');
    text += join_message({text.empty() ? "" : ",", json_string(name), ":{\"dtype\":\"",
                          name_of(tensor.dtype()), "\",\"shape\":", shape, ",\"data_offsets\":[",
                          offset, ",", offset + tensor.nbytes(), "]}"});
    offset += tensor.nbytes();
    values += 6 + tensor.rank();  // The entry, its three fields, two offsets and the sizes.
  }
  text = "{" + text + "}";
  text.resize((text.size() + 7) / 8 * 8, ' ');
  OARLOCK_CHECK(text.size() <= kMaxHeaderBytes && values <= kMaxHeaderValues, ValueError,
                "the file could not be read again: its header would have ", text.size(),
                " bytes and ", values, " JSON values, and the limits are ", kMaxHeaderBytes,
                " and ", kMaxHeaderValues, "; keep long lists of numbers in tensors");
  return text;
}

void write_elements(OutputFile& file, const Tensor& tensor) {
  if (tensor.numel() == 0) return;
  // A strided tensor on a device is fetched whole, since each slab could span all of it.
  const bool in_slabs = tensor.device().is_cpu() != tensor.is_contiguous();
  if (!in_slabs || tensor.nbytes() <= kSlabBytes) {
    const Tensor host = contiguous(to_device(tensor, Device::cpu()));
    return file.write({reinterpret_cast<const char*>(host.bytes()), host.nbytes()});
  }
  size_t axis = 0;
  while (tensor.shape()[axis] == 1) ++axis;
  const int64_t size = tensor.shape()[axis];
  Shape part = tensor.shape();
  part[axis] = size / 2;
  write_elements(file, tensor.as_strided(part, tensor.strides(), tensor.offset()));
  const int64_t middle = tensor.offset() + part[axis] * tensor.strides()[axis];
  part[axis] = size - size / 2;
  write_elements(file, tensor.as_strided(part, tensor.strides(), middle));
}

}  // namespace

TensorFile read_safetensors(InputFile& file, Device device) {
  Header header = read_header(file);
  check_dtypes(header.entries);
  TensorFile content{.metadata = std::move(header.metadata)};
  for (Entry& entry : header.entries) {
    content.tensors.push_back(
        {std::move(entry.name), to_device(read_tensor(file, entry.meta), device)});
  }
  return content;
}

std::vector<NamedTensor> read_safetensors(InputFile& file) {
  return read_safetensors(file, Device::cpu()).tensors;
}

std::vector<NamedTensor> read_safetensors(const std::string& path) {
  InputFile file(path);
  try {
    return read_safetensors(file);
  } catch (const ValueError& error) {
    OARLOCK_THROW(ValueError, path, ": ", error.what());
  }
}

void write_safetensors(OutputFile& file, std::vector<NamedTensor> tensors,
                       const FileMetadata& metadata) {
  // Widest elements first, so that every tensor is aligned for readers that map the file.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const NamedTensor& entry) { return entry.tensor.element_size(); });
  const std::string header = header_of(tensors, metadata);
  const uint64_t length = header.size();
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(header);
  for (const NamedTensor& entry : tensors) write_elements(file, entry.tensor);
}

void write_safetensors(OutputFile& file, std::vector<NamedTensor> tensors) {
  write_safetensors(file, std::move(tensors), {});
}

void write_safetensors(const std::string& path, std::vector<NamedTensor> tensors) {
  OutputFile file(path);
  write_safetensors(file, std::move(tensors));
  file.publish();
}

}  // namespace oarlock::graph

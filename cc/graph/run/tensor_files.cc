#include "cc/graph/run/tensor_files.h"

#include <algorithm>
#include <list>
#include <optional>

#include "cc/graph/format/files.h"
#include "cc/graph/format/json.h"
#include "cc/graph/format/npy.h"

namespace oarlock::graph::run {
namespace {

using Names = std::vector<std::string>;

template <class Named>
Names names_of(const std::vector<Named>& entries) {
  Names names;
  for (const Named& entry : entries) names.push_back(entry.name);
  return names;
}

bool is_npy(const std::string& file) { return file.ends_with(".npy"); }

struct ArrayFile {
  std::string name;
  std::string path;
};

// Empty for a plain path. One that has "=" in it is told from a misspelt name by a slash before
// that.
std::optional<ArrayFile> by_name(const std::string& file, const Names& names, const char* what) {
  for (const std::string& name : names) {
    if (file.starts_with(name + "=")) return ArrayFile{name, file.substr(name.size() + 1)};
  }
  const size_t equals = file.find('=');
  OARLOCK_CHECK(equals == file.npos || file.find('/') < equals, ValueError, "there is no ",
                json_string(file.substr(0, equals)), " among the ", what, " ",
                json_array(names, json_string));
  return std::nullopt;
}

// The .npy files among `files`. Those without a name must be as many as the names that are left.
std::vector<ArrayFile> array_files(const std::vector<std::string>& files, const Names& names,
                                   const char* what) {
  std::vector<ArrayFile> arrays;
  std::vector<std::string> paths;
  Names left = names;
  for (const std::string& file : files) {
    if (!is_npy(file)) continue;
    if (const auto array = by_name(file, names, what)) {
      arrays.push_back(*array);
      std::erase(left, array->name);
    } else {
      paths.push_back(file);
    }
  }
  OARLOCK_CHECK(paths.empty() || paths.size() == left.size(), ValueError, "the ", what, " ",
                json_array(left, json_string), " take one .npy file each, but got ",
                json_array(paths, json_string), "; NAME=FILE.npy picks one by name");
  for (size_t i = 0; i < paths.size(); ++i) arrays.push_back({left[i], paths[i]});
  return arrays;
}

void refuse_archive(const std::string& file) {
  OARLOCK_CHECK(!file.ends_with(".npz"), ValueError, file,
                ": .npz is not supported; use a .npy file for each tensor, or safetensors");
}

}  // namespace

std::vector<NamedTensor> read_inputs(const std::vector<std::string>& files,
                                     const Signature& signature) {
  std::vector<NamedTensor> inputs;
  Names left = names_of(signature.inputs);
  for (const std::string& file : files) {
    refuse_archive(file);
    if (is_npy(file)) continue;
    for (NamedTensor& input : read_safetensors(file)) {
      std::erase(left, input.name);
      inputs.push_back(std::move(input));
    }
  }
  for (const ArrayFile& array : array_files(files, left, "inputs")) {
    inputs.push_back({array.name, read_npy(array.path)});
  }
  return inputs;
}

void write_outputs(const std::vector<std::string>& files, const std::vector<NamedTensor>& outputs) {
  std::list<OutputFile> written;
  const auto open = [&](const std::string& path) -> OutputFile& {
    OARLOCK_CHECK(!std::ranges::count(written, follow_links(path), &OutputFile::target), ValueError,
                  path, " is given for two outputs");
    return written.emplace_back(path);
  };
  for (const ArrayFile& array : array_files(files, names_of(outputs), "outputs")) {
    write_npy(open(array.path), std::ranges::find(outputs, array.name, &NamedTensor::name)->tensor);
  }
  for (const std::string& file : files) {
    refuse_archive(file);
    if (!is_npy(file)) write_safetensors(open(file), outputs);
  }
  for (OutputFile& file : written) file.publish();
}

}  // namespace oarlock::graph::run

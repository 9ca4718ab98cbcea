// Loads and runs mutations of the sample programs. Each must work or throw Error; sanitizers judge
// the rest. OARLOCK_FUZZ_ROUNDS and OARLOCK_FUZZ_SEED make a longer or another run.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include "cc/core/copy.h"
#include "cc/graph/format/checksum.h"
#include "cc/graph/format/files.h"
#include "cc/graph/saved_program.h"

// A mutated size should end as MemoryError, as it does without the sanitizer.
extern "C" const char* __asan_default_options() { return "allocator_may_return_null=1"; }

namespace oarlock::graph {
namespace {

using Tokens = std::vector<std::string>;

// clang-format off
const Tokens kNumbers = {
    "0", "1", "2", "-1", "-2", "33", "0.5", "1e308", "1099511627776", "4611686018427387904",
    "9223372036854775807", "-9223372036854775807", "-9223372036854775808", "null", "true", "[]",
    "[0]", "[[1]]", "{\"undefined\":true}", "{\"float\":\"nan\"}", "{\"value\":0}", "\"\""};
const Tokens kNames = {
    "num.pow", "num.lshift", "num.floordiv", "num.mod", "num.eq", "num.min", "num.neg", "num.round",
    "num.index", "list.get", "list.set", "list.pop", "list.slice", "list.concat", "list.unpack",
    "list.len", "tensor.shape", "tensor.rank", "tensor.literal", "tensor.detach", "is", "bool",
    "float16", "int32", "BOOL", "I32", "F64", "npu:3"};
// clang-format on

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : otherwise;
}

std::string read_all(const std::string& path) {
  InputFile file(path);
  return file.read(file.remaining());
}

void write_all(const std::string& path, const std::string& bytes) {
  std::remove(path.c_str());  // Some file systems flush a file that is overwritten.
  std::FILE* file = std::fopen(path.c_str(), "wb");
  ASSERT_NE(file, nullptr);
  std::fwrite(bytes.data(), 1, bytes.size(), file);
  std::fclose(file);
}

Tokens tokenize(const std::string& json) {
  Tokens tokens;
  for (size_t at = 0, end; (at = json.find_first_not_of(" \n", at)) != json.npos; at = end) {
    end = std::max(at + 1, json.find_first_of("{}[],: \n", at));
    if (json[at] == '"') {
      for (end = at + 1; json[end] != '"';) end += json[end] == '\\' ? 2 : 1;
      ++end;
    }
    tokens.push_back(json.substr(at, end - at));
  }
  return tokens;
}

// Mostly changes values and keeps the syntax, since broken JSON gets no further than the parser.
class Mutator {
 public:
  explicit Mutator(uint64_t seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }

  std::string mutate(Tokens tokens, size_t changes) {
    for (size_t i = 0; i < changes; ++i) change(tokens);
    std::string text;
    for (const std::string& token : tokens) text += token;
    return text;
  }

  void damage(std::string& bytes) {
    if (below(4) == 0)
      bytes.resize(below(bytes.size()));
    else
      bytes[below(bytes.size())] = static_cast<char>(random_());
  }

 private:
  // The start of a value, which may be an array or an object.
  size_t pick_value(const Tokens& tokens) {
    for (;;) {
      const size_t at = 2 + below(tokens.size() - 3);
      if (!std::strchr("}],:", tokens[at][0]) && tokens[at + 1] != ":") return at;
    }
  }

  static Tokens::iterator end_of_value(Tokens::iterator token) {
    int depth = 0;
    do {
      depth += (*token == "{" || *token == "[") - (*token == "}" || *token == "]");
      ++token;
    } while (depth > 0);
    return token;
  }

  void change(Tokens& tokens) {
    const auto target = tokens.begin() + pick_value(tokens);
    auto source = tokens.begin() + pick_value(tokens);
    const auto is_alike = [&] { return (*source)[0] == (*target)[0] && source[-2] == target[-2]; };
    for (int tries = below(4) ? 100 : 0; tries > 0 && !is_alike(); --tries) {
      source = tokens.begin() + pick_value(tokens);
    }
    Tokens replacement(source, end_of_value(source));
    if (below(2) == 0) {
      const bool is_text = (*target)[0] == '"';
      replacement = {is_text ? '"' + kNames[below(kNames.size())] + '"'
                             : kNumbers[below(kNumbers.size())]};
    }
    const auto gap = tokens.erase(target, end_of_value(target));
    tokens.insert(gap, replacement.begin(), replacement.end());
  }

  std::mt19937_64 random_;
};

struct FewRounds : Environment {
  void check_interrupt() const override { OARLOCK_CHECK(++rounds < 12, Error, "interrupted"); }
  mutable int rounds = 0;
};

std::vector<NamedTensor> inputs_for(const SavedProgram& program) {
  std::vector<NamedTensor> inputs;
  for (auto [name, meta] : program.signature().inputs) {
    for (int64_t& size : meta.shape) size = is_known(size) ? std::min<int64_t>(size, 40) : 3;
    inputs.push_back({name, Tensor::empty(meta.shape, meta.dtype)});
    fill_with(inputs.back().tensor, 2);
  }
  return inputs;
}

using LoaderFuzz = testing::TestWithParam<int>;  // The version of the format.
INSTANTIATE_TEST_SUITE_P(Samples, LoaderFuzz, testing::Range(1, kFormatVersion + 1));

TEST_P(LoaderFuzz, AnyFileRunsOrGivesAnError) {
  const std::string sample = "tests/graph/samples/version_" + std::to_string(GetParam());
  const std::string text = read_all(sample + ".json"), file = read_all(sample + ".safetensors");
  // Checksums would stop every mutation, so one is left out and the other made to fit.
  const Tokens program = tokenize(text.substr(0, text.rfind(',')) + "}");
  const size_t checksum_at = std::ranges::find(program, "\"weights_crc32\"") - program.begin() + 2;
  uint64_t length;
  std::memcpy(&length, file.data(), sizeof length);
  const Tokens header = tokenize(file.substr(sizeof length, length));
  const std::string elements = file.substr(sizeof length + length);

  const std::string path = testing::TempDir() + "mutant";
  const uint64_t rounds = setting("OARLOCK_FUZZ_ROUNDS", 5000);
  Mutator mutator(setting("OARLOCK_FUZZ_SEED", 0));
  uint64_t loaded = 0, finished = 0;
  for (uint64_t round = 0; round < rounds; ++round) {
    const size_t target = mutator.below(10);
    std::string weights = mutator.mutate(header, target == 0);
    length = weights.size();
    weights =
        std::string(reinterpret_cast<const char*>(&length), sizeof length) + weights + elements;
    if (target == 1) mutator.damage(weights);
    Checksum checksum;
    checksum.add(weights);
    Tokens tokens = program;
    tokens[checksum_at] = '"' + checksum.text() + '"';
    std::string json = mutator.mutate(std::move(tokens), target > 2 ? 1 + target / 8 : 0);
    if (target == 2) mutator.damage(json);
    write_all(path + ".json", json);
    write_all(path + ".safetensors", weights);
    try {
      const FewRounds environment;
      const SavedProgram mutant(path, Device::cpu(), environment);
      ++loaded;
      EXPECT_NE(to_string(mutant.program().optimized()), "");
      for (const NamedTensor& output : mutant.run(inputs_for(mutant))) copy_of(output.tensor);
      ++finished;
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  std::printf("%lu mutants: %lu loaded, %lu ran to the end\n", rounds, loaded, finished);
  // The mutants must reach the loader's checks, the executor's, and the end.
  EXPECT_LT(loaded, rounds - rounds / 4);
  EXPECT_GT(loaded - finished, rounds / 100);
  EXPECT_GT(finished, rounds / 20);
}

}  // namespace
}  // namespace oarlock::graph

#include "cc/npu/adapter/loader.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

#include "cc/core/errors.h"

namespace oarlock::npu::loader {
namespace {

using Paths = std::vector<std::string>;

constexpr int kMostSimulatedDevices = 64;
constexpr const char* kRuntimeNames[] = {"libascendcl.so", "libacl_rt.so"};
constexpr char kSimulatorName[] = "liboarlock_npu_sim.so";
// CANN's libraries have no run paths, so they find each other only through LD_LIBRARY_PATH.
constexpr char kAdvice[] = "source CANN's set_env.sh before starting the program";

struct Loaded {
  Search search;
  void* handle = nullptr;
  abi::Runtime runtime;
};

// Set once and never unloaded: CANN starts threads of its own.
constinit std::atomic<const Loaded*> loaded = nullptr;
constinit std::mutex loading;
constinit thread_local bool searched_operators = false;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Paths path_list(const char* variable) {
  const std::string list = environment(variable);
  Paths paths;
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find(':', begin), list.size());
    if (end > begin) paths.push_back(list.substr(begin, end - begin));
    begin = end + 1;
  }
  return paths;
}

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string load_failure(const std::string& path) {
  return join_message({path, " could not be loaded: ", dlerror()});
}

// The program or shared library that this code is part of.
std::string own_path() {
  Dl_info info;
  link_map* map = nullptr;
  if (dladdr1(&loaded, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) && *map->l_name) {
    return map->l_name;
  }
  char path[PATH_MAX];
  return std::string(path, std::max<ssize_t>(readlink("/proc/self/exe", path, sizeof path), 0));
}

Paths simulator_candidates() {
  const std::string chosen = environment("OARLOCK_NPU_SIMULATOR_LIBRARY");
  if (!chosen.empty()) return {chosen};
  const std::string own = folder_of(own_path());
  Paths folders = {own, own + "/../lib"};
  // A Bazel build keeps it in its own package, under the runfiles or bazel-bin.
  const auto add_package = [&](const std::string& root) {
    for (const char* repository : {"", "/_main", "/oarlock", "/oarlock~", "/external/oarlock~"}) {
      const std::string folder = root + repository + "/cc/npu/sim";
      if (exists(folder)) folders.push_back(folder);
    }
  };
  for (const std::string& root : path_list("RUNFILES_DIR")) add_package(root);
  for (std::string up = own; contains(up, "/bazel-out/"); up = folder_of(up)) add_package(up);
  for (std::string& folder : folders) folder.append("/").append(kSimulatorName);
  return folders;
}

Paths cann_candidates() {
  Paths folders;
  for (const char* variable : {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"}) {
    for (const std::string& root : path_list(variable)) folders.push_back(root + "/lib64");
  }
  // devlib holds stubs for linking, and CANN's script puts it on the path when it finds no driver.
  bool stubs_on_path = false;
  for (const std::string& folder : path_list("LD_LIBRARY_PATH")) {
    const bool stubs = contains(folder + "/", "/devlib/");
    stubs_on_path |= stubs;
    if (!stubs) folders.push_back(folder);
  }
  folders.push_back("/usr/local/Ascend/cann/lib64");
  folders.push_back("/usr/local/Ascend/ascend-toolkit/latest/lib64");
  Paths candidates;
  for (const std::string& folder : folders) {
    for (const char* name : kRuntimeNames) candidates.push_back(folder + "/" + name);
  }
  for (const char* name : kRuntimeNames) {
    if (!stubs_on_path) candidates.push_back(name);  // The dynamic linker's own search.
  }
  return candidates;
}

// Returns the name of a required function that is missing, or null.
const char* bind_functions(void* handle, abi::Runtime& runtime) {
#define OARLOCK_BIND(name, type) \
  runtime.name = reinterpret_cast<decltype(runtime.name)>(dlsym(handle, #name));
#define OARLOCK_REQUIRE(name, type) \
  if (!runtime.name) return #name;
  OARLOCK_ACL_REQUIRED_FUNCTIONS(OARLOCK_BIND)
  OARLOCK_ACL_OPTIONAL_FUNCTIONS(OARLOCK_BIND)
  OARLOCK_HAL_FUNCTIONS(OARLOCK_BIND)
  OARLOCK_ACL_REQUIRED_FUNCTIONS(OARLOCK_REQUIRE)
#undef OARLOCK_BIND
#undef OARLOCK_REQUIRE
  return runtime.aclrtQueryEventStatus || runtime.aclrtQueryEvent ? nullptr
                                                                  : "aclrtQueryEventStatus";
}

void load_first(const Paths& candidates, Loaded& result) {
  Search& search = result.search;
  for (const std::string& path : candidates) {
    search.searched.push_back(path);
    void* handle = dlopen(path.c_str(), RTLD_LAZY);
    const char* missing = handle ? bind_functions(handle, result.runtime) : nullptr;
    if (handle && !missing) {
      link_map* map = nullptr;
      search.library = dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : path;
      search.found = true;
      search.simulated = dlsym(handle, "oarlockSimVersion") != nullptr;
      search.problem.clear();
      result.handle = handle;
      return;
    }
    // The first file that is there but unusable says more than all those that are absent.
    if (!search.problem.empty()) continue;
    if (missing) {
      search.problem = join_message({path, " lacks the function ", missing});
    } else if (exists(path)) {
      search.problem = load_failure(path);
    }
  }
}

Loaded attempt_load() {
  Loaded result;
  std::string& problem = result.search.problem;
  const std::string setting = environment("OARLOCK_NPU_SIMULATOR");
  const char* const last = setting.data() + setting.size();
  int devices = 0;
  const auto [end, error] = std::from_chars(setting.data(), last, devices);
  if (!setting.empty() &&
      (error != std::errc() || end != last || devices < 0 || devices > kMostSimulatedDevices)) {
    problem = join_message({"OARLOCK_NPU_SIMULATOR must be a number of devices from 0 to ",
                            kMostSimulatedDevices, ", got '", setting, "'"});
    return result;
  }
  load_first(devices > 0 ? simulator_candidates() : cann_candidates(), result);
  if (result.search.found) return result;
  if (devices == 0) {
    problem = join_message({problem.empty() ? "CANN was not found" : problem, "; ", kAdvice,
                            ", or set OARLOCK_NPU_SIMULATOR=1 to use a simulated device"});
  } else if (problem.empty()) {
    problem = join_message({"the simulator is not at ", result.search.searched[0],
                            "; OARLOCK_NPU_SIMULATOR_LIBRARY can give its path"});
  }
  return result;
}

struct OperatorLibrary {
  std::string path;
  void* handle = nullptr;
  std::string error;
};

// In the order of search. The split files come first, because libopapi.so is not to be used with
// them, and the legacy one repeats operators of the others. Call it with `loading` held.
std::vector<OperatorLibrary>& operator_libraries() {
  static auto* const libraries = [] {
    const std::string folder = folder_of(loaded.load()->search.library) + "/";
    const std::string legacy = "libopapi_legacy.so";
    Paths paths;
    for (const std::string pattern :
         {"libnnopbase.so", "libopapi_math.so", "libopapi_nn.so", "libopapi_*.so", legacy.c_str(),
          "libopapi.so", "libaclnn_*.so"}) {
      glob_t matches{};
      glob((folder + pattern).c_str(), 0, nullptr, &matches);
      for (const std::string path : std::span(matches.gl_pathv, matches.gl_pathc)) {
        const bool too_early = path.ends_with(legacy) && pattern != legacy;
        if (!too_early && std::ranges::count(paths, path) == 0) paths.push_back(path);
      }
      globfree(&matches);
    }
    auto* found = new std::vector<OperatorLibrary>;
    for (const std::string& path : paths) found->push_back({path});
    return found;
  }();
  return *libraries;
}

}  // namespace

Search search() {
  if (const Loaded* done = loaded) return done->search;
  const std::lock_guard lock(loading);
  if (!loaded) {
    Loaded result = attempt_load();
    if (!result.search.found) return result.search;
    loaded = new Loaded(std::move(result));
  }
  return loaded.load()->search;
}

const abi::Runtime& runtime() {
  if (!loaded) [[unlikely]] {
    const Search result = search();
    OARLOCK_CHECK(result.found, Error, "no NPU is available: ", result.problem);
  }
  return loaded.load()->runtime;
}

void* find_operator_symbol(const char* name) {
  runtime();
  searched_operators = true;
  const std::lock_guard lock(loading);
  for (auto& [path, handle, error] : operator_libraries()) {
    if (!handle && error.empty()) {
      handle = dlopen(path.c_str(), RTLD_LAZY);
      if (!handle) error = load_failure(path);
    }
    if (void* symbol = handle ? dlsym(handle, name) : nullptr) return symbol;
  }
  return dlsym(loaded.load()->handle, name);  // The simulator is a single library.
}

void* hccl_symbol(const char* name) {
  runtime();
  // Where the communicator's calls are in libhcomm.so, this handle finds them too.
  static void* const library = [] {
    const Loaded& cann = *loaded;
    if (cann.search.simulated) return cann.handle;
    searched_operators = true;
    const std::string path = folder_of(cann.search.library) + "/libhccl.so";
    void* handle = dlopen(path.c_str(), RTLD_LAZY);
    OARLOCK_CHECK(handle, Error, load_failure(path), "; ", kAdvice);
    return handle;
  }();
  void* symbol = dlsym(library, name);
  OARLOCK_CHECK(symbol, Error, "this CANN's HCCL lacks the function ", name);
  return symbol;
}

bool take_operator_search() noexcept { return std::exchange(searched_operators, false); }

std::string operator_problems() {
  // One operator of each of the two libraries that nearly every program needs.
  static const bool adds = find_operator_symbol("aclnnAdd");
  [[maybe_unused]] static const bool multiplies = find_operator_symbol("aclnnMatmul");
  const std::lock_guard lock(loading);
  std::string problems;
  const auto add = [&](const std::string& problem) {
    problems += (problems.empty() ? "" : "; ") + problem;
  };
  for (const OperatorLibrary& library : operator_libraries()) {
    if (!library.error.empty()) add(library.error);
  }
  if (!operator_libraries().empty() && environment("ASCEND_OPP_PATH").empty()) {
    add("ASCEND_OPP_PATH is not set, so CANN cannot find its kernels");
  }
  if (!problems.empty()) add(kAdvice);
  if (!adds && problems.empty()) {
    add("no operator library is beside " + loaded.load()->search.library +
        "; install CANN's kernels (or ops) package for this chip");
  }
  return problems;
}

}  // namespace oarlock::npu::loader

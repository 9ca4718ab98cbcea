#include "cc/core/kernel_registry.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/kernel_table.h"
#include "cc/core/op_table.h"
#include "cc/core/registration_faults.h"

namespace oarlock {
namespace {

using detail::KernelInfo;
using detail::KernelTable;

constexpr std::string_view kBuiltIn = "oarlock";

struct Kernel {
  detail::ErasedKernel function;
  const std::type_info* signature;
};

struct Registration {
  std::string name;
  DeviceType type;
  Kernel kernel;
};

struct Registry {
  std::shared_mutex mutex;
  std::map<DeviceType, std::map<std::string, Kernel, std::less<>>> kernels;
  std::vector<Registration> waiting;  // They are among `kernels`, and are not checked yet.
};

Registry& registry() {
  static auto* const instance = new Registry;  // Ops may run after static objects have ended.
  return *instance;
}

struct Declared {
  std::string_view library;
  const KernelInfo* info;

  // The name under which its ops look for it.
  std::string full_name() const {
    return library == kBuiltIn ? info->name : join_message({library, ".", info->name});
  }
};

// Guarded by the registry's mutex.
struct Tables {
  std::multimap<std::string_view, Declared> by_name;  // Without their libraries' names.
  std::set<std::pair<std::string_view, KernelTable>> loaded;

  bool has(std::string_view library, KernelTable table) const {
    return loaded.contains({library, table});
  }
};

Tables& tables() {
  static auto* const instance = new Tables;
  return *instance;
}

// "mine.sparse.relu" is the kernel "sparse.relu" of the library "mine".
struct KernelName {
  explicit KernelName(std::string_view name) : bare(name) {
    const size_t dot = name.find('.');
    if (dot == std::string_view::npos || name.starts_with("sparse.")) return;
    library = name.substr(0, dot);
    bare = name.substr(dot + 1);
  }

  std::string_view library;  // Empty if it names none.
  std::string_view bare;
};

// A built-in kernel has the first claim on a name that has no library's before it.
bool may_be_built_in_later(const KernelName& name) {
  const bool is_gradient = name.bare.find("_grad") != std::string_view::npos;
  return name.library.empty() &&
         !tables().has(kBuiltIn, is_gradient ? KernelTable::GRADIENTS : KernelTable::FORWARD);
}

// Whether a table that is not loaded yet could have it, of a library that it could belong to.
bool may_be_declared_later(const KernelName& name) {
  if (name.library == kBuiltIn) return false;
  if (!name.library.empty()) return !tables().has(name.library, KernelTable::GRADIENTS);
  return std::ranges::any_of(tables().loaded, [](const auto& table) {
    const auto& [library, kind] = table;
    return library != kBuiltIn && !tables().has(library, KernelTable::GRADIENTS);
  });
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter != b[j - 1]);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// Of equally near names, one with the registered parameters is the likeliest.
const Declared* nearest_kernel(const KernelName& name, const std::type_info& signature) {
  const Declared* nearest = nullptr;
  size_t least = 2 * std::max<size_t>(2, name.bare.size() / 3) + 2;
  for (const auto& [bare, declared] : tables().by_name) {
    const size_t cost =
        2 * edit_distance(name.bare, bare) + (*declared.info->signature != signature);
    if (cost < least) nearest = &declared;
    least = std::min(least, cost);
  }
  return nearest;
}

std::string advice_on(const Registration& unknown) {
  const KernelName name(unknown.name);
  for (const auto& [bare, declared] : tables().by_name) {
    if (name.bare == declared.info->op || name.bare == bare) {
      return join_message({"did you mean '", declared.full_name(), "', which the op '",
                           declared.info->op, "' calls?"});
    }
  }
  for (const OpInfo* op : all_ops(OpTable::FORWARD)) {
    if (KernelName(op->name).bare == name.bare) {
      return "the op of that name has no kernel of its own, and runs through those of other ops";
    }
  }
  const Declared* nearest = nearest_kernel(name, *unknown.kernel.signature);
  std::string advice = nearest ? "did you mean '" + nearest->full_name() + "'?"
                               : "a kernel is named by the `kernel: func` of its entry.";
  if (name.library.empty()) {
    advice += " One of a library that is loaded later is 'LIBRARY." + unknown.name + "'";
  }
  return advice;
}

void add(const std::string& name, const Registration& registration) {
  const bool added =
      registry().kernels[registration.type].emplace(name, registration.kernel).second;
  OARLOCK_CHECK(added, ValueError, "the ", registration.type, " kernel '", name,
                "' is already registered");
}

// The kernels that the name could mean, whatever their parameters.
std::vector<Declared> named(const KernelName& name) {
  std::vector<Declared> found;
  for (auto [each, end] = tables().by_name.equal_range(name.bare); each != end; ++each) {
    const std::string_view library = each->second.library;
    if (name.library.empty() || (library == name.library && library != kBuiltIn)) {
      found.push_back(each->second);
    }
  }
  return found;
}

// Makes sure that some op will call it, or throws. False if that cannot be told yet.
bool settle(const Registration& registration) {
  const auto& [text, type, kernel] = registration;
  const KernelName name(text);
  if (may_be_built_in_later(name)) return false;
  const std::vector<Declared> candidates = named(name);
  const auto is_built_in = [](const Declared& each) { return each.library == kBuiltIn; };

  std::set<std::string> fitting;
  for (const Declared& each : candidates) {
    if (*each.info->signature == *kernel.signature) fitting.insert(each.full_name());
  }
  if (fitting.contains(text)) return true;
  if (fitting.size() == 1) {
    add(*fitting.begin(), registration);
    if (std::ranges::any_of(candidates, is_built_in)) registry().kernels[type].erase(text);
    return true;
  }
  OARLOCK_CHECK(fitting.empty(), ValueError, "the ", type, " kernel '", text, "' could be '",
                *fitting.begin(), "' or '", *fitting.rbegin(), "'; register it under one of those");
  if (std::ranges::all_of(candidates, is_built_in) && may_be_declared_later(name)) return false;
  OARLOCK_CHECK(!candidates.empty(), ValueError, "no op would call the ", type, " kernel '", text,
                "'; ", advice_on(registration));
  const KernelInfo& wanted = *candidates.back().info;
  OARLOCK_THROW(TypeError, "the ", type, " kernel '", text, "' has other parameters than the op '",
                wanted.op, "' passes; it must be bool(", wanted.parameters, ")");
}

void check_or_wait(const Registration& registration) {
  try {
    if (!settle(registration)) registry().waiting.push_back(registration);
  } catch (const Error&) {
    registry().kernels[registration.type].erase(registration.name);
    throw;
  }
}

std::optional<Kernel> lookup(std::string_view name, DeviceType type) {
  const std::shared_lock lock(registry().mutex);
  const auto of_type = registry().kernels.find(type);
  if (of_type == registry().kernels.end()) return std::nullopt;
  const auto found = of_type->second.find(name);
  return found == of_type->second.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

void detail::register_kernel(std::string_view name, DeviceType type, ErasedKernel kernel,
                             const std::type_info& signature) try {
  OARLOCK_CHECK(type != DeviceType::CPU && type != DeviceType::UNSPECIFIED, ValueError,
                "the kernel '", name, "' needs a back end's device type; CPU kernels are linked");
  const Registration registration{std::string(name), type, {kernel, &signature}};
  const std::unique_lock lock(registry().mutex);
  add(registration.name, registration);
  check_or_wait(registration);
} catch (const Error& error) {
  RegistrationFaults::keep_or_rethrow(error.what());
}

void detail::declare_kernels(std::string_view library, KernelTable table,
                             std::span<const KernelInfo> kernels) {
  const std::unique_lock lock(registry().mutex);
  tables().loaded.emplace(library, table);
  for (const KernelInfo& info : kernels)
    tables().by_name.emplace(info.name, Declared{library, &info});
}

void detail::check_waiting_kernels() {
  const std::unique_lock lock(registry().mutex);
  for (const Registration& registration : std::exchange(registry().waiting, {})) {
    try {
      check_or_wait(registration);
    } catch (const Error& error) {
      RegistrationFaults::keep_or_rethrow(error.what());
    }
  }
}

detail::ErasedKernel detail::find_kernel(std::string_view name, DeviceType type,
                                         const std::type_info& signature) {
  const std::optional<Kernel> kernel = lookup(name, type);
  if (!kernel) return nullptr;
  OARLOCK_CHECK(*kernel->signature == signature, TypeError, "the ", type, " kernel '", name,
                "' has other parameters than the op passes: it is ", kernel->signature->name(),
                ", not ", signature.name(), " (c++filt -t decodes these)");
  return kernel->function;
}

bool has_kernel(std::string_view name, DeviceType type) { return lookup(name, type).has_value(); }

}  // namespace oarlock

// The CPU time that cgroups allow the process, which is how a container is given "2 CPUs".
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "cc/core/parallel.h"

namespace oarlock {
namespace {

// Empty if there is no such file.
std::string text_of(const std::string& path) {
  std::string text;
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    for (int c; (c = std::fgetc(file)) != EOF;) text += static_cast<char>(c);
    std::fclose(file);
  }
  return text;
}

// Version 2 has the quota and its period in one file, and version 1 in two. With no limit, the
// quota is "max" or -1.
long cpus_of_group(const std::string& folder) {
  const std::string text = text_of(folder + "/cpu.max") + text_of(folder + "/cpu.cfs_quota_us") +
                           text_of(folder + "/cpu.cfs_period_us");
  char* rest = nullptr;
  const long quota = std::strtol(text.c_str(), &rest, 10);
  const long period = std::strtol(rest, nullptr, 10);
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kMaxThreads;
}

// Every group above `group` limits it too. A container may see its own group as the top one.
long cpus_from_top(const std::string& top, std::string group) {
  long cpus = cpus_of_group(top);
  for (; group.starts_with('/'); group.erase(group.rfind('/'))) {
    cpus = std::min(cpus, cpus_of_group(top + group));
  }
  return cpus;
}

}  // namespace

int detail::cpus_in_quota(const std::string& root) {
  const std::string memberships = text_of(root + "/proc/self/cgroup");
  long cpus = kMaxThreads;
  // Each line is "number:controllers:group". Version 2 names no controllers.
  for (size_t start = 0, end; (end = memberships.find('\n', start)) != std::string::npos;
       start = end + 1) {
    const std::string line = memberships.substr(start, end - start);
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    const bool has_cpu = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!has_cpu && !controllers.empty()) continue;
    const std::string top = root + (has_cpu ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    cpus = std::min(cpus, cpus_from_top(top, line.substr(second + 1)));
  }
  return static_cast<int>(cpus);
}

}  // namespace oarlock

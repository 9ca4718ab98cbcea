#include "cc/npu/later_checks.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "cc/npu/launch.h"

namespace oarlock::npu {
namespace {

// Checks on one stream with one complaint share a flag, so there are few however long the host
// goes without waiting.
struct Pending {
  NPUStream stream;
  Complaint complaint;
  Tensor failed;
};

struct Checks {
  std::mutex mutex;
  std::vector<Pending> pending;
};

// Until then the mutex is left alone, which a forked child may have inherited locked.
constinit std::atomic<bool> any_was_noted = false;

Checks& checks() {
  static auto* const instance = new Checks;  // Ops may run after static objects have ended.
  return *instance;
}

template <class Wanted>
std::optional<Pending> find(const Wanted& wanted) {
  const std::lock_guard lock(checks().mutex);
  const auto found = std::find_if(checks().pending.begin(), checks().pending.end(), wanted);
  return found == checks().pending.end() ? std::nullopt : std::optional(*found);
}

std::optional<Pending> first_on(DeviceIndex index) {
  if (!any_was_noted) return std::nullopt;
  return find([&](const Pending& p) { return p.stream.device_index() == index; });
}

// Its caller still holds the flag, so no memory is freed under the lock.
void forget(const Pending& done) {
  const std::lock_guard lock(checks().mutex);
  std::erase_if(checks().pending, [&](const Pending& p) { return p.failed.is_same(done.failed); });
}

bool has_failed(const Pending& check) {
  const ContextScope context(check.stream.device_index());
  driver::synchronize_stream(check.stream.handle());
  bool failed = false;
  driver::copy_to_host(&failed, check.failed.address(), sizeof failed);
  return failed;
}

}  // namespace

void check_later(const Tensor& failed, Complaint complaint) {
  if (failed.numel() == 0) return;
  const Pending check{current_stream(), complaint, Tensor::empty({}, DType::BOOL, failed.device())};
  IntArray axes;
  for (size_t axis = 0; axis < std::max<size_t>(failed.rank(), 1); ++axis) axes.push_back(axis);
  run(aclnn::kAny, failed.rank() == 0 ? failed.broadcast_to({1}) : failed, axes, false,
      check.failed);
  const auto earlier =
      find([&](const Pending& p) { return p.stream == check.stream && p.complaint == complaint; });
  if (earlier) run(aclnn::kLogicalOr, check.failed, earlier->failed, check.failed);
  any_was_noted = true;
  {
    const std::lock_guard lock(checks().mutex);
    checks().pending.push_back(check);
  }
  if (earlier) forget(*earlier);
}

void finish_checks(DeviceIndex index) {
  Complaint first = nullptr;
  while (const auto check = first_on(index)) {
    forget(*check);
    if (has_failed(*check) && !first) first = check->complaint;
  }
  if (first) first();
}

void drop_checks(DeviceIndex index) {
  while (const auto check = first_on(index)) forget(*check);
}

}  // namespace oarlock::npu

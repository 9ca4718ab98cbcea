// The kernels that ops call, against which `register_kernel` checks. It is for generated code.
//
// A program that links no table, such as a small runner, checks a kernel when it calls it.
#pragma once

#include <span>
#include <string_view>
#include <typeinfo>

namespace oarlock::detail {

struct KernelInfo {
  const char* name;  // "relu" or "sparse.relu", without its library's.
  const char* op;    // One that calls it.
  const char* parameters;
  const std::type_info* signature;  // As a device's kernel has it.
};

// A library has a table of each kind, and the second may never be loaded.
enum class KernelTable { FORWARD, GRADIENTS };

// The arguments must live for ever.
void declare_kernels(std::string_view library, KernelTable table,
                     std::span<const KernelInfo> kernels);

// Checks the kernels that were registered before the tables that they belong in.
void check_waiting_kernels();

}  // namespace oarlock::detail

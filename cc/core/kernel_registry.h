// Kernels for devices other than the CPU, by name.
//
// CPU kernels are not here: generated code calls them directly. That makes a missing one a link
// error, and lets the linker drop those that a program does not use.
#pragma once

#include <string_view>
#include <typeinfo>

#include "cc/core/device.h"

namespace oarlock {
namespace detail {

using ErasedKernel = void (*)();
void register_kernel(std::string_view name, DeviceType type, ErasedKernel kernel,
                     const std::type_info& signature);
// Null if there is none. Throws if there is one with other parameters.
ErasedKernel find_kernel(std::string_view name, DeviceType type, const std::type_info& signature);

}  // namespace detail

// The kernel has the parameters of the CPU kernel of that name; sparse names start "sparse.". It
// returns false, having written nothing, to leave a call to the CPU. Throws if the name is taken.
template <class... Parameters>
void register_kernel(std::string_view name, DeviceType type, bool (*kernel)(Parameters...)) {
  detail::register_kernel(name, type, reinterpret_cast<detail::ErasedKernel>(kernel),
                          typeid(bool(Parameters...)));
}

bool has_kernel(std::string_view name, DeviceType type);

}  // namespace oarlock

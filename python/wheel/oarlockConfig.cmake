# find_package(oarlock) gives these targets, wherever the package has been installed or moved to:
#
#   oarlock::c        the C interface, <oarlock.h>, whose ABI is stable
#   oarlock::forward  the C++ API, which needs C++20 and a new build for each release

if(NOT TARGET oarlock::c)
  get_filename_component(_oarlock_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  foreach(_oarlock_name c forward)
    add_library(oarlock::${_oarlock_name} SHARED IMPORTED)
    set_target_properties(oarlock::${_oarlock_name} PROPERTIES
      IMPORTED_LOCATION "${_oarlock_root}/lib/liboarlock_${_oarlock_name}.so"
      IMPORTED_SONAME "liboarlock_${_oarlock_name}.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_oarlock_root}/include")
  endforeach()
  set_target_properties(oarlock::forward PROPERTIES INTERFACE_COMPILE_FEATURES cxx_std_20)
  unset(_oarlock_name)
  unset(_oarlock_root)
endif()

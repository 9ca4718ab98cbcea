// The same for the sources that are compiled once for each instruction set.
#include <xsimd/xsimd.hpp>

#include "tools/precompiled/standard.h"

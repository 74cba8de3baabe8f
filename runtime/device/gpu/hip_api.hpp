#pragma once

#include <hip/hip_runtime_api.h>

// HIP defines this as nothing, and the standard library has an attribute of that name.
#undef __noinline__

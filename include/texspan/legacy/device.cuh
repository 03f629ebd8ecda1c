// All that only a CUDA source file gets.
#pragma once

#include "fetch.cuh"
#include "intrinsics.cuh"
#include "surface.cuh"

#undef TEXSPAN_LEGACY_BUILTIN
#undef TEXSPAN_LEGACY_LIST

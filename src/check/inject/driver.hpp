#pragma once

// Questions to the CUDA driver.

#include "check/event.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <driver_types.h>

namespace texspan::check {

/// Null if the driver is too old to have it.
void* driver_symbol(const char* name);

memory_space space_of(u64 pointer);
texel_format format_of(CUarray_format format, unsigned channels);
texel_format format_of(const cudaChannelFormatDesc& channels);
array_shape shape_of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor);
array_shape shape_of(const cudaChannelFormatDesc* channels, const cudaExtent& extent, unsigned flags);
array_shape shape_of(CUarray array);
array_shape shape_of(CUmipmappedArray array);
/// Of the current device.
u64 device_attribute(CUdevice_attribute attribute);
device_limits current_limits();

} // namespace texspan::check

#define TEXSPAN_QUOTED(name) #name

/// The driver's function of this name, after cuda.h has added its version suffix.
#define TEXSPAN_DRIVER(name)                                                                                           \
    [] {                                                                                                               \
        static const auto found = reinterpret_cast<decltype(&(name))>(driver_symbol(TEXSPAN_QUOTED(name)));            \
        return found;                                                                                                  \
    }()

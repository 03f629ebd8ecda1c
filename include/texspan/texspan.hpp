#pragma once

#include <texspan/accumulator.hpp>
#include <texspan/atomic.hpp>
#include <texspan/interpolator.hpp>
#include <texspan/surface.hpp>
#include <texspan/view.hpp>
#include <texspan/view_sampler.hpp>

// NVRTC compiles only device code.
#if !defined(__CUDACC_RTC__)
#include <texspan/allocator.hpp>
#include <texspan/any_buffer.hpp>
#include <texspan/any_texture.hpp>
#include <texspan/array.hpp>
#include <texspan/buffer.hpp>
#include <texspan/compressed_array.hpp>
#include <texspan/copy.hpp>
#include <texspan/device.hpp>
#include <texspan/dlpack.hpp>
#include <texspan/error.hpp>
#include <texspan/for_each.hpp>
#include <texspan/mipmapped.hpp>
#include <texspan/prefilter.hpp>
#include <texspan/resources.hpp>
#include <texspan/stream.hpp>
#include <texspan/texture.hpp>
#endif

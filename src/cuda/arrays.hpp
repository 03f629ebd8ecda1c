#pragma once

// Arrays, mipmapped arrays and texture objects, each made in the scope's context.

#include "core/backend.hpp"
#include "cuda/context.hpp"

namespace texspan::cuda {

using detail::array_layout;
using detail::array_storage;
using detail::mipmap_storage;

std::shared_ptr<array_storage> make_array(detail::backend& owner, const context_scope& scope,
                                          const cudaDeviceProp& properties, const array_layout& layout);
std::shared_ptr<mipmap_storage> make_mipmap(detail::backend& owner, const context_scope& scope,
                                            const cudaDeviceProp& properties, const std::vector<array_layout>& levels);
/// Maps levels onto imported memory, which they keep. Throws if CUDA's layout of them does not fit it.
std::shared_ptr<mipmap_storage> map_mipmap(detail::backend& owner, const context_scope& scope,
                                           const cudaDeviceProp& properties, const std::vector<array_layout>& levels,
                                           const std::shared_ptr<CUexternalMemory_st>& memory, std::uint64_t offset,
                                           bool color_attachment);
std::unique_ptr<detail::texture_object> make_texture(const context_scope& scope, const detail::texture_source& source,
                                                     const detail::texture_settings& settings);

/// The array's surface, for a kernel of the current context. Throws if that context cannot reach the array.
cudaSurfaceObject_t kernel_surface(array_storage& array);

} // namespace texspan::cuda

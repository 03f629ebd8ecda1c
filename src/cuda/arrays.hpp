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
std::unique_ptr<detail::texture_object> make_texture(const context_scope& scope, const detail::texture_source& source,
                                                     const detail::texture_settings& settings);

/// The array's surface, for a kernel of the current context. Throws if that context cannot reach the array.
cudaSurfaceObject_t kernel_surface(array_storage& array);

} // namespace texspan::cuda

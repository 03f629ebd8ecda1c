#pragma once

#include "core/backend.hpp"

#include <vulkan/vulkan_core.h>

namespace texspan::vulkan::detail {

/// Level 0 of an image as an array. Throws for a format that CUDA's arrays lack, and says what to use.
texspan::detail::array_layout layout_of(VkFormat format, array_shape shape, extent3 extent);

/// "VK_FORMAT_R8_UNORM", for a format that layout_of() takes.
const char* name_of(VkFormat format);

} // namespace texspan::vulkan::detail

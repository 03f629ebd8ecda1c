#pragma once

// Pure functions between Vulkan's descriptions and ours, and the refusals that follow from those alone.

#include "vulkan/api.hpp"

#include <texspan/vulkan/objects.hpp>

namespace texspan::vulkan::detail {

/// With its pNext null.
VkImageCreateInfo create_info(const image_description& wanted, int levels);
/// Throws for an image that no array can stand for.
image_description describe_image(const VkImageCreateInfo& made_with);

/// Throws for a layout that an image cannot be put in.
void check_layout(const char* what, VkImageLayout layout);

/// Throws unless an object with these needs lies in that memory.
void check_binding(const char* what, const bound_memory& memory, const VkMemoryRequirements& needs);
/// Throws unless a staged copy can read the object, and unless it is read-only, write it. `kind` is IMAGE or BUFFER.
void check_stageable(const char* what, const char* kind, VkFlags usage, bool read_only);
/// These throw unless CUDA can import the object.
void check_exportable(const VkImageCreateInfo& made_with, const bound_memory& memory);
void check_exportable(const VkBufferCreateInfo& made_with, const bound_memory& memory);

bool is_dedicated(const bound_memory& memory);

} // namespace texspan::vulkan::detail

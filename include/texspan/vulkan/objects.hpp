#pragma once

#include <texspan/compressed_array.hpp>
#include <texspan/detail/operand.hpp>
#include <texspan/vulkan/context.hpp>

#include <concepts>
#include <optional>

namespace texspan::vulkan {

namespace detail {
class resource;
}

/// How an image or a buffer is shared.
struct options {
    /// The layout in which Vulkan has an image: it is in it when a mapping starts, and again afterward. A new image
    /// starts in it.
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    /// Writing throws, and a staged mapping copies nothing back.
    bool read_only = false;
    /// Stages this object even if its context shares memory, so that its memory need not be exportable.
    bool through_host = false;
};

/// The memory of an image or a buffer that you made.
struct bound_memory {
    VkDeviceMemory memory = VK_NULL_HANDLE;
    /// What vkAllocateMemory was given, with its pNext chain.
    VkMemoryAllocateInfo allocation{};
    /// Where the object is bound in it.
    VkDeviceSize offset = 0;
};

/// A Vulkan image or buffer that a device uses too. It is Vulkan's, except during a mapping or a copy. The destructor
/// waits for the device and for the context's queue.
class object {
public:
    object(object&&) = default;
    object& operator=(object&&) = default;

    texspan::device device() const;
    /// For a compressed image, that of a block.
    texspan::format format() const;
    /// In texels, of level 0. Layers and cubemap faces count as depth.
    extent3 extent() const;
    /// Whether its texels pass through host memory.
    bool is_staged() const;

    /// For a mapping with a handover: records the barriers that give the object up, after its last use in a command
    /// buffer. From then on, every mapping of it needs a handover, and every copy a mapping. An image is in `from`, or
    /// else in the layout of its options.
    void record_release(VkCommandBuffer commands, std::optional<VkImageLayout> from = {}) const;
    /// Records the barriers that take it back, before its next use. An image goes to `to`, or else to the layout of its
    /// options.
    void record_acquire(VkCommandBuffer commands, std::optional<VkImageLayout> to = {}) const;

protected:
    explicit object(std::shared_ptr<detail::resource> storage) : storage_(std::move(storage)) {}

    detail::resource& present() const;
    detail::operand as_operand() const;

private:
    friend struct texspan::detail::access;

    std::shared_ptr<detail::resource> storage_;
};

/// A new image. It has optimal tiling, one sample, and memory of its own.
struct image_description {
    array_shape shape = array_shape::array2d;
    VkFormat format = VK_FORMAT_UNDEFINED;
    /// As an array's: layers and cubemap faces count as depth.
    extent3 extent{};
    /// Both transfer bits are added.
    VkImageUsageFlags usage = 0;
    /// With 0, as many as it takes to reach one texel.
    int levels = 1;
    /// A cubemap's bit is added.
    VkImageCreateFlags flags = 0;
};

/// An image with all its layers and levels. As a side of a copy it is level 0.
///
/// Its arrays last as long as it does, so make textures of them once. Their `surface()` and `sampler()` throw outside a
/// mapping; what those gave holds in every later mapping.
class image : public object {
public:
    /// Makes an image, whose texels start uninitialized.
    image(const context& shared, const image_description& wanted, const options& how = {});
    /// Wraps yours without owning it. `made_with` is what vkCreateImage was given, with its pNext chain.
    image(const context& shared, VkImage native, const VkImageCreateInfo& made_with, const bound_memory& memory,
          const options& how = {});

    VkImage native_handle() const;
    array_shape shape() const;
    int levels() const { return detail::level_count(storage(false)); }

    /// One level, as in `array<array3d<float>>()`. Throws unless it has that shape and format.
    template <std::derived_from<any_array> Array = any_array>
    Array array(int level = 0) const {
        return Array{detail::level_of(storage(true), level)};
    }
    /// All levels, as in `mipmaps<array2d<float>>()`.
    template <std::derived_from<any_array> Array>
    mipmapped<Array> mipmaps() const {
        return detail::access::owner_of<mipmapped<Array>>(storage(true));
    }
    /// All levels of an image with one of the BC formats.
    compressed_array compressed() const { return detail::access::owner_of<compressed_array>(storage(false)); }

private:
    const std::shared_ptr<detail::mipmap_storage>& storage(bool needs_plain_texels) const;

    // What makes it a side of a copy; describe() finds it.
    friend detail::typed_operand<void> typed(const image& side) { return {side.as_operand()}; }
};

namespace detail {

/// All of a buffer that does not depend on its element.
class buffer_base : public object {
public:
    VkBuffer native_handle() const;

protected:
    buffer_base(const context& shared, texspan::format texel, extent3 extent, VkBufferUsageFlags usage,
                const options& how);
    buffer_base(const context& shared, texspan::format texel, extent3 extent, VkBuffer native,
                const VkBufferCreateInfo& made_with, const bound_memory& memory, const options& how);

    any_view mapped_view(bool writable) const;
};

} // namespace detail

/// A buffer as dense elements of type T, x fastest. With a const T it is read-only.
template <class T>
class buffer : public detail::buffer_base {
public:
    using value_type = std::remove_const_t<T>;

    /// Makes a buffer in device-local memory, which starts uninitialized. Both transfer bits are added to `usage`.
    buffer(const context& shared, extent3 extent, VkBufferUsageFlags usage, const options& how = {})
        : buffer_base(shared, format_of<T>, extent, usage, with_constness(how)) {}
    /// Wraps the first elements of yours without owning it. `made_with` is what vkCreateBuffer was given, with its
    /// pNext chain.
    buffer(const context& shared, extent3 extent, VkBuffer native, const VkBufferCreateInfo& made_with,
           const bound_memory& memory, const options& how = {})
        : buffer_base(shared, format_of<T>, extent, native, made_with, memory, with_constness(how)) {}

    /// Throws outside a mapping. The view holds in every later mapping too.
    texspan::view<T> view() const { return mapped_view(!std::is_const_v<T>).template as<T>(); }

private:
    static options with_constness(options how) {
        how.read_only = how.read_only || std::is_const_v<T>;
        return how;
    }

    friend detail::typed_operand<T> typed(const buffer& side) { return {side.as_operand()}; }
};

} // namespace texspan::vulkan

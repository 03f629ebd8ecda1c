#pragma once

#include <texspan/gl/objects.hpp>
#include <texspan/stream.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <vector>

namespace texspan::gl {

namespace detail {
class loan;
}

/// A scope in which OpenGL objects belong to their device: `gl::mapping mapped{texture, vertices};`
///
/// Work that is queued in its stream meanwhile sees OpenGL's earlier commands, and OpenGL's later commands see that
/// work. OpenGL must leave the objects alone until it ends. Without a stream, it is the device's default stream.
class mapping {
public:
    using object_list = std::vector<std::reference_wrapper<const object>>;

    template <std::derived_from<object>... Objects>
    explicit mapping(const object& first, const Objects&... more) : mapping(nullptr, object_list{first, more...}) {}
    /// The stream must outlive the mapping.
    template <std::derived_from<object>... Objects>
    mapping(const stream& in, const object& first, const Objects&... more)
        : mapping(&in, object_list{first, more...}) {}
    explicit mapping(const object_list& objects) : mapping(nullptr, objects) {}
    mapping(const stream& in, const object_list& objects) : mapping(&in, objects) {}

    /// Ends the mapping. If that fails, the next use of each of its objects throws the reason.
    ~mapping();

    mapping(const mapping&) = delete;
    mapping& operator=(const mapping&) = delete;

    /// The image as an array, as in `array<array3d<float>>(texture)`. Once the mapping has ended, the array and the
    /// textures made from it throw, and their samplers and surfaces dangle.
    template <std::derived_from<any_array> Array = any_array>
    Array array(const image& mapped) const {
        if constexpr (std::is_same_v<Array, any_array>) {
            return untyped_array(mapped, std::nullopt);
        } else {
            return Array{untyped_array(mapped, format_of<typename Array::value_type>)};
        }
    }

    /// The buffer as one row, which is valid until the mapping ends.
    template <class T>
    texspan::view<T> view(const buffer<T>& mapped) const {
        return view(mapped, mapped.extent());
    }
    /// The same as rows and slices. Throws unless the buffer holds exactly `extent.count()` elements.
    template <class T>
    texspan::view<T> view(const buffer<T>& mapped, extent3 extent) const {
        return untyped_view(mapped, extent, !std::is_const_v<T>).template as<T>();
    }

    template <std::derived_from<image> Image, class... Extent>
    void view(const Image&, Extent...) const {
        static_assert(sizeof(Image) == 0, "texspan: an OpenGL image is no linear memory, so it has no view. Write it "
                                          "through its surface: mapped.array<array2d<T>>(texture).surface().");
    }

    /// Ties the mapping's arrays, with their surfaces and textures, to a stream; see stream. The mapping then ends
    /// without waiting for the kernels of other streams.
    void tie_to(const stream& in);

    /// Hands the objects back to OpenGL before the scope ends, and throws if that fails.
    void end();

private:
    mapping(const stream* in, const object_list& objects);

    any_array untyped_array(const image& mapped, std::optional<format> texel) const;
    any_view untyped_view(const object& mapped, extent3 extent, bool writable) const;

    std::unique_ptr<detail::loan> loan_;
};

} // namespace texspan::gl

#pragma once

#include <texspan/detail/standard.hpp>

#if !defined(__CUDACC_RTC__)
#include <compare>
#endif

namespace texspan {

namespace detail {

/// A struct of just x and y, as CUDA's float2 and int2 are.
template <class T>
concept xy_struct = requires(T t) { requires sizeof(t) == sizeof(t.x) + sizeof(t.y); };
template <class T>
concept xyz_struct = requires(T t) { requires sizeof(t) == sizeof(t.x) + sizeof(t.y) + sizeof(t.z); };

template <class T>
concept whole_coordinates = (xy_struct<T> || xyz_struct<T>) && std::is_integral_v<decltype(T::x)>;

} // namespace detail

/// A size in texels. Layers and cubemap faces count as depth.
struct extent3 {
    std::int64_t width = 1;
    std::int64_t height = 1;
    std::int64_t depth = 1;

    TEXSPAN_HOST_DEVICE constexpr std::int64_t count() const { return width * height * depth; }
    TEXSPAN_HOST_DEVICE constexpr bool empty() const { return width == 0 || height == 0 || depth == 0; }
    TEXSPAN_HOST_DEVICE constexpr std::int64_t& operator[](int axis) {
        return axis == 0 ? width : axis == 1 ? height : depth;
    }
    TEXSPAN_HOST_DEVICE constexpr std::int64_t operator[](int axis) const {
        return axis == 0 ? width : axis == 1 ? height : depth;
    }
    bool operator==(const extent3&) const = default;
};

/// A texel's place. The layer or cubemap face is z.
struct index3 {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t z = 0;

    TEXSPAN_HOST_DEVICE constexpr std::int64_t& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    TEXSPAN_HOST_DEVICE constexpr std::int64_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    TEXSPAN_HOST_DEVICE friend constexpr index3 operator+(index3 a, index3 b) {
        return {a.x + b.x, a.y + b.y, a.z + b.z};
    }
    TEXSPAN_HOST_DEVICE friend constexpr index3 operator-(index3 a, index3 b) {
        return {a.x - b.x, a.y - b.y, a.z - b.z};
    }
    bool operator==(const index3&) const = default;
};

/// The texels from `origin` up to, but not including, origin + extent.
struct box3 {
    index3 origin{};
    extent3 extent{};

    bool operator==(const box3&) const = default;
};

/// A number of bytes. It converts neither to nor from a number of texels.
class bytes {
public:
    bytes() = default;
    template <class Number>
        requires std::is_arithmetic_v<Number>
    TEXSPAN_HOST_DEVICE constexpr explicit bytes(Number count) : count_(static_cast<std::int64_t>(count)) {}

    TEXSPAN_HOST_DEVICE constexpr std::int64_t count() const { return count_; }
#if defined(__CUDACC_RTC__)
    bool operator==(const bytes&) const = default;
#else
    auto operator<=>(const bytes&) const = default;
#endif

private:
    std::int64_t count_ = 0;
};

/// The distance from a texel to its neighbor on each axis. A negative stride flips the axis.
struct strides3 {
    bytes x{};
    bytes y{};
    bytes z{};

    TEXSPAN_HOST_DEVICE constexpr bytes& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    TEXSPAN_HOST_DEVICE constexpr bytes operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    bool operator==(const strides3&) const = default;
};

/// Coordinates on a 2D texture.
struct point2 {
    float x = 0;
    float y = 0;

    point2() = default;
    TEXSPAN_HOST_DEVICE constexpr point2(float at_x, float at_y) : x(at_x), y(at_y) {}
    /// From a float2, or a vec of two floats.
    template <detail::xy_struct Floats>
        requires std::is_same_v<decltype(Floats::x), float>
    TEXSPAN_HOST_DEVICE constexpr point2(const Floats& at) : x(at.x), y(at.y) {}
};

/// Coordinates in a 3D texture, or a direction from the center of a cubemap.
struct point3 {
    float x = 0;
    float y = 0;
    float z = 0;

    point3() = default;
    TEXSPAN_HOST_DEVICE constexpr point3(float at_x, float at_y, float at_z) : x(at_x), y(at_y), z(at_z) {}
    /// From a float3, or a vec of three floats.
    template <detail::xyz_struct Floats>
        requires std::is_same_v<decltype(Floats::x), float>
    TEXSPAN_HOST_DEVICE constexpr point3(const Floats& at) : x(at.x), y(at.y), z(at.z) {}
    TEXSPAN_HOST_DEVICE constexpr point2 xy() const { return {x, y}; }
};

/// An extent from integers of any type, such as the size_t that braces would refuse.
template <class Width, class Height = int, class Depth = int>
    requires(std::is_integral_v<Width> && std::is_integral_v<Height> && std::is_integral_v<Depth>)
TEXSPAN_HOST_DEVICE constexpr extent3 to_extent(Width width, Height height = 1, Depth depth = 1) {
    return {static_cast<std::int64_t>(width), static_cast<std::int64_t>(height), static_cast<std::int64_t>(depth)};
}

/// From a dim3, an int3, an int2 and the like.
template <detail::whole_coordinates Sides>
TEXSPAN_HOST_DEVICE constexpr extent3 to_extent(const Sides& sides) {
    if constexpr (detail::xyz_struct<Sides>) {
        return to_extent(sides.x, sides.y, sides.z);
    } else {
        return to_extent(sides.x, sides.y);
    }
}

/// From the cudaExtent of an array, which counts texels, and has 0 for an axis that the array lacks. That of linear
/// memory counts its width in bytes: divide it first.
template <class Extent>
    requires std::is_same_v<decltype(Extent::depth), std::size_t>
TEXSPAN_HOST_DEVICE constexpr extent3 to_extent(const Extent& sides) {
    return to_extent(sides.width, sides.height == 0 ? 1 : sides.height, sides.depth == 0 ? 1 : sides.depth);
}

/// From an int3, a uint3, an int2 and the like.
template <detail::whole_coordinates Place>
TEXSPAN_HOST_DEVICE constexpr index3 to_index(const Place& at) {
    const extent3 wide = to_extent(at);
    return {wide.width, wide.height, detail::xyz_struct<Place> ? wide.depth : 0};
}

/// The texel coordinates at which linear filtering returns exactly that texel: its index plus one half.
TEXSPAN_HOST_DEVICE constexpr point3 center(index3 i) {
    return {static_cast<float>(i.x) + 0.5F, static_cast<float>(i.y) + 0.5F, static_cast<float>(i.z) + 0.5F};
}

TEXSPAN_HOST_DEVICE constexpr bool contains(extent3 extent, index3 i) {
    return i.x >= 0 && i.x < extent.width && i.y >= 0 && i.y < extent.height && i.z >= 0 && i.z < extent.depth;
}

} // namespace texspan

#pragma once

#include <texspan/config.hpp>

#include <compare>
#include <cstdint>
#include <type_traits>

namespace texspan {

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
    auto operator<=>(const bytes&) const = default;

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
};

/// Coordinates in a 3D texture, or a direction from the center of a cubemap.
struct point3 {
    float x = 0;
    float y = 0;
    float z = 0;

    point3() = default;
    TEXSPAN_HOST_DEVICE constexpr point3(float at_x, float at_y, float at_z) : x(at_x), y(at_y), z(at_z) {}
    TEXSPAN_HOST_DEVICE constexpr point2 xy() const { return {x, y}; }
};

/// The texel coordinates at which linear filtering returns exactly that texel: its index plus one half.
TEXSPAN_HOST_DEVICE constexpr point3 center(index3 i) {
    return {static_cast<float>(i.x) + 0.5F, static_cast<float>(i.y) + 0.5F, static_cast<float>(i.z) + 0.5F};
}

TEXSPAN_HOST_DEVICE constexpr bool contains(extent3 extent, index3 i) {
    return i.x >= 0 && i.x < extent.width && i.y >= 0 && i.y < extent.height && i.z >= 0 && i.z < extent.depth;
}

} // namespace texspan

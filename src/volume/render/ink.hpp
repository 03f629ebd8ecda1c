#pragma once

// Smooth lines and lettering in one color, on the host.

#include "volume/render/color.hpp"

#include <string_view>
#include <vector>

namespace texspan::volume::detail {

/// In pixels, with centers at whole numbers and y downward.
struct spot {
    double x = 0;
    double y = 0;
};

inline void paint(pixel& under, rgb color, float opacity) {
    under = over_background({.background = under}, mixed(opacity, color, 0, color), opacity);
}

/// How much of each pixel is covered, so that strokes which overlap are no darker than one.
class ink {
public:
    explicit ink(extent3 size) : size_(size), coverage_(static_cast<std::size_t>(size.count())) {}

    void line(spot from, spot to, double width);
    /// From 0 to 1.
    float coverage(index3 at) const {
        return static_cast<float>(coverage_[static_cast<std::size_t>(at.y * size_.width + at.x)]) / 255;
    }

private:
    extent3 size_;
    std::vector<std::uint8_t> coverage_;
};

/// The width of words whose capitals are `height` high.
double width_of(std::string_view words, double height);

/// It knows the names of sides, and positions in millimeters.
void write(ink& on, std::string_view words, spot middle, double height);

} // namespace texspan::volume::detail

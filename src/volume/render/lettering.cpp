// The few characters that a picture's margins need, as strokes in a box 6 wide and 10 high, with y upward.

#include "volume/render/ink.hpp"

#include <algorithm>
#include <numbers>

namespace texspan::volume::detail {
namespace {

constexpr double box_width = 6;
constexpr double box_height = 10;

struct straight {
    std::string_view characters;
    spot from;
    spot to;
};

/// A part of an ellipse, between two angles in degrees.
struct arc {
    std::string_view characters;
    spot center;
    spot radii;
    double from;
    double to;
};

// clang-format off
constexpr straight straights[]{
    {"LPR", {0, 0}, {0, 10}},     {"L2z", {0, 0}, {6, 0}},      {"PR", {0, 10}, {3.3, 10}},
    {"PR", {0, 4.6}, {3.3, 4.6}}, {"R", {3, 4.6}, {6, 0}},      {"A", {-0.8, 0}, {3, 10}},
    {"A", {3, 10}, {6.8, 0}},     {"A", {0.4, 3}, {5.6, 3}},    {"I", {3, 0}, {3, 10}},
    {"I", {1.5, 0}, {4.5, 0}},    {"I", {1.5, 10}, {4.5, 10}},  {"xz", {0, 0}, {6, 7}},
    {"x", {0, 7}, {6, 0}},        {"y", {0, 7}, {3, 0}},        {"y", {6, 7}, {1.7, -3}},
    {"z", {0, 7}, {6, 7}},        {"m", {-1, 0}, {-1, 7}},      {"m", {3, 0}, {3, 5}},
    {"m", {7, 0}, {7, 5}},        {"+-", {0, 4}, {6, 4}},       {"+", {3, 1}, {3, 7}},
    {"=", {0, 2.4}, {6, 2.4}},    {"=", {0, 5.6}, {6, 5.6}},    {".", {3, 0}, {3, 0.5}},
    {"1", {3.5, 0}, {3.5, 10}},   {"1", {1, 8}, {3.5, 10}},     {"2", {5.38, 5.6}, {0, 0}},
    {"4", {4.6, 0}, {4.6, 10}},   {"4", {4.6, 10}, {0, 3}},     {"4", {0, 3}, {6.3, 3}},
    {"5", {5.5, 10}, {1, 10}},    {"5", {1, 10}, {0.7, 5.3}},   {"7", {0, 10}, {6, 10}},
    {"7", {6, 10}, {2, 0}}};

constexpr arc arcs[]{
    {"PR", {3.3, 7.3}, {2.7, 2.7}, -90, 90}, {"S", {3, 7.5}, {2.8, 2.5}, 25, 270},
    {"S", {3, 2.5}, {3, 2.5}, -155, 90},     {"m", {1, 5}, {2, 2}, 0, 180},
    {"m", {5, 5}, {2, 2}, 0, 180},           {"0", {3, 5}, {3, 5}, 0, 360},
    {"2", {3, 7.2}, {2.9, 2.8}, -35, 160},   {"3", {3, 7.6}, {2.7, 2.4}, -90, 150},
    {"3", {3, 2.6}, {3, 2.6}, -150, 90},     {"5", {3, 3.2}, {3, 3.2}, -150, 140},
    {"6", {3, 3.1}, {3, 3.1}, 0, 360},       {"6", {4.5, 3.5}, {4.5, 6.5}, 85, 180},
    {"8", {3, 7.7}, {2.6, 2.3}, 0, 360},     {"8", {3, 2.7}, {3, 2.7}, 0, 360},
    {"9", {3, 6.9}, {3, 3.1}, 0, 360},       {"9", {1.5, 6.5}, {4.5, 6.5}, -95, 0}};
// clang-format on

/// With the space on both of its sides.
double advance_of(char character) {
    return character == ' ' || character == '.' ? 5 : character == 'm' ? 11.5 : 9;
}

spot point_on(const arc& curve, double share) {
    const double angle = std::lerp(curve.from, curve.to, share) * std::numbers::pi / 180;
    return {curve.center.x + curve.radii.x * std::cos(angle), curve.center.y + curve.radii.y * std::sin(angle)};
}

void write_character(ink& on, char character, spot middle, double height) {
    const double scale = height / box_height;
    const auto placed = [&](spot at) {
        return spot{middle.x + (at.x - box_width / 2) * scale, middle.y - (at.y - box_height / 2) * scale};
    };
    const auto stroke = [&](spot from, spot to) { on.line(placed(from), placed(to), std::max(1.2 * scale, 1.0)); };
    for (const straight& each : straights) {
        if (each.characters.find(character) != std::string_view::npos) {
            stroke(each.from, each.to);
        }
    }
    constexpr int pieces = 24;
    for (const arc& each : arcs) {
        for (int i = 0; i < pieces && each.characters.find(character) != std::string_view::npos; ++i) {
            stroke(point_on(each, i / double{pieces}), point_on(each, (i + 1) / double{pieces}));
        }
    }
}

} // namespace

double width_of(std::string_view words, double height) {
    double width = 0;
    for (const char character : words) {
        width += advance_of(character) * height / box_height;
    }
    return width;
}

void write(ink& on, std::string_view words, spot middle, double height) {
    double left = middle.x - width_of(words, height) / 2;
    for (const char& character : words) {
        const double width = width_of({&character, 1}, height);
        write_character(on, character, {left + width / 2, middle.y}, height);
        left += width;
    }
}

} // namespace texspan::volume::detail

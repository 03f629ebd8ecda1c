#include "cli/resample_hints.hpp"

#include "cli/progress.hpp"
#include "cli/sampling_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace texspan::cli {
namespace {

std::string box_text(const volume::vector3& low, const volume::vector3& high) {
    return fmt::format("x {:.6g} to {:.6g}, y {:.6g} to {:.6g}, z {:.6g} to {:.6g}", low[0] + 0, high[0] + 0,
                       low[1] + 0, high[1] + 0, low[2] + 0, high[2] + 0);
}

} // namespace

volume::vector3 smoothing_for(const volume::description& input, const volume::description& output,
                              const volume::transform& output_to_input) {
    volume::vector3 smoothing = antialias_smoothing(output_to_input);
    for (int a = 0; a < 3; ++a) {
        smoothing[a] = input.grid.extent[a] > 1 && (a < 2 || !output.image_stack) ? smoothing[a] : 0;
    }
    return smoothing;
}

void say_doubts(const volume::description& input, const volume::description& output,
                const volume::transform& output_to_input, const volume::interpolation& how) {
    const extent3 size = input.grid.extent;
    const bool repeats = how.address == volume::address_mode::wrap || how.address == volume::address_mode::mirror;
    if (const auto box = repeats ? std::nullopt : missed_box(output_to_input, output.grid.extent, size)) {
        const auto last = [&](int a) { return static_cast<double>(size[a] - 1); };
        say(fmt::format(
            "warning: the whole output lies outside the input: it reads the voxels at {}, and the input has {}. A "
            "transform may be inverted, out of order or made for other files, or the units or origins may differ",
            box_text(box->front(), box->back()), box_text({}, {last(0), last(1), last(2)})));
    }
    if (input.image_stack && !output.image_stack) {
        say("warning: the input is marked as a stack of 2D images, such as a tilt series, and this mixes them into a "
            "volume");
    }
    const double largest = 2 * std::ranges::max(smoothing_for(input, output, output_to_input)) + 1;
    if (largest > 1.9999 && how.smoothing == volume::vector3{} && blends(how.filter)) {
        say(fmt::format(
            "hint: this shrinks the input by {:.3g}, so fine detail will alias; --antialias smooths it first",
            largest));
    }
}

void label_watch::say_if_blended(const volume::transform& output_to_input) const {
    if (describe().slope == 1 && detector_.looks_like_labels() && falls_between_voxels(output_to_input)) {
        say("hint: the input looks like a map of labels, and this filter makes new values between them; --filter "
            "nearest or label keeps them");
    }
}

} // namespace texspan::cli

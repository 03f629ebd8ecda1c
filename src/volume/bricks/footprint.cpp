#include "volume/bricks/footprint.hpp"

#include "core/text.hpp"
#include "sampling/mapping.hpp"
#include "volume/window_passes.hpp"

namespace texspan::volume::detail {

footprint footprint_of(extent3 input, const interpolation& how) {
    check_axes("the input", input);
    if (input.empty()) {
        fail("the input is empty: it is {} voxels", text(input));
    }
    if (is_spline(how.filter) && how.address == address_mode::border && !std::isfinite(static_cast<float>(how.fill))) {
        fail("{} would spread the border's value, {}, into the volume. Use the address mode inside.",
             spline_name(how.filter), how.fill);
    }
    check_smoothing(how.filter, how.smoothing);
    const int taps = tap_count(how.filter);
    if (uses_texture(how) && taps > 2 && how.filter != filter_mode::cubic) {
        fail("only the linear and cubic filters have hardware weights. Use precision::exact.");
    }
    footprint reads{input, how.address};
    for (int a = 0; a < 3; ++a) {
        // Taps that are folded at an edge take as many outer coefficients.
        reads.halo[a] =
            (taps > 2 ? taps - 1 : 0) + prefilter_radius(how.filter, false) + gaussian_radius(how.smoothing[a]);
    }
    return reads;
}

bool uses_texture(const interpolation& how) {
    return how.precision == precision_mode::hardware && !picks_a_texel(how.filter);
}

memory_rate sampler_memory(const interpolation& how, scalar working) {
    const std::int64_t size = size_of(working);
    return {.window = size * (has_passes(how) ? (uses_texture(how) ? 3 : 2) : 1), .slab = size};
}

} // namespace texspan::volume::detail

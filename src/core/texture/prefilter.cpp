#include <texspan/prefilter.hpp>

#include "core/copy/validation.hpp"
#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "core/texture/convolution.hpp"
#include "core/texture/texture.hpp"

namespace texspan::detail {
namespace {

device device_of(const side& from, const side& to) {
    return to.on_gpu() ? to.owner->as_device() : from.on_gpu() ? from.owner->as_device() : device::cpu();
}

} // namespace

void run_prefilter(const converted_operand& from, const operand& to, address_modes modes, vec<float, 4> border) {
    if (to.texel.type != scalar::float32 || to.texel.channels > 4) {
        fail("prefilter: spline coefficients need up to four channels of float32, and the destination holds {}.",
             to_string(to.texel));
    }
    if (to.array && is_cubemap(to.array->shape)) {
        fail("prefilter: a cubemap has no cubic filter.");
    }
    const extent3 extent = common_extent("prefilter", from.side, to);
    if (extent.empty()) {
        return;
    }
    const device on =
        device_of(resolve("prefilter", "source", from.side, extent), resolve("prefilter", "destination", to, extent));
    allocation current = allocate(on, memory_kind::device, to.texel, extent);
    allocation next = allocate(on, memory_kind::device, to.texel, extent);
    run_copy(from, operand_of(current.texels), nullptr);
    bool ends_in_next = false;
    for (int channel = 0; channel < to.texel.channels; ++channel) {
        std::vector<convolution<float>> passes;
        for (const int a : {1, 0, 2}) {
            // Outside an array, an axis of one texel is one that the data lacks.
            const bool exists = to.array ? a < spatial_axes(to.array->shape) : extent[a] > 1;
            if (exists && (extent[a] > 1 || modes[a] == address::border)) {
                passes.push_back(
                    spline_pass(filter_mode::cubic, a, continuation(modes[a], filter_mode::cubic), border[channel]));
            }
        }
        const view<float> values = current.texels.channel(channel).as<float>();
        const view<float> spare = next.texels.channel(channel).as<float>();
        ends_in_next =
            convolve_all<float>(passes, values, {values, spare}, stream::default_of(on)).data() == spare.data();
    }
    run_copy({operand_of((ends_in_next ? next : current).texels), std::nullopt}, to, nullptr);
}

void run_prefilter(const converted_operand& from, const texture_base& to) {
    const texture_state& texture = present(access::state(to));
    const std::shared_ptr<array_storage> array = top_array(texture.source);
    if (!array) {
        fail(
            "prefilter: this texture reads const memory.\nPass the buffer as the destination, with the address modes.");
    }
    vec<float, 4> border;
    std::memcpy(static_cast<void*>(&border), &texture.settings.border, sizeof border);
    run_prefilter(from, operand_of(array, {{}, array->extent}), texture.settings.modes, border);
}

} // namespace texspan::detail

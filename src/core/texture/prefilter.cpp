#include <texspan/prefilter.hpp>

#include "core/copy/validation.hpp"
#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "core/texture/convolution.hpp"
#include "core/texture/texture.hpp"

#include <texspan/for_each.hpp>

namespace texspan::detail {
namespace {

device device_of(const side& from, const side& to) {
    return to.on_gpu() ? to.owner->as_device() : from.on_gpu() ? from.owner->as_device() : device::cpu();
}

} // namespace

void run_prefilter(const converted_operand& from, const operand& to, address_modes modes, vec<float, 4> border,
                   const stream* in) {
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
    const device on = device_of(resolve("prefilter", "source", from.side, extent, in),
                                resolve_destination("prefilter", to, extent, in));
    if (in != nullptr && on.is_cuda() && in->device() != on) {
        fail("prefilter_async: the stream is {}'s, and the texels are on {}.\nPass a stream of {}.",
             in->device().name(), on.name(), on.name());
    }
    const stream fallback = stream::default_of(on);
    const stream& queue = in != nullptr ? *in : fallback;
    if (in == nullptr) {
        check_not_capturing(queue);
    }
    allocation current = allocate(queue, memory_kind::device, to.texel, extent);
    allocation next = allocate(queue, memory_kind::device, to.texel, extent);
    run_copy(from, operand_of(current.texels), in);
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
        ends_in_next = convolve_all<float>(passes, values, {values, spare}, queue).data() == spare.data();
    }
    run_copy({operand_of((ends_in_next ? next : current).texels), std::nullopt}, to, in);
    if (in == nullptr) {
        // The pool gives the memory back when its stream is waited for.
        current = next = {};
        queue.synchronize();
    }
}

void run_prefilter(const converted_operand& from, const texture_base& to, const stream* in) {
    const texture_state& texture = present(access::state(to));
    const std::shared_ptr<array_storage> array = top_array(texture.source);
    if (!array) {
        fail(
            "prefilter: this texture reads const memory.\nPass the buffer as the destination, with the address modes.");
    }
    vec<float, 4> border;
    std::memcpy(static_cast<void*>(&border), &texture.settings.border, sizeof border);
    run_prefilter(from, operand_of(array, {{}, array->extent}), texture.settings.modes, border, in);
}

} // namespace texspan::detail

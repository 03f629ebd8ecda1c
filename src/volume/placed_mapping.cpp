#include "volume/placed_mapping.hpp"

#include "core/backend.hpp"
#include "core/text.hpp"
#include "sampling/memory.hpp"

#include <texspan/copy.hpp>

#include <algorithm>
#include <span>

namespace texspan::volume::detail {

void check_can_stage(const stream& in, const char* remedy) {
    if (auto* gpu = backend::of(in.device()).gpu(); gpu != nullptr && gpu->is_capturing(in.native_handle())) {
        fail("resampler: a graph is being captured, and this call would need memory of its own.\n{}", remedy);
    }
}

void placed_mapping::change_to(const any_mapping& mapping, const stream& in) {
    mapping_ = mapping;
    chain* steps = std::get_if<chain>(&mapping_);
    const std::span<field_step> needed = steps != nullptr
                                             ? std::span<field_step>{steps->fields, steps->fields + steps->field_count}
                                             : std::span<field_step>{};
    std::erase_if(fields_, [&](const field_copy& held) {
        return std::ranges::none_of(needed, [&](const field_step& step) { return same_offsets(step, held.original); });
    });
    for (field_step& step : needed) {
        if (reaches(in.device(), step.offsets)) {
            continue;
        }
        auto held =
            std::ranges::find_if(fields_, [&](const field_copy& each) { return same_offsets(step, each.original); });
        if (held == fields_.end()) {
            check_can_stage(in, "Put the displacement fields on the device first.");
            held = fields_.insert(held, {step, buffer<vec<float, 3>>{in.device(), step.offsets.extent()}});
            copy_async(step.offsets, held->offsets, in);
        }
        step.offsets = held->offsets.view();
    }
}

} // namespace texspan::volume::detail

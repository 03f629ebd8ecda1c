#include "volume/placed_mapping.hpp"

#include "core/backend.hpp"
#include "core/text.hpp"
#include "sampling/memory.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume::detail {

void check_can_stage(const stream& in, const char* remedy) {
    if (auto* gpu = backend::of(in.device()).gpu(); gpu != nullptr && gpu->is_capturing(in.native_handle())) {
        fail("resampler: a graph is being captured, and this call would need memory of its own.\n{}", remedy);
    }
}

placed_mapping::placed_mapping(const any_mapping& mapping, const stream& in) : mapping_(mapping) {
    chain* steps = std::get_if<chain>(&mapping_);
    for (int k = 0; steps != nullptr && k < steps->field_count; ++k) {
        view<const vec<float, 3>>& offsets = steps->fields[k].offsets;
        if (!reaches(in.device(), offsets)) {
            check_can_stage(in, "Put the displacement fields on the device first.");
            copy_async(offsets, fields_.emplace_back(in.device(), offsets.extent()), in);
            offsets = fields_.back().view();
        }
    }
}

} // namespace texspan::volume::detail

#include "volume/render/drawing.hpp"

#include "core/backend.hpp"
#include "core/copy/validation.hpp"

#include <algorithm>

namespace texspan::volume::detail {

bool draws_in_place(const char* what, device on, const view<pixel>& picture) {
    const side found = resolve_destination(what, operand_of(picture), picture.extent());
    const strides3 strides = picture.strides();
    const std::int64_t all_bits =
        reinterpret_cast<std::intptr_t>(picture.data()) | strides.x.count() | strides.y.count() | strides.z.count();
    return all_bits % std::int64_t{alignof(pixel)} == 0 &&
           (found.on_gpu() ? found.owner->as_device() == on : !on.is_cuda());
}

bool fits_one_texture(device on, extent3 volume) {
    return std::max({volume.width, volume.height, volume.depth}) <= texture_axis(on);
}

memory_needs needs_of_whole(extent3 volume, format stored, bool has_colors) {
    return {.device = {.fixed = textured_brick::bytes_for(volume, has_colors)},
            .shared = volume.count() * stored.size_bytes(),
            .least_window = volume.count()};
}

} // namespace texspan::volume::detail

#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "core/texture/reduction.hpp"

#include <texspan/copy.hpp>
#include <texspan/for_each.hpp>

#include <algorithm>
#include <bit>

namespace texspan::detail {

int full_level_count(const array_layout& layout) {
    std::int64_t longest = 1;
    for (int a = 0; a < spatial_axes(layout.shape); ++a) {
        longest = std::max(longest, layout.sampled_extent()[a]);
    }
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(longest)));
}

std::vector<array_layout> level_layouts(device on, const array_layout& top, int levels) {
    extent3 extent = top.sampled_extent();
    device_limits limits = on.limits();
    limits.array1d = limits.mipmapped1d;
    limits.array2d = limits.mipmapped2d;
    check_array(top, limits);
    const int most = full_level_count(top);
    if (levels < 0 || levels > most) {
        fail("mipmapped: {} of {} texels has 1 to {} levels, not {}.\nLeave the number out to get them all.",
             shape_name(top.shape), text(extent), most, levels);
    }
    std::vector<array_layout> layouts;
    for (int level = 0; level < (levels == 0 ? most : levels); ++level) {
        layouts.push_back(top.compressed ? compressed_layout(top.shape, top.compressed->blocks, extent)
                                         : array_layout{top.shape, top.texel, extent});
        for (int a = 0; a < spatial_axes(top.shape); ++a) {
            extent[a] = std::max<std::int64_t>(extent[a] / 2, 1);
        }
    }
    return layouts;
}

std::shared_ptr<mipmap_storage> make_mipmap(device on, array_shape shape, format texel, extent3 extent, int levels) {
    return backend::of(on).make_mipmap(level_layouts(on, {shape, texel, extent}, levels));
}

std::shared_ptr<mipmap_storage> wrap_mipmap(cudaMipmappedArray* native) {
    return wrap_mipmap_levels(native, 0);
}

int level_count(const std::shared_ptr<mipmap_storage>& mipmap) {
    return static_cast<int>(present(mipmap).levels.size());
}

any_array level_of(const std::shared_ptr<mipmap_storage>& mipmap, int level) {
    if (level < 0 || level >= level_count(mipmap)) {
        fail("mipmapped: there is no level {}; the levels are 0 to {}.", level, level_count(mipmap) - 1);
    }
    return any_array{mipmap->levels[static_cast<std::size_t>(level)]};
}

cudaMipmappedArray* native_mipmap(const std::shared_ptr<mipmap_storage>& mipmap) {
    return present(mipmap).native;
}

void generate_levels(const std::shared_ptr<mipmap_storage>& mipmap, read_mode meaning, const stream* in) {
    const any_array top = level_of(mipmap, 0);
    const device on = top.device();
    const format texel = top.format();
    const bool srgb = meaning == read_mode::srgb;
    if (srgb && texel.type != scalar::uint8) {
        fail("generate_levels: only uint8 channels can be sRGB, and these are {}.", to_string(texel));
    }
    if (in != nullptr && in->device() != on) {
        fail("generate_levels_async: the stream is {}'s, and the levels are on {}.\nPass a stream of {}.",
             in->device().name(), on.name(), on.name());
    }
    const stream fallback = stream::default_of(on);
    const stream& queue = in != nullptr ? *in : fallback;
    if (in == nullptr) {
        check_not_capturing(queue);
    }
    static const auto light = [] {
        std::array<double, srgb_codes> table{};
        std::ranges::generate(table, [code = 0]() mutable { return srgb_light(code++); });
        return table;
    }();
    // Each level fits where the one two before it was.
    const int levels = level_count(mipmap);
    std::array scratch{allocate(queue, memory_kind::device, texel, top.extent()),
                       allocate(queue, memory_kind::device, texel, level_of(mipmap, levels > 1 ? 1 : 0).extent())};
    any_view large = scratch[0].texels;
    run_copy({operand_of(mipmap->levels[0], {{}, top.extent()}), std::nullopt}, operand_of(large), in);
    for (int number = 1; number < levels; ++number) {
        const std::shared_ptr<array_storage>& level = mipmap->levels[static_cast<std::size_t>(number)];
        const any_view small{scratch.at(number % 2).texels.data(), texel, level->extent, large.space()};
        backend::of(on).reduce({static_cast<const std::byte*>(large.data()), large.extent(),
                                static_cast<std::byte*>(small.data()), small.extent(), texel,
                                srgb ? light.data() : nullptr},
                               queue.native_handle());
        run_copy({operand_of(small), std::nullopt}, operand_of(level, {{}, level->extent}), in);
        large = small;
    }
    if (in == nullptr) {
        // The pool gives the memory back when its stream is waited for.
        scratch = {};
        queue.synchronize();
    }
}

} // namespace texspan::detail

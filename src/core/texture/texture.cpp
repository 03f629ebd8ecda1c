#include "core/texture/texture.hpp"

#include "core/copy/texel_value.hpp"
#include "core/copy/validation.hpp"
#include "core/text.hpp"
#include "core/texture/array.hpp"

namespace texspan::detail {
namespace {

/// The third of cudaDeviceProp's maxTexture2DLinear.
constexpr std::int64_t largest_pitch = 2'097'120;

bool repeats(address mode) {
    return mode == address::wrap || mode == address::mirror;
}

bool repeats_on_any_axis(const texture_settings& settings, array_shape shape) {
    bool any = false;
    for (int a = 0; a < spatial_axes(shape); ++a) {
        any = any || repeats(settings.modes[a]);
    }
    return any;
}

/// The hardware would treat wrap and mirror as clamp, and report nothing.
bool hardware_lacks(const texture_settings& settings, array_shape shape) {
    return repeats_on_any_axis(settings, shape) && !settings.normalized;
}

/// The linear filter does not for floats, since it flushes denormal ones, nor for signed or sRGB channels, which it
/// rounds.
bool keeps_texels_at_centers(const texture_settings& settings, scalar type) {
    return !settings.normalized &&
           (settings.filter == filter_mode::nearest || (settings.read == read_mode::normalized && !is_signed(type)));
}

bool loads_by_index(const texture_state& texture) {
    const texture_settings& settings = texture.settings;
    return texture.owner->gpu() != nullptr && !top_array(texture.source) && !settings.normalized &&
           texture.layout.texel.type == scalar::float32 && settings.modes.x == address::clamp &&
           settings.modes.y == address::clamp;
}

stream_tie tie_of(const texture_source& source) {
    if (const std::shared_ptr<array_storage> array = top_array(source)) {
        return *array->tie;
    }
    const auto* release = std::get_deleter<memory_release>(source.memory_owner);
    return release != nullptr ? release->tie : stream_tie{};
}

texture_settings in_texel_coordinates(texture_settings settings, filter_mode filter) {
    const auto kept = [](address mode) { return repeats(mode) ? address::clamp : mode; };
    settings.modes = {kept(settings.modes.x), kept(settings.modes.y), kept(settings.modes.z)};
    settings.normalized = false;
    settings.filter = filter;
    settings.mip_filter = filter_mode::nearest;
    return settings;
}

texture_source level_zero(const texture_source& source) {
    return source.mipmap ? texture_source{.array = top_array(source)} : source;
}

void check_settings(const texture_source& source, const texture_settings& settings, const array_layout& layout) {
    for (const filter_mode filter : {settings.filter, settings.mip_filter}) {
        if (filter != filter_mode::nearest && filter != filter_mode::linear) {
            fail("texture: the texture unit has no cubic filter, nor any but nearest and linear.\nAsk the texture for "
                 "sampler(filter::cubic, precision::exact).");
        }
        if (filter == filter_mode::linear && is_integer(layout.texel.type) && settings.read == read_mode::element) {
            fail("texture: {} cannot be filtered as plain integers.\nUse read_mode::normalized, or convert to float.",
                 to_string(layout.texel));
        }
    }
    if (!suits_textures(settings.modes.x) || !suits_textures(settings.modes.y) || !suits_textures(settings.modes.z)) {
        fail(
            "texture: its address modes are clamp, wrap, mirror and border.\nFor the others, use sampler_of() a view.");
    }
    if (is_cubemap(layout.shape) && (settings.modes.x != address::clamp || settings.modes.y != address::clamp)) {
        fail("texture: a cubemap has no outside, and filters within each face.\nLeave its address mode at clamp.");
    }
    if (source.mipmap && !settings.normalized) {
        fail("texture: mipmap levels differ in size, so they need normalized coordinates.\n"
             "Set .coordinates = coordinates::normalized, or make the texture from level(0).");
    }
}

void check_memory(const texture_source& source, const device_limits& limits) {
    const any_view& memory = source.memory;
    const extent3 extent = memory.extent();
    const std::int64_t size = memory.format().size_bytes();
    const strides3 strides = memory.strides();
    if (const auto past = reinterpret_cast<std::uintptr_t>(memory.data()) % limits.texture_alignment.count();
        past != 0) {
        fail("texture: the memory starts {} bytes past a multiple of {}, where a texture must start.\n"
             "Make it over the whole allocation and add the offset when you fetch, or copy to an array.",
             past, limits.texture_alignment.count());
    }
    if (source.unshaped) {
        if (byte_range(strides, extent, size) != std::array<std::int64_t, 2>{0, extent.count() * size} ||
            memory_order({.strides = strides}, extent) != memory_order({.kind = side::layout::array}, extent)) {
            fail("texture: linear memory must be dense, and these strides are {}, {} and {} bytes.\nCopy it to a "
                 "buffer.",
                 strides.x.count(), strides.y.count(), strides.z.count());
        }
        if (const std::int64_t most = limits.linear_memory_texture.width; extent.count() > most) {
            fail("texture: {} texels of linear memory pass this device's limit of {}.\nRead them through a view.",
                 extent.count(), most);
        }
        return;
    }
    const std::int64_t unit = limits.pitch_alignment.count();
    if (strides.x.count() != size || strides.y.count() < extent.width * size || strides.y.count() % unit != 0) {
        fail("texture: texels of {} bytes are {} bytes apart and rows {}; a texture needs adjacent texels, and rows a "
             "multiple of {} bytes apart, such as {}.\nUse a buffer of memory_kind::pitched, or an array2d.",
             size, strides.x.count(), strides.y.count(), unit, round_up(extent.width * size, unit));
    }
    if (strides.y.count() > largest_pitch) {
        fail("texture: its rows are {} bytes apart, and the most is {}.\nCopy them to an array2d.", strides.y.count(),
             largest_pitch);
    }
    const extent3 limit = limits.pitched_memory_texture;
    if (extent.width > limit.width || extent.height > limit.height || extent.depth > 1) {
        fail("texture: {} texels pass this device's limit for a texture over pitched memory, {}.\n"
             "Take a box or a layer of them.",
             text(extent), text(limit));
    }
}

void check_source(const texture_state& texture) {
    if (const std::shared_ptr<array_storage> array = top_array(texture.source)) {
        check_readable("sampler", *array);
    }
}

sampler_state state_with(texture_state& texture, const texture_object* filtered) {
    check_source(texture);
    texture.sampler_escaped = true;
    const extent3 extent = texture.layout.extent;
    return {filtered != nullptr ? filtered->handle() : texture_handle{},
            texture.unfiltered ? texture.unfiltered->handle() : texture_handle{},
            {extent.width, extent.height, extent.depth},
            texture.settings.modes,
            texture.settings.normalized,
            repeats_on_any_axis(texture.settings, texture.layout.shape)};
}

} // namespace

std::shared_ptr<array_storage> top_array(const texture_source& source) {
    return source.mipmap ? source.mipmap->levels.front() : source.array;
}

texture_state::texture_state(texture_source from, const texture_settings& how)
    : source(std::move(from)), settings(how) {
    if (const std::shared_ptr<array_storage> array = top_array(source)) {
        check_exists("texture", *array);
        owner = array->owner;
        layout = {array->shape, array->compressed ? format{scalar::float32, 4} : array->texel, array->sampled_extent()};
    } else {
        layout = {source.unshaped ? array_shape::array1d : array_shape::array2d, source.memory.format(),
                  source.memory.extent()};
        if (checked_extent("texture", layout.extent, layout.texel.size_bytes()).empty()) {
            fail("texture: there are no texels: the memory is empty, or its owner has been moved from.");
        }
        gpu_backend* gpu = resolve("texture", "memory", operand_of(source.memory), layout.extent).owner;
        owner = gpu != nullptr ? gpu : &backend::of(device::cpu());
        check_memory(source, owner->limits());
    }
    settings.normalized = settings.normalized || is_cubemap(layout.shape);
    check_settings(source, settings, layout);
    settings.mip_filter = source.mipmap ? settings.mip_filter : filter_mode::nearest;
    // The hardware has its own way to round a border to each format; it leaves alone one that the format holds.
    for (int channel = 0; channel < layout.texel.channels; ++channel) {
        const scalar type = layout.texel.type;
        const read_mode read = channel_read_mode(settings.read, channel, layout.texel.channels);
        settings.border[channel] = fetched_bits(stored_bits(settings.border[channel], type, read), type, read);
    }
    if (!hardware_lacks(settings, layout.shape)) {
        filtered = owner->make_texture(source, settings);
    }
    if (filtered && keeps_texels_at_centers(settings, layout.texel.type)) {
        unfiltered = filtered;
    } else if (!source.unshaped && !is_cubemap(layout.shape) && !loads_by_index(*this)) {
        unfiltered = owner->make_texture(level_zero(source), in_texel_coordinates(settings, filter_mode::nearest));
    }
}

texture_state::~texture_state() {
    if (sampler_escaped) {
        (filtered ? filtered : unfiltered)
            ->outlive_kernels(tie ? tie : tie_of(source),
                              std::make_shared<std::array<std::shared_ptr<texture_object>, 4>>(
                                  std::array{filtered, unfiltered, blending, picking}));
    }
}

texture_base::texture_base(const texture_source& source, const texture_settings& settings)
    : state_(std::make_shared<texture_state>(source, settings)) {}

device texture_base::device() const {
    return present(state_).owner->as_device();
}

void texture_base::tie_to(const stream& in) {
    present(state_).tie = {device(), in};
}

extent3 texture_base::extent() const {
    return present(state_).layout.extent;
}

sampler_state texture_base::hardware_state() const {
    texture_state& texture = present(state_);
    if (!texture.filtered) {
        fail("sampler: the texture unit wraps and mirrors only normalized coordinates, and would clamp these.\n"
             "Use sampler(filter::{}, precision::hardware), which does it in texel coordinates, or set .coordinates = "
             "coordinates::normalized.",
             texture.settings.filter == filter_mode::linear ? "linear" : "nearest");
    }
    return state_with(texture, texture.filtered.get());
}

sampler_state texture_base::interpolator_state(bool blends_in_hardware) const {
    texture_state& texture = present(state_);
    const std::scoped_lock lock{texture.blending_mutex};
    if (blends_in_hardware && !texture.blending) {
        check_source(texture);
        texture.blending = texture.owner->make_texture(level_zero(texture.source),
                                                       in_texel_coordinates(texture.settings, filter_mode::linear));
    }
    sampler_state state = state_with(texture, texture.blending.get());
    if (!texture.unfiltered && loads_by_index(texture)) {
        if (!texture.picking) {
            texture.picking = texture.owner->make_texture(texture.source,
                                                          in_texel_coordinates(texture.settings, filter_mode::nearest));
        }
        state.unfiltered = texture.picking->handle();
    }
    return state;
}

void throw_fetch_on_host() {
    fail("sampler: it is not the CPU's, and was used on the host.\nUse it in a kernel on its texture's device.");
}

} // namespace texspan::detail

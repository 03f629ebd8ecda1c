#include "cpu/texture_unit.hpp"

#include "cpu/texture_blend.hpp"
#include "cpu/texture_coordinates.hpp"

namespace texspan::cpu {
namespace {

using namespace detail;

struct level {
    const std::byte* first = nullptr;
    strides3 strides{};
    extent3 extent{};
    std::array<texture_axis, 3> axes{};
};

struct plane {
    quad<const std::byte*> corners;
    plane_weights weights;
};

/// What one fetch blends: up to two planes in each of two levels.
struct footprint {
    std::array<plane, 4> planes;
    int count = 0;
};

template <scalar Type>
std::uint32_t load(const std::byte* texel, int channel) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, texel + std::ptrdiff_t{channel} * size_of(Type), size_of(Type));
    return bits;
}

template <template <scalar> class Blend, scalar Type>
std::uint32_t blend(const footprint& texels, int channel) {
    Blend<Type> sum;
    for (int p = 0; p < texels.count; ++p) {
        const auto& [corners, weights] = texels.planes[p];
        sum.add({load<Type>(corners[0], channel), load<Type>(corners[1], channel), load<Type>(corners[2], channel),
                 load<Type>(corners[3], channel)},
                weights);
    }
    return sum.result();
}

using blend_function = std::uint32_t (*)(const footprint&, int);

/// Null for plain integers.
blend_function blend_for(scalar type, read_mode read) {
    if (read == read_mode::srgb) {
        return blend<float_blend, scalar::uint8>;
    }
    const bool normalized = read == read_mode::normalized;
    switch (type) {
    case scalar::float32: return blend<float_blend, scalar::float32>;
    case scalar::float16: return blend<float_blend, scalar::float16>;
    case scalar::uint8: return normalized ? blend<normalized_blend, scalar::uint8> : nullptr;
    case scalar::int8: return normalized ? blend<normalized_blend, scalar::int8> : nullptr;
    case scalar::uint16: return normalized ? blend<normalized_blend, scalar::uint16> : nullptr;
    case scalar::int16: return normalized ? blend<normalized_blend, scalar::int16> : nullptr;
    default: return nullptr;
    }
}

class texture_unit final : public texture_object, host_texture {
public:
    texture_unit(const texture_source& source, const texture_settings& settings) : settings_(settings) {
        if (source.mipmap || source.array) {
            for (const auto& array : source.mipmap ? source.mipmap->levels : std::vector{source.array}) {
                shape_ = array->shape;
                texel_ = array->texel;
                const extent3 extent = array->extent;
                add_level(array->host, dense_strides(extent, texel_.size_bytes()), extent,
                          shape_ != array_shape::array1d && std::max(extent.width, extent.height) <= 32768);
            }
        } else {
            texel_ = source.memory.format();
            add_level(static_cast<const std::byte*>(source.memory.data()), source.memory.strides(),
                      source.memory.extent(), false);
        }
        top_texels = levels_[0].first;
        top_strides = levels_[0].strides;
        for (int channel = 0; channel < texel_.channels; ++channel) {
            const std::uint32_t bits = stored_bits(settings.border[channel], texel_.type, read_of(channel));
            std::memcpy(border_.data() + std::ptrdiff_t{channel} * size_of(texel_.type), &bits, size_of(texel_.type));
            blends_[channel] = blend_for(texel_.type, read_of(channel));
        }
    }

    texture_handle handle() const override { return {.host = this}; }

    fetch_bits fetch(const fetch_request& request) const override {
        switch (request.kind) {
        case fetch_kind::linear_memory: return fetch_by_index(request.number);
        case fetch_kind::gather: return gather(request);
        case fetch_kind::gradients: return sample(request, level_from_gradients(request));
        default: return sample(request, request.level);
        }
    }

private:
    void add_level(const std::byte* first, strides3 strides, extent3 extent, bool small_limit) {
        level added{first, strides, extent};
        for (int a = 0; a < spatial_axes(shape_); ++a) {
            const int bits = settings_.normalized ? coordinate_bits(shape_, small_limit, extent, a) : 0;
            added.axes[a] = {static_cast<int>(extent[a]), settings_.modes[a], bits};
        }
        levels_.push_back(added);
    }

    read_mode read_of(int channel) const { return channel_read_mode(settings_.read, channel, texel_.channels); }

    const std::byte* texel_at(const level& in, int x, int y, int z) const {
        return (x | y | z) < 0 ? border_.data() : in.first + offset_of({x, y, z}, in.strides);
    }

    std::uint32_t unfiltered(const std::byte* texel, int channel) const {
        if (texel_.type == scalar::float32) {
            return load<scalar::float32>(texel, channel);
        }
        const int size = size_of(texel_.type);
        const std::uint32_t bits = size == 1   ? load<scalar::uint8>(texel, channel)
                                   : size == 2 ? load<scalar::uint16>(texel, channel)
                                               : load<scalar::uint32>(texel, channel);
        return fetched_bits(bits, texel_.type, read_of(channel));
    }

    fetch_bits unfiltered(const std::byte* texel) const {
        fetch_bits result{0, 0, 0, 0};
        for (int channel = 0; channel < texel_.channels; ++channel) {
            result[channel] = unfiltered(texel, channel);
        }
        return result;
    }

    fetch_bits fetch_by_index(int index) const {
        const level& all = levels_[0];
        return index >= 0 && index < all.extent.count() ? unfiltered(all.first + index * texel_.size_bytes())
                                                        : fetch_bits{0, 0, 0, 0};
    }

    /// `slice` is the layer or face.
    void add_planes(footprint& texels, const level& in, point3 at, int slice, int weight) const {
        const auto taps = [&](int a, float coordinate) {
            return settings_.filter == filter_mode::linear ? in.axes[a].linear(coordinate)
                                                           : in.axes[a].nearest(coordinate);
        };
        const axis_taps x = taps(0, at.x);
        const axis_taps y = spatial_axes(shape_) > 1 ? taps(1, at.y) : axis_taps{};
        const axis_taps z = spatial_axes(shape_) > 2 ? taps(2, at.z) : axis_taps{{slice, slice}, 0};
        const int upper = (weight * z.fraction + 127) >> 8;
        for (int k = 0; k < 2; ++k) {
            if (const int total = k == 0 ? weight - upper : upper; total != 0) {
                texels.planes[texels.count++] = {corners(in, x, y, z.index[k]),
                                                 split_weight(total, x.fraction, y.fraction)};
            }
        }
    }

    quad<const std::byte*> corners(const level& in, const axis_taps& x, const axis_taps& y, int z) const {
        return {texel_at(in, x.index[0], y.index[0], z), texel_at(in, x.index[1], y.index[0], z),
                texel_at(in, x.index[0], y.index[1], z), texel_at(in, x.index[1], y.index[1], z)};
    }

    fetch_bits sample(const fetch_request& request, float level_of_detail) const {
        const int faces = is_cubemap(shape_) ? 6 : 1;
        // The layer is unsigned, so a negative one is past the end.
        const auto last_layer = static_cast<unsigned>(levels_[0].extent.depth / faces - 1);
        int slice = is_layered(shape_)
                        ? static_cast<int>(std::min(static_cast<unsigned>(request.number), last_layer)) * faces
                        : 0;
        point3 at = request.at;
        if (is_cubemap(shape_)) {
            const cube_point found = cube_face(at);
            slice += found.face;
            at = found.at;
        }
        const bool blends_levels = settings_.mip_filter == filter_mode::linear;
        const auto last_level = static_cast<float>(levels_.size() - 1);
        int depth = static_cast<int>(std::clamp(flushed(level_of_detail), 0.0F, last_level) * whole_weight);
        depth = blends_levels ? depth : (depth + 128) & ~255;

        footprint texels;
        add_planes(texels, levels_[depth >> 8], at, slice, whole_weight - (depth & 255));
        if (settings_.filter == filter_mode::nearest && !blends_levels) {
            return unfiltered(texels.planes[0].corners[0]);
        }
        if ((depth & 255) != 0) {
            add_planes(texels, levels_[(depth >> 8) + 1], at, slice, depth & 255);
        }
        fetch_bits result{0, 0, 0, 0};
        for (int channel = 0; channel < texel_.channels; ++channel) {
            result[channel] = blends_[channel](texels, channel);
        }
        return result;
    }

    /// Each texel passes through the filter alone, whatever the texture's filter is.
    fetch_bits gather(const fetch_request& request) const {
        const level& top = levels_[0];
        const auto found = corners(top, top.axes[0].linear(request.at.x), top.axes[1].linear(request.at.y), 0);
        const auto alone = [&](const std::byte* texel) {
            const footprint one{{plane{{texel, texel, texel, texel}, split_weight(whole_weight, 0, 0)}}, 1};
            const blend_function filter = blends_[request.number];
            return filter != nullptr ? filter(one, request.number) : unfiltered(texel, request.number);
        };
        return {alone(found[2]), alone(found[3]), alone(found[1]), alone(found[0])};
    }

    float level_from_gradients(const fetch_request& request) const {
        const extent3 size = levels_[0].extent;
        const auto in_texels = [&](point3 step) {
            if (is_cubemap(shape_)) {
                const point3 p = request.at;
                const point3 here = on_cube(p);
                const point3 there = on_cube({p.x + step.x, p.y + step.y, p.z + step.z});
                step = {(there.x - here.x) / 2, (there.y - here.y) / 2, (there.z - here.z) / 2};
            }
            const auto scaled = [&](float part, int a) {
                const auto length = static_cast<double>(is_cubemap(shape_) ? size.width : size[a]);
                return std::clamp(flushed(part), -0x1p24F, 0x1p24F) * length;
            };
            return std::array{scaled(step.x, 0), scaled(step.y, 1), scaled(step.z, 2)};
        };
        return level_for(in_texels(request.along_x), in_texels(request.along_y));
    }

    texture_settings settings_;
    array_shape shape_ = array_shape::array2d;
    format texel_;
    std::vector<level> levels_;
    std::array<std::byte, 16> border_{};
    std::array<blend_function, 4> blends_{};
};

} // namespace

std::unique_ptr<texture_object> make_texture_unit(const texture_source& source, const texture_settings& settings) {
    return std::make_unique<texture_unit>(source, settings);
}

} // namespace texspan::cpu

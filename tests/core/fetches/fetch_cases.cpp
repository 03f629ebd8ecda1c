#include "core/fetches/fetch_cases.hpp"

#include "core/text.hpp"
#include "core/texture/array.hpp"
#include "core/texture/texture.hpp"

#include <texspan/texspan.hpp>

#include <random>

namespace fetches {

using namespace texspan;
using namespace texspan::detail;

namespace {

/// Only the generator's bits are standardized, so the distributions are written out.
class dice {
public:
    explicit dice(std::uint64_t seed) : bits_(seed) {}

    std::uint64_t bits() { return bits_(); }
    int below(std::int64_t count) { return static_cast<int>(bits_() % static_cast<std::uint64_t>(count)); }
    double between(double low, double high) {
        return low + (high - low) * static_cast<double>(bits_() >> 11) * 0x1p-53;
    }

    float special() {
        using limits = std::numeric_limits<float>;
        const std::array values{limits::quiet_NaN(), limits::infinity(), 0.0F, limits::denorm_min(),
                                limits::min(),       limits::max(),      1.0F, 0.5F};
        const float value = values[below(values.size())];
        return below(2) == 0 ? value : -value;
    }

    /// A number of any sign, within `spread` powers of two around 2^`exponent`.
    float number(int exponent, int spread) {
        const double fraction = between(-1, 1);
        return static_cast<float>(std::ldexp(fraction, exponent + below(spread) - spread / 2));
    }

private:
    std::mt19937_64 bits_;
};

float coordinate(dice& roll, std::int64_t texels, bool normalized) {
    const auto size = static_cast<double>(texels);
    double at = 0;
    switch (roll.below(16)) {
    case 0: return roll.special();
    case 1: return roll.number(0, 70);
    case 2:
    case 3: at = roll.between(-2 * size, 3 * size); break;
    case 4:
    case 5: at = (roll.below(5) - 2) * size, at += roll.between(-1.5, 1.5); break;
    case 6:
    case 7: at = roll.below(texels), at += 0.5 + (roll.below(7) - 3) / 512.0; break;
    case 8: at = roll.below(texels * 512) / 512.0; break;
    default: at = roll.between(0, size);
    }
    return static_cast<float>(normalized ? at / size : at);
}

struct reading {
    scalar type;
    read_mode read;
};

reading reading_for(family kind, int number) {
    using enum scalar;
    constexpr read_mode element = read_mode::element;
    constexpr read_mode normalized = read_mode::normalized;
    static constexpr std::array<reading, 14> all{{{float32, element},
                                                  {float16, element},
                                                  {uint8, normalized},
                                                  {int8, normalized},
                                                  {uint16, normalized},
                                                  {int16, normalized},
                                                  {float32, element},
                                                  {float16, element},
                                                  {uint8, element},
                                                  {int8, element},
                                                  {uint16, element},
                                                  {int16, element},
                                                  {uint32, element},
                                                  {int32, element}}};
    return kind == family::srgb      ? reading{uint8, read_mode::srgb}
           : kind >= family::cubemap ? all[0]
                                     : all[number % all.size()];
}

array_layout draw_layout(dice& roll, family kind, format texel) {
    using enum array_shape;
    array_shape shape = std::array{array1d, array2d, array3d, array3d, layered1d, layered2d}[roll.below(6)];
    shape = kind == family::gather ? array2d : kind == family::linear_memory ? array1d : shape;
    if (kind == family::cubemap || kind == family::cubemap_gradient) {
        const std::int64_t side = 33 + roll.below(31);
        return roll.below(2) == 0 ? array_layout{cubemap, texel, {side, side, 6}}
                                  : array_layout{layered_cubemap, texel, {side, side, 18}};
    }
    extent3 extent;
    for (int a = 0; a < 3; ++a) {
        const int longest = kind == family::long_axis ? 3 : roll.below(8) == 0 ? 2 : 40;
        extent[a] = a < spatial_axes(shape) || (a == 2 && is_layered(shape)) ? 1 + roll.below(longest) : 1;
    }
    if (kind == family::long_axis) {
        const device_limits& limits = device::cpu().limits();
        const extent3 most = std::array{limits.array1d, limits.array2d, limits.array3d, limits.layered1d,
                                        limits.layered2d}[static_cast<int>(shape)];
        for (int twice = roll.below(4) == 0 ? 2 : 1, a = roll.below(3); twice > 0 || extent.count() < 30;
             a = (a + 1) % 3) {
            const std::int64_t room = std::min(most[a], 400'000 * extent[a] / extent.count());
            extent[a] = std::max<std::int64_t>((room >> roll.below(6)) - roll.below(3) * (room / 200), 1);
            twice -= most[a] > 1 ? 1 : 0;
        }
    }
    return {shape, texel, extent};
}

fetch_request draw_request(dice& roll, const fetch_case& drawn) {
    const auto& [shape, texel, extent, compressed] = drawn.layout;
    fetch_request request;
    const auto along = [&](int a) {
        return drawn.kind >= family::cubemap ? static_cast<float>(roll.between(-1, 1))
                                             : coordinate(roll, drawn.layout.extent[a], drawn.settings.normalized);
    };
    request.at = {along(0), along(1), along(2)};
    request.number = roll.below(20) == 0 ? static_cast<int>(roll.bits()) : roll.below(extent.depth + 2) - 1;
    if (drawn.kind == family::gather) {
        request = {fetch_kind::gather, request.at, roll.below(texel.channels)};
    } else if (drawn.kind == family::linear_memory) {
        request = {fetch_kind::linear_memory, {}, roll.below(extent.width + 6) - 3};
    } else if (drawn.kind >= family::gradient) {
        request.kind = fetch_kind::gradients;
        const int exponent = -roll.below(6);
        const int axes = is_cubemap(shape) ? 3 : spatial_axes(shape);
        const auto part = [&](int a) { return a < axes ? roll.number(exponent, 1) : 0; };
        request.along_x = {part(0), part(1), part(2)};
        request.along_y = {part(0), part(1), part(2)};
    } else if (drawn.levels > 0 && roll.below(8) != 0) {
        request.kind = fetch_kind::level;
        request.level = roll.below(16) == 0 ? roll.special() : static_cast<float>(roll.between(-0.5, drawn.levels));
    }
    return request;
}

/// Cubemaps hold noise in [0, 1], and gradient cases the level's number, so that a difference reads as a bound.
void fill_level(dice& roll, const fetch_case& drawn, int level, const operand& to) {
    const format texel = drawn.layout.texel;
    const std::int64_t count = to.extent.count() * texel.channels;
    const int size = size_of(texel.type);
    const int style = roll.below(8);
    const int lowest = texel.type == scalar::float16 ? -14 : -126;
    std::vector<std::byte> texels(static_cast<std::size_t>(count * size));
    for (std::int64_t i = 0; i < count; ++i) {
        auto bits = static_cast<std::uint32_t>(roll.bits());
        if (!is_integer(texel.type) && style != 0) {
            float value = roll.number(style == 1 ? lowest : 0, std::array{0, 6, 1, 1, 8, 24, 4, 4}[style]);
            value = style >= 6 && roll.below(style == 6 ? 8 : 1) == 0 ? roll.special() : value;
            bits = size == 2 ? float16{value}.bits() : std::bit_cast<std::uint32_t>(value);
        }
        if (drawn.kind >= family::cubemap) {
            bits = std::bit_cast<std::uint32_t>(
                static_cast<float>(drawn.kind == family::cubemap ? roll.between(0, 1) : level));
        }
        std::memcpy(texels.data() + i * size, &bits, size);
    }
    run_copy({operand_of(any_view{texels.data(), texel, to.extent}), std::nullopt}, to, nullptr);
}

} // namespace

const char* name_of(family kind) {
    return std::array{"plain", "long_axis", "gather",   "linear_memory",   "mipmap",
                      "srgb",  "cubemap",   "gradient", "cubemap_gradient"}
        .at(static_cast<std::size_t>(kind));
}

std::string fetch_case::description() const {
    return fmt::format("{}: shape {}{}, {} of {}, {} levels, read {}, filters {} {}, modes {} {} {}, normalized {}",
                       name_of(kind), static_cast<int>(layout.shape), in_linear_memory ? " in linear memory" : "",
                       text(layout.extent), to_string(layout.texel), levels, static_cast<int>(settings.read),
                       static_cast<int>(settings.filter), static_cast<int>(settings.mip_filter),
                       static_cast<int>(settings.modes.x), static_cast<int>(settings.modes.y),
                       static_cast<int>(settings.modes.z), settings.normalized);
}

fetch_case make_case(family kind, int number, int fetch_count) {
    dice roll{static_cast<std::uint64_t>(number) * family_count + static_cast<std::uint64_t>(kind)};
    const auto [type, read] = reading_for(kind, number);
    fetch_case drawn{kind, draw_layout(roll, kind, {type, std::array{1, 1, 2, 4}[roll.below(4)]})};
    const bool mipmapped = kind == family::mipmap || kind >= family::gradient ||
                           ((kind == family::srgb || kind == family::cubemap) && roll.below(3) == 0);
    drawn.levels = mipmapped ? full_level_count(drawn.layout) : 0;
    drawn.in_linear_memory =
        kind == family::linear_memory || (kind <= family::long_axis && drawn.layout.shape == array_shape::array2d &&
                                          drawn.layout.extent.height < 60'000 && roll.below(3) == 0);
    texture_settings& settings = drawn.settings;
    const bool filters = kind != family::linear_memory && (read != read_mode::element || !is_integer(type));
    const auto filter = [&] {
        return filters && (kind >= family::cubemap || roll.below(4) != 0) ? filter_mode::linear : filter_mode::nearest;
    };
    settings = {.read = read, .filter = filter(), .mip_filter = filter()};
    settings.normalized = mipmapped || (kind != family::linear_memory && roll.below(3) != 0);
    if (!is_cubemap(drawn.layout.shape) && kind != family::linear_memory && kind != family::gradient) {
        const auto mode = [&] { return static_cast<address>(settings.normalized ? roll.below(4) : 3 * roll.below(2)); };
        settings.modes = {mode(), mode(), mode()};
        for (int channel = 0; channel < 4; ++channel) {
            settings.border[channel] =
                std::bit_cast<std::uint32_t>(roll.below(10) == 0 ? roll.special() : roll.number(0, 4));
        }
    }
    drawn.texel_seed = roll.bits();
    for (int i = 0; i < fetch_count; ++i) {
        drawn.requests.push_back(draw_request(roll, drawn));
    }
    return drawn;
}

std::vector<std::uint32_t> run(const fetch_case& drawn, device on) {
    const auto& [shape, texel, extent, compressed] = drawn.layout;
    dice roll{drawn.texel_seed};
    texture_source source{.unshaped = drawn.kind == family::linear_memory};
    if (drawn.in_linear_memory) {
        const allocation made =
            allocate(on, source.unshaped ? memory_kind::device : memory_kind::pitched, texel, extent);
        source.memory = made.texels;
        source.memory_owner = made.memory;
        fill_level(roll, drawn, 0, operand_of(made.texels));
    } else {
        source.mipmap = drawn.levels > 0 ? make_mipmap(on, shape, texel, extent, drawn.levels) : nullptr;
        source.array = drawn.levels > 0 ? nullptr : access::storage(any_array{on, shape, texel, extent});
        for (int level = 0; const auto& array : source.mipmap ? source.mipmap->levels : std::vector{source.array}) {
            fill_level(roll, drawn, level++, operand_of(array, {{}, array->extent}));
        }
    }
    const texture_state texture{source, drawn.settings};
    buffer<fetch_request> requests{on, {std::ssize(drawn.requests)}};
    buffer<fetch_bits> results{on, requests.extent()};
    texspan::copy(drawn.requests, requests);
    fetch_all(on, texture.filtered->handle(), shape, requests.view(), results.view());
    const extent3 meant{drawn.channels(), requests.extent().width};
    std::vector<std::uint32_t> words(meant.count());
    texspan::copy(view{reinterpret_cast<std::uint32_t*>(results.data()), {4, meant.height}}.box({{}, meant}), words);
    return words;
}

std::vector<fetch_case> recorded_cases() {
    constexpr std::array<int, family_count> counts{700, 280, 70, 28, 210, 100, 20, 30, 10};
    std::vector<fetch_case> cases;
    for (int kind = 0; kind < family_count; ++kind) {
        for (int number = 0; number < counts[kind]; ++number) {
            cases.push_back(make_case(static_cast<family>(kind), number, 128));
        }
    }
    return cases;
}

} // namespace fetches

#pragma once

#include "support/devices.hpp"

#include <texspan/volume/sampling.hpp>

#include <numeric>

namespace texspan::volume::test {

inline constexpr std::array all_filters{filter_mode::nearest,   filter_mode::nearest_even, filter_mode::linear,
                                        filter_mode::quadratic, filter_mode::cubic,        filter_mode::quartic,
                                        filter_mode::quintic,   filter_mode::keys};

inline constexpr std::array all_modes{
    address::clamp,   address::wrap,         address::mirror,      address::border,        address::inside,
    address::reflect, address::center_clamp, address::center_wrap, address::center_mirror, address::center_inside};

inline constexpr affine oblique{{{{0.83, -0.41, 0.27, 2.3}, {0.45, 0.86, -0.19, -3.6}, {-0.22, 0.33, 0.91, -1.2}}}};

struct shape {
    extent3 extent{};
    std::int64_t channels = 1;
    std::int64_t items = 1;
    scalar type = scalar::float32;
    bool channels_last = false;

    std::int64_t count() const { return extent.count() * channels * items; }
};

inline std::vector<double> noise(std::int64_t count, unsigned seed, double low = -1, double high = 1) {
    std::mt19937 random{seed};
    std::vector<double> values(static_cast<std::size_t>(count));
    for (double& value : values) {
        value = std::uniform_real_distribution{low, high}(random);
    }
    return values;
}

inline double dot(const std::vector<double>& a, const std::vector<double>& b) {
    return static_cast<double>(std::inner_product(a.begin(), a.end(), b.begin(), 0.0L));
}

/// Owns a batch on a device. Its values are listed by item, channel, z, y and x, however they lie in memory.
class batch {
public:
    /// It starts full of a value that no test expects.
    batch(device on, const shape& of) : batch(on, of, std::vector<double>(static_cast<std::size_t>(of.count()), 77)) {}

    batch(device on, const shape& of, const std::vector<double>& values)
        : shape_(of), memory_(on, {of.count() * format{of.type}.size_bytes()}) {
        const std::int64_t size = format{of.type}.size_bytes();
        const std::int64_t plane = of.extent.count() * size;
        const format texel{of.type, of.channels_last ? static_cast<int>(of.channels) : 1};
        view_ = batch_view{any_view{memory_.data(), texel, of.extent}}
                    .with_channels(of.channels, bytes{of.channels_last ? size : plane})
                    .with_items(of.items, bytes{plane * of.channels});
        for (std::int64_t n = 0; n < of.items * of.channels; ++n) {
            copy(converted(view<const double>{values.data() + n * of.extent.count(), of.extent}), plane_of(n));
        }
    }

    operator batch_view() const { return view_; }
    any_view plane_of(std::int64_t n) const { return view_.plane(n / shape_.channels, n % shape_.channels); }

    std::vector<double> values() const {
        std::vector<double> result(static_cast<std::size_t>(shape_.count()));
        for (std::int64_t n = 0; n < shape_.items * shape_.channels; ++n) {
            copy(converted(plane_of(n)), view<double>{result.data() + n * shape_.extent.count(), shape_.extent});
        }
        return result;
    }

    std::vector<std::byte> bits() const { return downloaded<std::byte>(memory_); }

private:
    shape shape_;
    buffer<std::byte> memory_;
    batch_view view_;
};

inline std::string name_of(const sampling_options& how) {
    return testing::PrintToString(std::tuple{static_cast<int>(how.filter), static_cast<int>(how.address.x),
                                             static_cast<int>(how.address.y), static_cast<int>(how.address.z),
                                             how.axes});
}

} // namespace texspan::volume::test

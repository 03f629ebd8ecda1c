#pragma once

#include <texspan/detail/integer_sums.hpp>
#include <texspan/detail/texel_space.hpp>

#if !defined(__CUDACC_RTC__)
#include <texspan/buffer.hpp>
#endif

namespace texspan {

namespace detail {

struct bounded_sums {
    std::int64_t* sums = nullptr;
    infinity_marks marks{};
    std::int64_t* overflows = nullptr;
    /// The bound times `scale` is below this.
    static constexpr std::int64_t limit = std::int64_t{1} << 61;
    power_of_two<float> scale{};
    double unit = 1;
};

} // namespace detail

/// Adds values to texels in a kernel, with the very taps that a sampler of the same filter and address modes reads: the
/// two are each other's transposes. The sums have the same bits in whatever order threads add, on both back ends. It
/// comes from texel_sums::accumulator(). Trivially copyable.
template <array_shape Shape, filter_mode Filter>
class accumulator {
    static_assert(Filter != filter_mode::label, "texspan: a vote among labels has no transpose.");

public:
    accumulator() = default;
#if !defined(__CUDACC_RTC__)
    accumulator(const detail::bounded_sums& sums, extent3 extent, address_modes modes)
        : space_{detail::checked_sampling_size("accumulator", extent, Shape), modes}, sums_(sums) {}
#endif

    /// Spreads `value` over the texels around `p`. What falls on the border is dropped.
    TEXSPAN_HOST_DEVICE void add(detail::position<Shape> p, float value, detail::layer_number<Shape> layer = {}) const {
        detail::with_fused_instructions([&] {
            const auto x = space_.template taps_at<0>(p.at, layer.value);
            const auto y = space_.template taps_at<1>(p.at, layer.value);
            const auto z = space_.template taps_at<2>(p.at, layer.value);
            if (!x.outside && !y.outside && !z.outside && value != 0) {
                detail::for_each_tap(x, y, z, [&](int i, int j, int k, float weight) {
                    if ((i | j | k) >= 0 && weight != 0) {
                        add_term(number_of({i, j, k}), weight, value);
                    }
                });
            }
        });
    }

    /// The sum at a texel, once the kernels that add have ended. NaN if it overflowed.
    TEXSPAN_HOST_DEVICE float sum(index3 i) const {
        const std::int64_t n = number_of(i);
        return static_cast<float>(sums_.marks.with(n, static_cast<double>(sums_.sums[n]) * sums_.unit));
    }

private:
    TEXSPAN_INLINE std::int64_t number_of(index3 i) const { return (i.z * space_.size.y + i.y) * space_.size.x + i.x; }

    TEXSPAN_INLINE void add_term(std::int64_t n, float weight, float value) const {
        constexpr std::int64_t limit = detail::bounded_sums::limit;
        const float scaled = weight * sums_.scale.times(value);
        if (fabsf(scaled) < static_cast<float>(2 * limit)) {
            const std::int64_t term = detail::to_integer(scaled);
            const std::int64_t before = detail::add_atomically(sums_.sums + n, term);
            if (before >= -limit - term && before <= limit - term) {
                return;
            }
        } else if (!detail::is_finite(value)) {
            sums_.marks.add(n, weight * value);
            return;
        }
        sums_.marks.add(n, detail::float_nan);
        detail::add_atomically(sums_.overflows, 1);
    }

    detail::texel_space<Shape, Filter> space_;
    detail::bounded_sums sums_;
};

#if !defined(__CUDACC_RTC__)
/// Owns the sums that accumulators add to: a little over 8 bytes for each texel.
class texel_sums {
public:
    /// The sums start at zero. `bound` is at least the sum of the magnitudes that any one texel will receive. Each term
    /// is rounded to 2^-60 of it, so a bound that is a million times too large costs nothing.
    texel_sums(texspan::device on, extent3 extent, float bound);
    /// The same for work in a stream: the zeros are queued there, and the sums are tied to it.
    texel_sums(const stream& in, extent3 extent, float bound);

    extent3 extent() const { return extent_; }
    /// See stream.
    void tie_to(const stream& in) { words_.tie_to(in); }

    /// As in `accumulator(filter::linear, address::border)`. Name a shape for other than three axes.
    template <array_shape Shape = array_shape::array3d, filter_mode Filter>
    texspan::accumulator<Shape, Filter> accumulator(std::integral_constant<filter_mode, Filter>,
                                                    address_modes modes) & {
        return {sums(), extent_, modes};
    }

    /// Sets the sums to zero, and forgets any overflow. Complete on return.
    void clear();
    void clear_async(const stream& in);

    /// Whether a texel's sum grew too far past the bound. It then reads as NaN, and all others are right. This waits
    /// for the default stream, as copy() does.
    bool overflowed() const;

private:
    detail::bounded_sums sums();

    extent3 extent_;
    int exponent_;
    /// The count of overflows, the sums, and their marks.
    buffer<std::int64_t> words_;
};
#endif

} // namespace texspan

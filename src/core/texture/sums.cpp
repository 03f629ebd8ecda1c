#include <texspan/accumulator.hpp>

#include "core/text.hpp"

#include <texspan/copy.hpp>

#include <algorithm>

namespace texspan {

vec<int, 3> detail::checked_sampling_size(const char* what, extent3 extent, array_shape shape) {
    if (std::min({extent.width, extent.height, extent.depth}) < 1 ||
        std::max({extent.width, extent.height, extent.depth}) > longest_sampled_axis) {
        fail("{}: there are {} texels, and each side must be from 1 to {}.", what, text(extent), longest_sampled_axis);
    }
    const bool has_depth = shape != array_shape::array1d && shape != array_shape::array2d;
    if ((spatial_axes(shape) < 2 && extent.height > 1) || (!has_depth && extent.depth > 1)) {
        fail("{}: {} texels have an axis that the shape lacks.\nTake one layer(), or name a layered or 3D shape.", what,
             text(extent));
    }
    return {static_cast<int>(extent.width), static_cast<int>(extent.height), static_cast<int>(extent.depth)};
}

namespace {

/// The power of two that brings `bound` to between 2^59 and 2^60.
int exponent_for(float bound) {
    if (!std::isfinite(bound) || bound <= 0) {
        detail::fail("texel_sums: the bound is {}, and must be finite and above 0.", bound);
    }
    return 59 - std::ilogb(bound);
}

extent3 words_for(extent3 extent) {
    detail::checked_sampling_size("texel_sums", extent, array_shape::array3d);
    const std::int64_t count = detail::checked_extent("texel_sums", extent, 2 * sizeof(std::int64_t)).count();
    return {1 + count + detail::infinity_marks::words_for(count)};
}

} // namespace

texel_sums::texel_sums(texspan::device on, extent3 extent, float bound)
    : extent_(extent), exponent_(exponent_for(bound)), words_(on, words_for(extent)) {
    clear();
}

texel_sums::texel_sums(const stream& in, extent3 extent, float bound)
    : extent_(extent), exponent_(exponent_for(bound)), words_(in, words_for(extent)) {
    clear_async(in);
}

void texel_sums::clear() {
    fill(words_, 0);
}

void texel_sums::clear_async(const stream& in) {
    fill_async(words_, 0, in);
}

bool texel_sums::overflowed() const {
    std::int64_t count = 0;
    copy(words_.box({}), view<std::int64_t>{&count, {}, memory_space::host});
    return count != 0;
}

detail::bounded_sums texel_sums::sums() {
    std::int64_t* first = words_.data() + 1;
    return {first,
            {first + extent_.count()},
            words_.data(),
            detail::power_of_two<float>{exponent_},
            std::ldexp(1.0, -exponent_)};
}

} // namespace texspan

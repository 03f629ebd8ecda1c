// Samplers of views, accumulators, and the filters, address modes and type that came with them.

#include <texspan/accumulator.hpp>
#include <texspan/copy.hpp>
#include <texspan/view_sampler.hpp>

#include "../1.0/check.hpp"

#include <cmath>

namespace ts = texspan;

constexpr float impulse[]{0, 0, 0, 1, 0, 0, 0};
constexpr float ramp[]{10, 20, 30};

template <class Filter>
bool has_weight(Filter filter, float at, float weight) {
    const auto sampler = ts::sampler_of<ts::array_shape::array1d>(ts::view{impulse, {7}}, filter, ts::address::clamp);
    return std::abs(sampler.sample(at) - weight) < 1e-6;
}

float beyond(ts::address mode, float at) {
    const ts::view_sampler<float, ts::array_shape::array1d, ts::filter_mode::linear> sampler =
        ts::sampler_of<ts::array_shape::array1d>(ts::view{ramp, {3}}, ts::filter::linear, mode, -1);
    CHECK(sampler.extent() == ts::extent3{3} && sampler.gradient(1) == 10);
    return sampler.sample(at);
}

int main() {
    CHECK(has_weight(ts::filter::nearest_even, 3, 0) && has_weight(ts::filter::nearest, 3, 1));
    CHECK(has_weight(ts::filter::quadratic, 3.5F, 0.75F) && has_weight(ts::filter::quartic, 3.5F, 115 / 192.0F));
    CHECK(has_weight(ts::filter::quintic, 3.5F, 0.55F) && has_weight(ts::filter::keys, 3, 0.59375F));

    CHECK(beyond(ts::address::inside, 0.25F) == 10 && beyond(ts::address::inside, -0.25F) == -1);
    CHECK(beyond(ts::address::reflect, -1) == 15 && beyond(ts::address::center_clamp, -1) == 10);
    CHECK(beyond(ts::address::center_wrap, 0) == 25 && beyond(ts::address::center_mirror, 0) == 15);
    CHECK(beyond(ts::address::center_inside, 0.25F) == -1);

    const ts::stream in{ts::device::cpu()};
    ts::texel_sums sums{in.device(), {3}, 100};
    const ts::accumulator<ts::array_shape::array1d, ts::filter_mode::linear> texels =
        sums.accumulator<ts::array_shape::array1d>(ts::filter::linear, ts::address::border);
    texels.add(0.75F, 8);
    CHECK(texels.sum({0}) == 6 && texels.sum({1}) == 2 && !sums.overflowed() && sums.extent() == ts::extent3{3});
    texels.add(0.5F, 1e9F);
    CHECK(sums.overflowed());
    sums.clear();
    sums.clear_async(in);
    in.synchronize();
    CHECK(texels.sum({0}) == 0 && !sums.overflowed());

    const ts::bfloat16 coarse{257.0F};
    CHECK(static_cast<float>(coarse) == 256 && ts::format_of<ts::bfloat16>.type == ts::scalar::bfloat16);
}

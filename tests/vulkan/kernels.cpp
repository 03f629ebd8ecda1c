#include "vulkan/kernels.hpp"

namespace ts = texspan;

void triple(counts texels, const ts::stream& in) {
    ts::for_each_async(in, texels.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        texels.write(i, 3 * texels.read(i) + static_cast<std::uint32_t>(i.x));
    });
}

void triple(ts::view<std::uint32_t> elements, const ts::stream& in) {
    ts::for_each_async(in, elements.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        elements[i] = 3 * elements[i] + static_cast<std::uint32_t>(i.x);
    });
}

void dawdle(const ts::stream& in) {
    ts::for_each_async(in, {1}, [] TEXSPAN_HOST_DEVICE(ts::index3) {
#if defined(__CUDA_ARCH__)
        for (const long long start = clock64(); clock64() - start < 500'000'000;) {
        }
#endif
    });
}

namespace {

std::vector<rgba> on_host(const ts::buffer<rgba>& values) {
    std::vector<rgba> all(values.extent().count());
    ts::copy(values, all);
    return all;
}

} // namespace

template <ts::array_shape Shape>
struct center_sampler {
    ts::basic_sampler<rgba, Shape> sampler;
    ts::view<rgba> out;
    float level;

    TEXSPAN_HOST_DEVICE void operator()(ts::index3 i) const {
        const auto along = [&](int a) {
            return (static_cast<float>(i[a]) + 0.5F) / static_cast<float>(out.extent()[a]);
        };
        if constexpr (Shape == ts::array_shape::array2d) {
            out[i] = sampler.sample_lod({along(0), along(1)}, level);
        } else if constexpr (Shape == ts::array_shape::layered2d) {
            out[i] = sampler.sample_lod({along(0), along(1)}, level, i.z);
        } else if constexpr (Shape == ts::array_shape::array3d) {
            out[i] = sampler.sample_lod({along(0), along(1), along(2)}, level);
        } else {
            out[i] = sampler.sample_lod({2 * along(0) - 1, 1 - 2 * along(1), 1}, level);
        }
    }
};

template <ts::array_shape Shape>
std::vector<rgba> sample_centers(const ts::basic_texture<rgba, Shape>& texture, ts::extent3 extent, int level) {
    ts::buffer<rgba> values{texture.device(), extent};
    ts::for_each(texture.device(), extent,
                 center_sampler<Shape>{texture.sampler(), values.view(), static_cast<float>(level)});
    return on_host(values);
}

template std::vector<rgba> sample_centers(const ts::texture2d<rgba>&, ts::extent3, int);
template std::vector<rgba> sample_centers(const ts::layered_texture2d<rgba>&, ts::extent3, int);
template std::vector<rgba> sample_centers(const ts::texture3d<rgba>&, ts::extent3, int);
template std::vector<rgba> sample_centers(const ts::cubemap_texture<rgba>&, ts::extent3, int);

std::array<std::vector<rgba>, 2> fetch_all(const ts::texture2d<rgba>& texture) {
    ts::buffer<rgba> fetched{texture.device(), texture.extent()};
    ts::buffer<rgba> filtered{texture.device(), texture.extent()};
    const auto plain = texture.sampler();
    const auto exact = texture.sampler(ts::filter::linear, ts::precision::exact);
    const auto first = fetched.view();
    const auto second = filtered.view();
    ts::for_each(texture.device(), texture.extent(), [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
        first[i] = plain.fetch(i);
        second[i] = exact.sample(ts::center(i).xy());
    });
    return {on_host(fetched), on_host(filtered)};
}

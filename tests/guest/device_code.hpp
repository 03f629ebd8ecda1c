#pragma once

// Uses all that kernels can use. nvcc, NVRTC and the CPU each run it, and must agree in every bit.

#include <texspan/texspan.hpp>

namespace ts = texspan;

struct device_code {
    static constexpr ts::array_shape volume = ts::array_shape::array3d;
    template <ts::filter_mode Filter, ts::precision_mode Precision = ts::precision_mode::exact>
    using interpolator = ts::interpolator<float, volume, ts::read_mode::element, Filter, Precision>;

    static constexpr int results = 12;

    ts::sampler3d<float> plain;
    ts::sampler2d<ts::vec<unsigned char, 4>, ts::read_mode::normalized> colors;
    ts::linear_memory_sampler<float> list;
    interpolator<ts::filter_mode::cubic> cubic;
    interpolator<ts::filter_mode::cubic, ts::precision_mode::hardware> quick_cubic;
    ts::view_sampler<ts::float16, volume, ts::filter_mode::quintic> quintic;
    ts::view_sampler<float, volume, ts::filter_mode::keys> keys;
    ts::accumulator<volume, ts::filter_mode::linear> sums;
    ts::surface2d<float, ts::boundary::zero> image;
    ts::view<const ts::vec<float, 3>> points;
    /// A layer for each result.
    ts::view<float> out;
    ts::view<float> total;

    TEXSPAN_HOST_DEVICE void operator()(ts::index3 i) const {
        const ts::vec<float, 3> p = -points[i] / 2;
        const float values[results]{plain.sample(p),
                                    plain.fetch({i.x - 9, 3 * i.y - 9, 1}),
                                    colors.sample({p.x, p.y}).z,
                                    colors.gather<1>({p.x, p.y}).x,
                                    list.fetch(static_cast<int>(i.x)),
                                    cubic.sample(p),
                                    cubic.gradient(p).y,
                                    quick_cubic.sample(p),
                                    quintic.sample(p),
                                    keys.sample(p),
                                    ts::float16{p.x},
                                    image.read(i)};
        for (int k = 0; k < results; ++k) {
            out.layer(k)[i] = values[k];
        }
        image.write(i, p.z);
        sums.add(p, values[0]);
        ts::atomic_add(total[{}], 1);
    }
};

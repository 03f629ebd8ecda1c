#include "volume/window_passes.hpp"

#include "core/copy/tiling.hpp"

#include <texspan/copy.hpp>

#include <algorithm>

namespace texspan::volume::detail {

address address_of(address_mode mode) {
    switch (mode) {
    case address_mode::inside: return address::inside;
    case address_mode::clamp: return address::clamp;
    case address_mode::wrap: return address::wrap;
    case address_mode::mirror: return address::mirror;
    default: return address::border;
    }
}

bool has_passes(const interpolation& how) {
    return is_spline(how.filter) || how.smoothing != vector3{};
}

read_places places_read(const window& input, const interpolation& how, const any_mapping& mapping, const box3& output) {
    read_places read;
    const extent3 held{input.held[0], input.held[1], input.held[2]};
    if (how.smoothing == vector3{} || output.extent.count() > held.count() / 64) {
        return read;
    }
    const address beyond = continuation(input.mode[0], filter_mode::linear);
    const bool repeats = period_of(beyond, 1) != 0;
    const auto voxel = [&](int a, int i) { return addressed(i, input.size[a], repeats ? beyond : address::clamp); };
    read_places cells;
    for (int a = 0; a < 3; ++a) {
        cells[a].resize(static_cast<std::size_t>(input.size[a]));
        read[a].resize(static_cast<std::size_t>(held[a]));
    }
    const auto* steps = std::get_if<lattice>(&mapping);
    for (std::int64_t n = 0; n < output.extent.count(); ++n) {
        const auto [width, height, depth] = output.extent;
        const index3 i = output.origin + index3{n % width, n / width % height, n / width / height};
        position p = steps != nullptr ? steps->at(i) : position{};
        if (steps != nullptr || std::get<chain>(mapping).locate(i, input, p)) {
            for (int a = 0; a < 3; ++a) {
                cells[a][voxel(a, cell_of(p.on[a]).index)] = 1;
            }
        }
    }
    const int reach = std::max(tap_count(how.filter) - 1, 1) + prefilter_radius(how.filter, false);
    for (int a = 0; a < 3; ++a) {
        for (int i = 0; i < input.size[a]; ++i) {
            for (int near = i - reach; near <= i + reach && cells[a][i] != 0; ++near) {
                read[a][input.local(a, voxel(a, near))] = 1;
            }
        }
    }
    return read;
}

std::vector<convolution<float>> passes_for(extent3 input, const interpolation& how, float fill,
                                           const read_places& read) {
    // Where the window's edge is not the volume's own, the halo hides what the passes assume beyond it.
    const address mode = address_of(how.address);
    std::vector<convolution<float>> passes;
    // On an axis of one voxel, only a border differs from that voxel.
    const auto matters = [&](int a) { return input[a] > 1 || mode == address::border; };
    for (int a = 0; a < 3; ++a) {
        if (matters(a) && gaussian_radius(how.smoothing[a]) > 0) {
            passes.push_back(gaussian_pass(a, how.smoothing[a], continuation(mode, filter_mode::linear), fill));
            passes.back().wanted = read[a].empty() ? nullptr : read[a].data();
        }
    }
    for (const int a : {1, 0, 2}) {
        if (matters(a) && is_spline(how.filter)) {
            passes.push_back(spline_pass(how.filter, a, continuation(mode, how.filter), fill));
        }
    }
    return passes;
}

view<const float> probes_of(view<const float> coefficients, filter_mode spline) {
    const int radius = prefilter_radius(spline, false);
    extent3 probes;
    index3 start;
    strides3 apart;
    for (int a = 0; a < 3; ++a) {
        probes[a] = divide_up(coefficients.extent()[a], probe_spacing(radius));
        start[a] = first_probe(coefficients.extent()[a], radius);
        apart[a] = bytes{coefficients.strides()[a].count() * probe_spacing(radius)};
    }
    return {&coefficients[start], probes, apart, coefficients.space()};
}

std::int64_t count_not_finite(const any_view& voxels, const conversion& change, const stream& in) {
    std::int64_t count = 0;
    std::vector<float> values;
    for (const box3& slab : slabs_of({{}, voxels.extent()}, 1 << 20)) {
        values.resize(static_cast<std::size_t>(slab.extent.count()));
        copy_async(converted(voxels.box(slab), change), view<float>{values, slab.extent}, in);
        count += std::ranges::count_if(values, [](float value) { return !std::isfinite(value); });
    }
    return count;
}

} // namespace texspan::volume::detail

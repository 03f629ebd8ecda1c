// Highway compiles this file once for each instruction set, and picks one when it first runs.

#include "core/copy/tiling.hpp"
#include "core/threads/parallel.hpp"
#include "sampling/cpu/separable.hpp"

#include <algorithm>

// Vectors repeat the portable code's bits only where multiply and add are fused, and that code covers the rest.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#define TEXSPAN_FUSED_VECTORS (HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sampling/cpu/resample.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "sampling/cpu/interior-inl.hpp"
#include "sampling/cpu/places-inl.hpp"
#include "sampling/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texspan::volume::detail::HWY_NAMESPACE {

/// The offsets of a run's voxels from its first. Unsigned, since the entries past a row's count may wrap.
struct run_offsets {
    std::uint64_t on[3][row_positions::most]{};

    explicit run_offsets(const lattice* map) {
        for (int a = 0; map != nullptr && a < 3; ++a) {
            for (std::size_t x = 0; x < row_positions::most; ++x) {
                on[a][x] = x * static_cast<std::uint64_t>(map->step[0].on[a]);
            }
        }
    }
};

HWY_INLINE void locate(const lattice& map, const run_offsets& offsets, index3 start, row_positions& row) {
    const position first = map.at(start);
    for (int a = 0; a < 3; ++a) {
        for (std::size_t x = 0; x < row_positions::most; ++x) {
            row.on[a][x] = static_cast<std::int64_t>(static_cast<std::uint64_t>(first.on[a]) + offsets.on[a][x]);
        }
    }
}

HWY_INLINE void locate(const chain& map, const window& input, index3 start, row_positions& row) {
    const row_places places = places_of(map, start, row.count);
    row.lost = 0;
    std::int64_t far = 0;
    for (const auto& axis : places.on) {
        for (const double place : axis) {
            far += std::abs(place) < farthest ? 0 : 1;
        }
    }
    for (int a = 0; a < 3 && far == 0; ++a) {
        for (int x = 0; x < row_positions::most; ++x) {
            row.on[a][x] = fixed_point_of(places.on[a][x]);
        }
    }
    for (int x = 0; x < row.count && far > 0; ++x) {
        position found{};
        const point place{{places.on[0][x], places.on[1][x], places.on[2][x]}};
        row.lost |= input.locate(place, found) ? 0 : std::uint64_t{1} << x;
        for (int a = 0; a < 3; ++a) {
            row.on[a][x] = found.on[a];
        }
    }
}

/// A turned row crosses cache lines in a pattern that no CPU foresees. A line serves many voxels, so a few find it.
template <class Filter>
HWY_INLINE void prefetch(const Filter& filter, const position& ahead, const row_positions& row, std::int64_t phase) {
    if constexpr (requires { filter.voxels.first; }) {
        constexpr int apart = 8;
        for (int x = static_cast<int>(phase % apart); x < row.count; x += apart) {
            // Four slices on.
            const auto on = [&](int a) {
                return filter.input.clamped(
                    a, static_cast<int>((row.on[a][x] >> fraction_bits) + (ahead.on[a] >> (fraction_bits - 2))));
            };
            __builtin_prefetch(filter.voxels.at(on(0), on(1), on(2)), 0, 2);
        }
    }
}

template <class Filter>
void resample_box(const Filter& filter, const any_mapping& mapping, index3 origin, const any_view& to) {
    using value_type = typename Filter::value_type;
    const view<value_type> out = output_of<Filter>(to);
    const bool dense = out.strides().x == bytes{sizeof(value_type)};
    const auto* steps = std::get_if<lattice>(&mapping);
    const run_offsets offsets{steps};
    row_positions row{};

    const auto filter_run = [&](index3 i, int count) HWY_ATTR {
        row.count = count;
        if (steps != nullptr) {
            locate(*steps, offsets, origin + i, row);
            prefetch(filter, steps->step[2], row, i.y);
        } else {
            locate(std::get<chain>(mapping), filter.input, origin + i, row);
        }
        // Filters write whole vectors, so only a run of those can go straight to its place.
        const bool direct = dense && count % 16 == 0;
        value_type values[row_positions::most];
        if (row.lost == 0) {
            filter_row(filter, row, direct ? &out[i] : values);
        } else {
            filter_one_by_one(filter, row, direct ? &out[i] : values);
        }
        for (int x = 0; x < count && !direct; ++x) {
            out[{i.x + x, i.y, i.z}] = values[x];
        }
    };
    const auto for_each_run = [&](const auto& work) HWY_ATTR {
        for (index3 i; i.z < out.extent().depth; ++i.z) {
            for (i.y = 0; i.y < out.extent().height; ++i.y) {
                for (i.x = 0; i.x < out.extent().width; i.x += row_positions::most) {
                    const auto count =
                        static_cast<int>(std::min<std::int64_t>(row_positions::most, out.extent().width - i.x));
                    for (int x = 0; x < count && i.y + 2 < out.extent().height; x += 16) {
                        __builtin_prefetch(&out[{i.x + x, i.y + 2, i.z}], 1);
                    }
                    work(i, count);
                }
            }
        }
    };

#if TEXSPAN_FUSED_VECTORS
    if constexpr (std::is_same_v<Filter, linear_filter>) {
        if (steps != nullptr && dense) {
            static_assert(interior_runs::longest >= row_positions::most);
            const interior_runs runs{filter, *steps};
            for_each_run([&](index3 i, int count) HWY_ATTR {
                const position first = steps->at(origin + i);
                const auto [begin, end] = runs.part_of(first, count);
                if (begin == end || !runs.blend(first.moved(steps->step[0], begin), end - begin, static_cast<int>(i.y),
                                                &out[i + index3{begin}])) {
                    filter_run(i, count);
                    return;
                }
                if (begin > 0) {
                    filter_run(i, begin);
                }
                if (end < count) {
                    filter_run(i + index3{end}, count - end);
                }
            });
            return;
        }
    }
#endif
    for_each_run(filter_run);
}

void resample_tile(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to) {
    std::visit([&](const auto& chosen) { resample_box(chosen, mapping, origin, to); }, filter);
}

} // namespace texspan::volume::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace texspan::volume::detail {

HWY_EXPORT(resample_tile);

void resample_on_cpu(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to) {
    if (resample_separably(filter, mapping, origin, to)) {
        return;
    }
    // What a tile reads stays in a core's cache, however it is turned.
    const extent3 whole = to.extent();
    const extent3 tile = whole.depth > 1    ? extent3{row_positions::most, 16, 64}
                         : whole.height > 1 ? extent3{256, 64}
                                            : extent3{4096};
    const std::vector<box3> tiles = tiles_of({{}, whole}, tile);
    parallel_for(std::ssize(tiles), [&](std::int64_t number) {
        const box3& part = tiles[static_cast<std::size_t>(number)];
        HWY_DYNAMIC_DISPATCH(resample_tile)(filter, mapping, origin + part.origin, to.box(part));
    });
}

} // namespace texspan::volume::detail

#endif

// A chain's places for a row of voxels, a vector at a time, with the bits of chain::place().

#if defined(TEXSPAN_SAMPLING_PLACES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXSPAN_SAMPLING_PLACES_INL
#undef TEXSPAN_SAMPLING_PLACES_INL
#else
#define TEXSPAN_SAMPLING_PLACES_INL
#endif

#include "sampling/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace texspan::volume::detail::HWY_NAMESPACE {

struct row_places {
    double on[3][row_positions::most];
};

HWY_INLINE row_places mapped(const matrix& map, const row_places& from) {
    row_places to;
    for (int a = 0; a < 3; ++a) {
        const double* row = map.rows[a];
        for (int x = 0; x < row_positions::most; ++x) {
            to.on[a][x] = row[0] * from.on[0][x] + row[1] * from.on[1][x] + row[2] * from.on[2][x] + row[3];
        }
    }
    return to;
}

/// Whether 32 bits count the bytes to each of its voxels.
inline bool has_short_ways(const field_step& field) {
    double reach = 0;
    for (int a = 0; a < 3; ++a) {
        reach += std::abs(static_cast<double>(field.offsets.strides()[a].count() * field.offsets.extent()[a]));
    }
    return reach < 0x1p31;
}

/// The eight voxels of a field around each place of a row.
struct field_corners {
    double shares[8][row_positions::most];
    /// In bytes, from the first voxel.
    std::int32_t ways[8][row_positions::most];
    /// 1 or 0.
    double is_inside[row_positions::most];
};

/// For the vector of places from `x` on.
HWY_INLINE void find_corners(const field_step& field, const row_places& at, int x, field_corners& found) {
    const hn::ScalableTag<double> doubles;
    const hn::Rebind<std::int32_t, decltype(doubles)> integers;
    const auto one = hn::Set(doubles, 1);
    const auto half = hn::Set(doubles, 0.5);
    // By axis and tap.
    double weights[3][2][hn::MaxLanes(doubles)];
    double ways[3][2][hn::MaxLanes(doubles)];
    auto inside = hn::Eq(one, one);
    for (int a = 0; a < 3; ++a) {
        const auto last = hn::Set(doubles, static_cast<double>(field.offsets.extent()[a] - 1));
        const auto step = hn::Set(doubles, static_cast<double>(field.offsets.strides()[a].count()));
        auto place = hn::LoadU(doubles, at.on[a] + x);
        inside = hn::And(inside, hn::And(hn::Ge(place, hn::Neg(half)), hn::Lt(place, hn::Add(last, half))));
        place = hn::IfThenElseZero(inside, place);
        const auto above = hn::Floor(hn::Add(place, one));
        const auto fraction = hn::Sub(one, hn::Sub(above, place));
        hn::StoreU(hn::Sub(one, fraction), doubles, weights[a][0]);
        hn::StoreU(fraction, doubles, weights[a][1]);
        hn::StoreU(hn::Mul(hn::ZeroIfNegative(hn::Sub(above, one)), step), doubles, ways[a][0]);
        hn::StoreU(hn::Mul(hn::Min(above, last), step), doubles, ways[a][1]);
    }
    hn::StoreU(hn::IfThenElseZero(inside, one), doubles, found.is_inside + x);
    for (int corner = 0; corner < 8; ++corner) {
        const auto along = [&](const auto& table, int a)
                               HWY_ATTR { return hn::LoadU(doubles, table[a][corner >> a & 1]); };
        hn::StoreU(hn::Mul(hn::Mul(along(weights, 0), along(weights, 1)), along(weights, 2)), doubles,
                   found.shares[corner] + x);
        hn::StoreU(hn::DemoteTo(integers, hn::Add(hn::Add(along(ways, 0), along(ways, 1)), along(ways, 2))), integers,
                   found.ways[corner] + x);
    }
}

HWY_INLINE void displace(const field_step& field, int count, row_places& places) {
    const row_places at = mapped(field.to_field, places);
    field_corners corners;
    for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(hn::ScalableTag<double>{}))) {
        find_corners(field, at, x, corners);
    }
    // A voxel's three coordinates are the vector, since gathers across voxels took twice as long on an Intel Xeon.
    using four_floats = float __attribute__((vector_size(16)));
    using four_doubles = double __attribute__((vector_size(32)));
    const auto* first = reinterpret_cast<const std::byte*>(field.offsets.data());
    for (int x = 0; x < count; ++x) {
        if (corners.is_inside[x] == 0) {
            continue;
        }
        four_doubles place{places.on[0][x], places.on[1][x], places.on[2][x], 0};
#pragma GCC unroll 8
        for (int corner = 0; corner < 8; ++corner) {
            const auto* offset = reinterpret_cast<const float*>(first + corners.ways[corner][x]);
            const four_floats three{offset[0], offset[1], offset[2], offset[2]};
            place += corners.shares[corner][x] * four_doubles{three[0], three[1], three[2], three[3]};
        }
        for (int a = 0; a < 3; ++a) {
            places.on[a][x] = place[a];
        }
    }
}

/// For `count` voxels from `start` on.
HWY_INLINE row_places places_of(const chain& map, index3 start, int count) {
    row_places places;
    for (int x = 0; x < row_positions::most; ++x) {
        places.on[0][x] = static_cast<double>(start.x) + x;
        places.on[1][x] = static_cast<double>(start.y);
        places.on[2][x] = static_cast<double>(start.z);
    }
    if (map.points.values || !std::all_of(map.fields, map.fields + map.field_count, has_short_ways)) {
        for (int x = 0; x < count; ++x) {
            const point place = map.place(0, start + index3{x});
            for (int a = 0; a < 3; ++a) {
                places.on[a][x] = place.on[a];
            }
        }
        return places;
    }
    places = mapped(map.first, places);
    for (int k = 0; k < map.field_count; ++k) {
        displace(map.fields[k], count, places);
        places = mapped(map.fields[k].after, places);
    }
    return places;
}

} // namespace texspan::volume::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// nvcc compiles this file where there is one.

#include "python/coordinates.hpp"

#include "sampling/memory.hpp"
#include "sampling/points/numbers.hpp"

#include <texspan/detail/taps.hpp>
#include <texspan/for_each.hpp>

#include <cmath>

namespace texspan::python {
namespace {

TEXSPAN_INLINE double coordinate_at(const coordinate_formula& formula, index3 i) {
    const auto term = [&](int a, std::int64_t k) {
        return (static_cast<double>(k) + formula.before[a]) * formula.factor[a];
    };
    return formula.first + term(2, i.z) + term(1, i.y) + term(0, i.x) + formula.last;
}

struct coordinate_writer {
    coordinate_formula formula;
    index3 origin;
    double padding;
    bool for_float32;
    view<double> to;

    TEXSPAN_INLINE void operator()(index3 i) const {
        const double place = coordinate_at(formula, origin + i) + padding + static_cast<double>(formula.shift);
        to[i] = for_float32 ? floor(place * 0x1p24 + 0.5) * 0x1p-24 : place;
    }
};

/// For a place outside, SciPy brings it into the array and adds a half, each with a rounding. This moves it to a
/// quarter from that voxel, which keeps it on its side of an edge or a seam.
TEXSPAN_INLINE double settled(double place, double length, address mode) {
    double voxel = floor(place + 0.5);
    if (mode == address::wrap || mode == address::center_wrap) {
        const double period = mode == address::wrap ? length : length - 1;
        const double moved = place < 0 && period > 0 ? ceil(-place / period) * period : 0;
        voxel = floor(place + moved + 0.5) - moved;
    } else if (mode == address::center_mirror && place < 0 && place > -0.5) {
        voxel = -floor(0.5 - place);
    } else if (mode == address::center_mirror || mode == address::reflect) {
        // A mirror image is exact, and the taps settle its ties. SciPy takes none just past the last center.
        voxel = mode == address::center_mirror && fmod(place, 2 * length - 2) == length - 0.5 ? voxel : place;
    }
    return voxel + (place > voxel ? 0.25 : place < voxel ? -0.25 : 0);
}

/// The index in a window of `size` voxels, or -1 for the fill value.
TEXSPAN_OUT_OF_LINE std::int64_t index_outside(double place, std::int64_t length, std::int64_t shift, int size,
                                               address mode) {
    constexpr double farthest = 0x1p30;
    if (!(fabs(place) < INFINITY)) { // NOLINT(readability-simplify-boolean-expr): NaN fails the comparison
        return -1;
    }
    double local = settled(place, static_cast<double>(length), mode) + static_cast<double>(shift);
    if (const int period = detail::period_of(mode, size); !(fabs(local) < farthest)) {
        local =
            period > 0 && fabs(local) < INFINITY ? fmod(local, static_cast<double>(period)) : copysign(farthest, local);
    }
    const auto taps = detail::taps_of<filter_mode::nearest, double>(
        {static_cast<int>(floor(local)), local - floor(local)}, size, mode);
    return taps.outside ? -1 : taps.index[0];
}

/// A batch_view, for a kernel.
template <class Word>
struct planes {
    view<Word> first;
    std::int64_t item_stride;
    std::int64_t channel_stride;

    explicit planes(const volume::batch_view& batch)
        : first(static_cast<Word*>(batch.plane(0, 0).data()), batch.extent(), batch.plane(0, 0).strides()),
          item_stride(batch.item_stride().count()), channel_stride(batch.channel_stride().count()) {}

    TEXSPAN_INLINE Word& at(std::int64_t item, std::int64_t channel, index3 i) const {
        return *reinterpret_cast<Word*>(reinterpret_cast<char*>(&first[i]) + item * item_stride +
                                        channel * channel_stride);
    }
};

template <class Word>
struct picker {
    planes<Word> from;
    planes<Word> to;
    std::int64_t channels;
    int axes;
    box_coordinates places;
    address mode;
    Word fill;

    TEXSPAN_INLINE std::int64_t index_on(int a, std::int64_t size, index3 i) const {
        if (a >= axes) {
            return 0;
        }
        const coordinate_formula& formula = places.formulas[a];
        const extent3 box = to.first.extent();
        const double place = places.listed != nullptr
                                 ? places.listed[((a * box.depth + i.z) * box.height + i.y) * box.width + i.x]
                                 : coordinate_at(formula, places.origin + i);
        if (place >= 0 && place <= static_cast<double>(formula.length - 1)) {
            // NOLINTNEXTLINE(bugprone-incorrect-roundings): SciPy's rounding
            const std::int64_t index = static_cast<std::int64_t>(place + 0.5) + formula.shift;
            if (index >= 0 && index < size) {
                return index;
            }
        }
        return mode == address::center_inside
                   ? -1
                   : index_outside(place, formula.length, formula.shift, static_cast<int>(size), mode);
    }

    /// Items are stacked along z.
    TEXSPAN_INLINE void operator()(index3 i) const {
        const std::int64_t depth = to.first.extent().depth;
        const std::int64_t item = i.z < depth ? 0 : i.z / depth;
        i.z -= item * depth;
        const extent3 size = from.first.extent();
        const index3 voxel{index_on(0, size.width, i), index_on(1, size.height, i), index_on(2, size.depth, i)};
        for (std::int64_t channel = 0; channel < channels; ++channel) {
            to.at(item, channel, i) = (voxel.x | voxel.y | voxel.z) < 0 ? fill : from.at(item, channel, voxel);
        }
    }
};

struct matrix_converter {
    volume::detail::numbers from;
    volume::detail::numbers to;
    int axes;
    extent3 input;
    extent3 output;
    /// 1 if -1 and 1 are the outer centers, and else 0.
    double lost;
    matrix_role role;

    /// x counts rows, and y matrices.
    TEXSPAN_INLINE void operator()(index3 i) const {
        const auto length = static_cast<double>(input[static_cast<int>(i.x)]);
        const double scale = (length - lost) / 2;
        const auto last = from.read<double>(from.at(0, 0, {axes, i.x, i.y}));
        double shift = last;
        for (int b = 0; b < axes; ++b) {
            const auto count = static_cast<double>(output[b]);
            const double step = count > 1 ? 2 / (count - lost) : 0;
            const double start = -step * (count - 1) / 2;
            const auto factor = from.read<double>(from.at(0, 0, {b, i.x, i.y}));
            shift += role == matrix_role::gradient ? 0 : factor * start;
            to.write(to.at(0, 0, {b, i.x, i.y}),
                     scale * (factor * step + (role == matrix_role::gradient ? last * start : 0)));
        }
        to.write(to.at(0, 0, {axes, i.x, i.y}), scale * shift + (role == matrix_role::map ? (length - 1) / 2 : 0));
    }
};

} // namespace

void convert_matrices(const any_view& from, const any_view& to, extent3 input, extent3 output, bool align_corners,
                      matrix_role role, const stream& in) {
    using volume::detail::numbers;
    volume::detail::check_readable("affine_sample", "array of matrices", from, in);
    volume::detail::check_writable("affine_sample", "array of matrices", to, in);
    const auto [columns, rows, count] = from.extent();
    for_each_async(in, {rows, count},
                   matrix_converter{numbers{from}, numbers{to}, static_cast<int>(rows), input, output,
                                    align_corners ? 1.0 : 0.0, role});
}

void list_coordinates(const coordinate_formula& formula, index3 origin, double padding, bool for_float32,
                      view<double> to, const stream& in) {
    for_each_async(in, to.extent(), coordinate_writer{formula, origin, padding, for_float32, to});
}

void pick_nearest(const volume::batch_view& from, int axes, const box_coordinates& at, address mode, std::uint64_t fill,
                  const volume::batch_view& to, const stream& in) {
    const auto run = [&]<class Word>(Word word) {
        const extent3 size = to.extent();
        for_each_async(in, {size.width, size.height, size.depth * to.items()},
                       picker<Word>{planes<Word>{from}, planes<Word>{to}, to.channels(), axes, at, mode, word});
    };
    switch (detail::size_of(to.type())) {
    case 1: return run(static_cast<std::uint8_t>(fill));
    case 2: return run(static_cast<std::uint16_t>(fill));
    case 4: return run(static_cast<std::uint32_t>(fill));
    default: return run(fill);
    }
}

} // namespace texspan::python

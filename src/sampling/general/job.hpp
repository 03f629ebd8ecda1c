#pragma once

// What the general kernels are given. Filters, types and kinds of places are all chosen at run time there, so that a
// few kernels serve every case.

#include "sampling/general/runs.hpp"
#include "sampling/points/chain.hpp"

#include <texspan/stream.hpp>

namespace texspan::volume::detail {

/// A matrix for each item, as rows of `columns` numbers whose last is the shift.
struct matrix_list {
    numbers values{};
    int columns = 4;
    int axes = 3;

    TEXSPAN_INLINE std::byte* entry(std::int64_t item, int row, int column) const {
        return values.at(0, 0, {column == 3 ? columns - 1 : column, row, 0}) + item * values.item_stride;
    }

    TEXSPAN_INLINE bool has(int row, int column) const { return row < axes && (column == 3 || column < columns - 1); }

    TEXSPAN_INLINE matrix of(std::int64_t item) const {
        // With no look at the type between them, a GPU has all loads in flight together.
        if (values.type == scalar::float64) {
            return read_with(item, [](const std::byte* number) { return numbers::load<double>(number); });
        }
        return read_with(item, [&](const std::byte* number) { return values.read<double>(number); });
    }

    template <class Read>
    TEXSPAN_INLINE matrix read_with(std::int64_t item, const Read& read) const {
        matrix result{};
        TEXSPAN_UNROLL
        for (int row = 0; row < 3; ++row) {
            TEXSPAN_UNROLL
            for (int column = 0; column < 4; ++column) {
                result.rows[row][column] = has(row, column) ? read(entry(item, row, column)) : 0;
            }
        }
        return result;
    }
};

/// Where each output voxel of each item lies in the input, and how it moves there.
struct general_places {
    chain map{};
    /// If there are any, they stand for the map.
    matrix_list matrices{};
    /// Whether `steps` stands for the map.
    bool on_lattice = false;
    lattice steps{};
    /// Whether places are positions, as in the tuned kernels, and not doubles.
    bool in_fixed_point = false;

    /// The direction is the first of these three that there is.
    bool has_direction = false;
    coordinate_list moving_points{};
    matrix_list moving_matrices{};
    matrix moving_matrix{};

    TEXSPAN_INLINE point direction(std::int64_t item, index3 i) const {
        if (!moving_points.values) {
            return (moving_matrices.values ? moving_matrices.of(item) : moving_matrix)(point_at(i));
        }
        matrix turn = map.first;
        for (auto& row : turn.rows) {
            row[3] = 0;
        }
        return turn(moving_points.at(item, i));
    }
};

struct general_job {
    filter_mode filter = filter_mode::linear;
    int axes = 3;
    bool in_float64 = false;
    window input{};
    double fill = 0;
    general_places places{};
    /// The input's side, and the output's.
    numbers voxels{};
    numbers samples{};
    /// `samples` is this box of the output.
    box3 box{};
    std::int64_t channels = 1;
    std::int64_t first_item = 0;
    std::int64_t items = 1;
};

/// The integer sums of a scatter, dense, with a plane for each channel of each item.
struct scatter_sums {
    /// For each plane, the bits of the largest finite magnitude that it will get, as a double.
    std::int64_t* largest = nullptr;
    std::int64_t* sums = nullptr;
    /// If not null, what rounding took from each term of `sums`, magnified.
    std::int64_t* remainders = nullptr;
    infinity_marks marks{};
    /// The largest magnitude becomes an integer of this many bits, so that no sum can overflow.
    int bits = 0;

    /// One point may add hundreds of terms to a voxel.
    TEXSPAN_INLINE int remainder_bits() const { return bits - 8; }

    /// The power of two that takes a plane's values to integers.
    TEXSPAN_INLINE int exponent(std::int64_t plane) const {
        const auto biased = static_cast<int>(largest[plane] >> 52);
        return biased == 0 ? (largest[plane] == 0 ? 0 : bits + 1022) : bits + 1022 - biased;
    }
};

/// The sums of a matrix's gradient. Voxels are dealt to threads, and their sums added, in an order that depends only on
/// the output's extent.
struct matrix_sums {
    static constexpr std::int64_t entries = 12;

    explicit matrix_sums(extent3 output)
        : runs(output.empty() ? extent3{1} : output,
               static_cast<int>(std::clamp<std::int64_t>(output.count() >> 18, 16, 64))),
          threads(runs.threads.count()) {}

    run_layout runs;
    std::int64_t threads;
    /// For each matrix, for each entry, for each thread.
    double* partial = nullptr;
};

/// Whether its stencil can be the linear filter's own.
bool has_linear_kernels(const general_job& job);

void gather_in_general(const general_job& job, const stream& in);

void find_largest(const general_job& job, const scatter_sums& sums, const stream& in);
void scatter_in_general(const general_job& job, const scatter_sums& sums, const stream& in);
/// Writes `job.voxels`.
void finish_scatter(const general_job& job, const scatter_sums& sums, const stream& in);

/// With `shared`, all items have the same places, and their gradients are added.
void point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in);
void matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const matrix_list& to,
                     const stream& in);

} // namespace texspan::volume::detail

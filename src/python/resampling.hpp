#pragma once

// An affine map between arrays of any rank, as passes over at most three axes each. Any box of the output can be made
// from a window of the input, with the bits that it has in the whole.

#include "python/interpolation.hpp"
#include "python/window.hpp"

namespace texspan::python {

/// Input coordinate i is first[i] + the sum of (output index j + before[j]) * factors[i][j] + last.
struct linear_map {
    std::vector<std::vector<double>> factors;
    std::vector<double> first;
    std::vector<double> before;
    double last = 0;
    /// Unchanged axes that count separate images, which no filter may blend.
    std::vector<int> images{};
};

class resampling {
public:
    /// Throws if the map mixes more than three axes.
    resampling(linear_map map, indices input_shape, indices output_shape, const spline& how, scalar working);

    std::vector<axis_window> window_of(const tile& box) const;
    /// No box of this shape has a larger window.
    indices largest_window(const indices& shape) const;

    /// `output` is the box at `origin`, and `input` is its window, which has these `shifts`.
    void run(const strided& input, const indices& shifts, const strided& output, const indices& origin,
             const workplace& work) const;

private:
    /// Axes that depend on no others, each list in rising order.
    struct axis_group {
        std::vector<int> inputs;
        std::vector<int> outputs;
    };

    std::vector<axis_group> mixing_groups() const;
    bool is_unchanged(const axis_group& group) const;
    /// The least and the greatest coordinate of a box on one axis of the input.
    std::pair<double, double> coordinate_range(int axis, const tile& box) const;
    std::int64_t halo() const;

    place_source places_of(const axis_group& pass, const indices& shifts, const indices& origin,
                           const stream& in) const;
    /// For each input axis of the pass, a power of two whose multiples add exactly anywhere in the output.
    std::optional<std::array<double, 3>> exact_units(const axis_group& pass) const;

    linear_map map_;
    indices input_shape_;
    indices output_shape_;
    spline how_;
    scalar working_;
    std::vector<axis_group> passes_;
    /// For each input axis, the output axis that it becomes unchanged, or -1.
    std::vector<int> kept_as_;
};

} // namespace texspan::python

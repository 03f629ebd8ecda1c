#pragma once

// Lists of points, grouped by the windows that they read.

#include "volume/bricks/windows.hpp"
#include "volume/window_sampler.hpp"

namespace texspan::volume::detail {

class point_bins {
public:
    /// It keeps a reference to the points, and takes 16 bytes for each.
    point_bins(const footprint& reads, std::span<const vector3> points, const brick_limits& limits);

    /// The output of each is a run, along x, of the points in the order of their bins.
    const std::vector<planned_brick>& bricks() const { return bricks_; }

    /// Memory that one worker uses for one run after another.
    struct buffers {
        explicit buffers(device on) : reached(on) {}

        scratch points{device::cpu(), memory_kind::host};
        scratch values{device::cpu(), memory_kind::host};
        scratch reached;
    };

    /// Samples a part of a brick's run, and puts each value at its point's number in `to`, a row in host memory.
    void sample(window_sampler& loaded, const box3& run, const any_view& to, const conversion& change, buffers& memory,
                const stream& in) const;

private:
    struct entry {
        /// The voxel of the input that is nearest to the point, with 21 bits an axis.
        std::uint64_t voxel;
        std::int64_t number;

        std::int64_t on(int a) const { return static_cast<std::int64_t>(voxel >> 21 * a) & (longest_axis - 1); }
    };

    struct bin {
        std::span<entry> entries;
        index3 low;
        index3 high;
        box3 window;
    };

    bin bin_of(std::span<entry> entries) const;
    int axis_to_cut(const bin& whole) const;
    void add(const bin& whole);

    footprint reads_;
    brick_limits limits_;
    std::span<const vector3> points_;
    std::vector<entry> entries_;
    std::vector<planned_brick> bricks_;
};

} // namespace texspan::volume::detail

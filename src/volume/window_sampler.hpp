#pragma once

// One channel of one window on one device: all that an unbricked volume and a brick have in common.

#include "core/copy/tiling.hpp"
#include "volume/bricks/footprint.hpp"
#include "volume/mapping.hpp"
#include "volume/scratch.hpp"
#include "volume/values.hpp"

#include <texspan/texture.hpp>

#include <optional>
#include <span>

namespace texspan::volume::detail {

/// Voxels in any memory, and where they lie in a window.
struct window_piece {
    any_view voxels;
    index3 in_window;
};

/// Throws if `how` cannot be applied to a volume of this size.
footprint footprint_of(extent3 input, const interpolation& how);

/// The device memory of one window_sampler.
memory_rate sampler_memory(const interpolation& how, scalar working);

bool uses_texture(const interpolation& how);

/// Whether the device's kernels can use the memory as it is.
bool reaches(device on, const any_view& memory);

/// Whether the stretches of memory that two views span share a byte.
bool overlap(const any_view& a, const any_view& b);

/// A mapping whose displacement fields the device reaches.
class placed_mapping {
public:
    placed_mapping(const any_mapping& mapping, const stream& in);

    const any_mapping& get() const { return mapping_; }

private:
    any_mapping mapping_;
    std::vector<buffer<vec<float, 3>>> fields_;
};

class window_sampler {
public:
    /// `most_staged` bounds the voxels of output that are held on the device on their way elsewhere.
    window_sampler(device on, extent3 input, const interpolation& how, const value_path& values,
                   std::int64_t most_staged);

    /// Allocates now for windows of this many voxels, since freeing device memory later would stall other streams.
    void reserve(std::int64_t window_voxels);

    /// The pieces need cover only what will be read. One that is the whole window may be read in place from now on.
    void load(const box3& window, std::span<const window_piece> pieces, const stream& in);

    /// Queues the box at `origin` of the output. `change` leads from the working type to that of `to`.
    void resample(const any_mapping& mapping, index3 origin, const any_view& to, const conversion& change,
                  const stream& in);

private:
    bool reads_in_place(const window_piece& piece, extent3 window) const;
    view<const float> filtered(view<const float> values, const stream& in);
    void make_texture(extent3 window);
    void check_finite(view<const float> coefficients, std::span<const window_piece> pieces, const stream& in);
    any_filter filter_over(const box3& window, const any_view& voxels) const;
    void run(const any_mapping& mapping, index3 origin, const any_view& to, const stream& in) const;

    device device_;
    extent3 input_;
    interpolation how_;
    value_path values_;
    std::int64_t most_staged_;
    scratch first_;
    scratch second_;
    scratch staged_;
    std::optional<array3d<float>> array_;
    std::optional<texture3d<float>> texture_;
    /// The linear memory that the filter reads, which may be the caller's.
    any_view voxels_;
    std::optional<any_filter> filter_;
};

} // namespace texspan::volume::detail

#pragma once

// One channel of one window on one device: all that an unbricked volume and a brick have in common.

#include "core/copy/tiling.hpp"
#include "sampling/memory.hpp"
#include "sampling/planes.hpp"
#include "volume/bricks/footprint.hpp"
#include "volume/placed_mapping.hpp"
#include "volume/scratch.hpp"
#include "volume/values.hpp"
#include "volume/window_passes.hpp"

#include <texspan/texture.hpp>

#include <optional>
#include <span>

namespace texspan::volume::detail {

/// Voxels in any memory, and where they lie in a window.
struct window_piece {
    any_view voxels;
    index3 in_window;
};

class window_sampler {
public:
    /// `most_staged` bounds the voxels of output that are held on the device on their way elsewhere.
    window_sampler(device on, extent3 input, const interpolation& how, const value_path& values,
                   std::int64_t most_staged);

    /// Allocates now for windows of this many voxels, since freeing device memory later would stall other streams.
    void reserve(std::int64_t window_voxels);

    /// Says that the next window that is loaded will serve only this box of the output.
    void expect(const box3& window, const any_mapping& mapping, const box3& output);

    /// The pieces need cover only what will be read. One that is the whole window may be read in place from now on.
    void load_async(const box3& window, std::span<const window_piece> pieces, const stream& in);
    /// The same. For a spline it then waits, and throws if a value is not finite.
    void load(const box3& window, std::span<const window_piece> pieces, const stream& in);

    /// Queues the box at `origin` of the output. `change` leads from the working type to that of `to`.
    void resample(const any_mapping& mapping, index3 origin, const any_view& to, const conversion& change,
                  const stream& in);

private:
    bool reads_in_place(const window_piece& piece, extent3 window) const;
    void make_texture(extent3 window);

    device device_;
    extent3 input_;
    interpolation how_;
    value_path values_;
    std::int64_t most_staged_;
    scratch first_;
    scratch second_;
    scratch staged_;
    read_places expected_;
    std::optional<array3d<float>> array_;
    std::optional<texture3d<float>> texture_;
    /// Its voxels may be the caller's.
    std::optional<plane> loaded_;
};

} // namespace texspan::volume::detail

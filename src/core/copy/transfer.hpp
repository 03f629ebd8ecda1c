#pragma once

// A copy after validation, and the pure functions on its layout.

#include "core/copy/tiling.hpp"

#include <texspan/conversion.hpp>
#include <texspan/view.hpp>

#include <array>
#include <optional>

namespace texspan::detail {

class array_storage;
class gpu_backend;

struct side {
    enum class layout {
        linear,   ///< texels at `first`, by `strides`
        rows,     ///< row pointers at `first`, by `strides.y` and `.z`; texels from `origin.x` in each
        array,    ///< a GPU's `array`, from `origin`
        constant, ///< the one texel at `first`; `strides` are zero
    };

    layout kind = layout::linear;
    format texel{};
    std::byte* first = nullptr;
    strides3 strides{};
    array_storage* array = nullptr;
    index3 origin{};
    /// Never `detect`.
    memory_space space = memory_space::host;
    /// Null for pageable memory and constants.
    gpu_backend* owner = nullptr;
    /// Whether a kernel can read and write it.
    bool open_to_kernels = false;

    /// Whether the bytes around each row, out to multiples of 16, are spare.
    bool padded = false;

    bool on_gpu() const { return space == memory_space::device || space == memory_space::managed; }
    /// The side that starts `offset` texels further on.
    side from(index3 offset) const;
    /// The first texel of a row in host memory.
    std::byte* row(std::int64_t y, std::int64_t z) const;
};

struct transfer {
    side from{};
    side to{};
    extent3 extent{};
    /// Absent when the bytes only move.
    std::optional<conversion> change{};

    transfer part(const box3& box) const { return {from.from(box.origin), to.from(box.origin), box.extent, change}; }
};

/// The order in which a side's texels lie in memory. Axes of length 1 come last.
axis_order memory_order(const side& texels, extent3 extent);

/// The same copy with as few and as long axes as the layouts allow, and with dense strides on axes of length 1.
transfer simplified(transfer job);

/// Whether cudaMemcpy3D can describe a side of a simplified transfer.
bool is_plain(const side& texels, extent3 extent);

/// The lowest byte of strided texels, and the one after the highest, as offsets from the first texel.
std::array<std::int64_t, 2> byte_range(strides3 strides, extent3 extent, std::int64_t texel_size);

} // namespace texspan::detail

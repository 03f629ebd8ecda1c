#pragma once

// The bounded memory that staged copies borrow.

#include "core/backend.hpp"

#include <span>

namespace texspan::detail {

struct staging_block {
    static constexpr int most_slots = 8;

    gpu_backend* gpu = nullptr;
    std::uint64_t context = 0;
    memory_kind kind = memory_kind::pinned;
    std::int64_t size = 0;
    std::shared_ptr<void> memory{};
    std::array<std::shared_ptr<CUstream_st>, 4> streams{};
    std::array<std::shared_ptr<CUevent_st>, most_slots> events{};

    /// Texels laid out at `offset`, as a side that `reached_from` can read and write.
    side at(std::int64_t offset, format texel, strides3 strides, gpu_backend* reached_from) const;
};

/// Holds a block for one copy. It waits while other copies hold all that the limit allows.
class staging_lease {
public:
    /// The block has at least `least` bytes, and `wanted` if the limit allows.
    staging_lease(gpu_backend& gpu, memory_kind kind, std::int64_t wanted, std::int64_t least);
    /// Waits for the streams, so that nothing is in flight when a copy ends by an exception.
    ~staging_lease();

    staging_lease(const staging_lease&) = delete;
    staging_lease& operator=(const staging_lease&) = delete;

    const staging_block& operator*() const { return block_; }
    const staging_block* operator->() const { return &block_; }

    /// The first `count` of the block's streams.
    std::span<const std::shared_ptr<CUstream_st>> use_streams(std::int64_t count);

    /// Waits for the streams in use, and throws what went wrong in them.
    void finish();

private:
    staging_block block_;
    std::size_t busy_streams_ = 0;
};

} // namespace texspan::detail

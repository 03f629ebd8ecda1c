#include "core/copy/pipeline.hpp"

#include "core/copy/host_copy.hpp"
#include "core/copy/staging.hpp"
#include "core/threads/parallel.hpp"

#include <algorithm>

namespace texspan::detail {
namespace {

constexpr std::int64_t kib = 1024;
constexpr std::int64_t slot_alignment = 512;
constexpr std::int64_t largest_block = 32 * kib * kib;
/// More would only wait for the link.
constexpr int most_threads = 16;

/// Rises as chunks pass through one slot of the ring.
class alignas(64) turn {
public:
    void advance_to(std::int32_t value) {
        std::int32_t seen = value_;
        while (seen < value && !value_.compare_exchange_weak(seen, value)) {
        }
        value_.notify_all();
    }

    /// False if the copy has failed.
    bool wait_for(std::int32_t value) const {
        poll([&] { return value_ >= value; });
        for (std::int32_t seen = value_; seen < value; seen = value_) {
            value_.wait(seen);
        }
        return value_ != abandoned;
    }

    static constexpr std::int32_t abandoned = std::numeric_limits<std::int32_t>::max();

private:
    std::atomic<std::int32_t> value_{0};
};

/// Chunks go round a ring of pinned slots, and each chunk's host work is cut into pieces that the threads take in
/// order. No thread is in charge: whoever takes a chunk's first piece waits for the GPU to be done with its slot, and
/// whoever ends its last piece queues the GPU's next work on that slot.
class pipeline {
public:
    pipeline(std::span<const transfer> jobs, const plan& chosen)
        : plan_(chosen), uploads_(chosen.way == route::upload), size_(texels_of(jobs) * chosen.staged.size_bytes()),
          lease_(*chosen.gpu, memory_kind::pinned, std::min(2 * size_, largest_block),
                 2 * chosen.staged.size_bytes() + slot_alignment),
          piece_texels_(std::clamp(size_ / std::max<std::int64_t>(128, 16 * std::ssize(jobs)), 64 * kib, 512 * kib) /
                        chosen.staged.size_bytes()),
          bypass_cache_(!uploads_ && outgrows_cache(size_)) {
        for (const transfer& job : jobs) {
            add_chunks(job);
        }
        slot_count_ = std::min({lease_->size / slot_size_, chunk_count(), std::int64_t{staging_block::most_slots}});
        streams_ = lease_.use_streams(std::min(chunk_count(), stream_count()));
    }

    void run() {
        const std::int64_t preludes = uploads_ ? 0 : 1;
        parallel_for(
            preludes + piece_count_,
            [&](std::int64_t task) {
                try {
                    if (task < preludes) {
                        fill_ring();
                    } else {
                        run_piece(task - preludes);
                    }
                } catch (...) {
                    for (slot& s : slots_) {
                        s.progress.advance_to(turn::abandoned);
                    }
                    throw;
                }
            },
            static_cast<int>(std::min<std::int64_t>(piece_count_, most_threads)));
        lease_.finish();
    }

private:
    struct slot {
        /// For the chunk of round r: 2 r + 1 once the GPU's work before it is queued, 2 r + 2 once that is done.
        turn progress;
        std::atomic<std::int64_t> pieces_done{0};
    };

    struct chunk_of_job {
        transfer part;
        /// In its slot.
        strides3 strides;
        tiling pieces;
        /// Among the pieces of all chunks.
        std::int64_t first_piece;
    };

    static std::int64_t texels_of(std::span<const transfer> jobs) {
        std::int64_t texels = 0;
        for (const transfer& job : jobs) {
            texels += job.extent.count();
        }
        return texels;
    }

    std::int64_t chunk_count() const { return std::ssize(chunks_); }

    /// A download's padded row starts as far past a multiple of the alignment as it does in the array.
    std::int64_t lead(const transfer& part) const {
        return part.from.origin.x * plan_.staged.size_bytes() % plan_.row_alignment;
    }

    std::int64_t padded_size(const transfer& job, std::int64_t row_size) const {
        return round_up(lead(job) + row_size, plan_.row_alignment);
    }

    /// Several streams keep the link busy between chunks. But the copy engines would deliver a download's chunks all
    /// together, and leave the threads and the link taking turns.
    std::int64_t stream_count() const {
        const bool waits_for_no_slot = uploads_ && chunk_count() <= slot_count_;
        if (plan_.by_kernel && !waits_for_no_slot) {
            return 2;
        }
        return uploads_ ? 4 : 1;
    }

    /// Small copies want small chunks, since the first and the last overlap with nothing.
    std::int64_t chunk_texels(const transfer& job) const {
        const std::int64_t wanted = std::clamp(size_ / 8, 512 * kib, 8192 * kib);
        const std::int64_t row_size = job.extent[plan_.order[0]] * plan_.staged.size_bytes();
        const std::int64_t room = std::min(wanted, lease_->size / (!uploads_ && plan_.by_kernel ? 8 : 4));
        return room * row_size / padded_size(job, row_size) / plan_.staged.size_bytes();
    }

    void add_chunks(const transfer& job) {
        const tiling boxes{job.extent, plan_.order, chunk_texels(job)};
        const auto [a, b, c] = plan_.order;
        strides3 strides;
        strides[a] = bytes{plan_.staged.size_bytes()};
        strides[b] = bytes{padded_size(job, plan_.staged.size_bytes() * boxes.tile()[a])};
        strides[c] = bytes{strides[b].count() * boxes.tile()[b]};
        slot_size_ = std::max(slot_size_,
                              round_up(strides[c].count() * boxes.tile()[c] + plan_.row_alignment - 1, slot_alignment));
        for (std::int64_t number = 0; number < boxes.count(); ++number) {
            const transfer part = job.part(boxes[number]);
            chunks_.push_back({part, strides, {part.extent, plan_.order, piece_texels_}, piece_count_});
            piece_count_ += chunks_.back().pieces.count();
        }
    }

    /// The half of a chunk's journey that the GPU makes, or the half that the host makes.
    transfer leg(std::int64_t chunk, bool on_gpu) const {
        transfer part = chunks_[chunk].part;
        side staged =
            lease_->at(chunk % slot_count_ * slot_size_ + lead(part), plan_.staged, chunks_[chunk].strides, plan_.gpu);
        staged.padded = plan_.row_alignment > 1;
        (on_gpu == uploads_ ? part.from : part.to) = staged;
        if (on_gpu != plan_.converts_on_gpu) {
            part.change.reset();
        }
        return part;
    }

    native_event event_of(std::int64_t chunk) const { return lease_->events[chunk % slot_count_].get(); }

    native_stream stream_of(std::int64_t chunk) const { return streams_[chunk % std::ssize(streams_)].get(); }

    void queue(std::int64_t chunk) const {
        const transfer part = simplified(leg(chunk, true));
        if (plan_.by_kernel) {
            plan_.gpu->copy_by_kernel(part, stream_of(chunk));
        } else {
            plan_.gpu->copy_by_runtime(part, stream_of(chunk));
        }
        if (!uploads_ || chunk + slot_count_ < chunk_count()) {
            plan_.gpu->record(event_of(chunk), stream_of(chunk));
        }
    }

    void fill_ring() {
        for (std::int64_t chunk = 0; chunk < slot_count_; ++chunk) {
            queue(chunk);
            slots_[chunk].progress.advance_to(1);
        }
    }

    void run_piece(std::int64_t number) {
        const std::int64_t chunk =
            std::ranges::upper_bound(chunks_, number, {}, &chunk_of_job::first_piece) - chunks_.begin() - 1;
        const tiling& pieces = chunks_[chunk].pieces;
        const std::int64_t piece = number - chunks_[chunk].first_piece;
        slot& here = slots_[chunk % slot_count_];
        const auto round = static_cast<std::int32_t>(chunk / slot_count_);
        if (!uploads_ || round > 0) {
            if (piece == 0) {
                if (!here.progress.wait_for(2 * round + 1)) {
                    return;
                }
                plan_.gpu->synchronize(event_of(chunk), stream_of(chunk));
                here.progress.advance_to(2 * round + 2);
            }
            if (!here.progress.wait_for(2 * round + 2)) {
                return;
            }
        }

        copy_on_this_thread(leg(chunk, false).part(pieces[piece]), bypass_cache_);

        if (++here.pieces_done == pieces.count()) {
            here.pieces_done = 0;
            if (const std::int64_t next = uploads_ ? chunk : chunk + slot_count_; next < chunk_count()) {
                queue(next);
            }
            here.progress.advance_to(2 * round + 3);
        }
    }

    const plan& plan_;
    bool uploads_;
    std::int64_t size_;
    staging_lease lease_;
    std::int64_t piece_texels_;
    bool bypass_cache_;
    std::vector<chunk_of_job> chunks_;
    std::int64_t piece_count_ = 0;
    std::int64_t slot_size_ = 0;
    std::int64_t slot_count_ = 0;
    std::span<const std::shared_ptr<CUstream_st>> streams_;
    std::array<slot, staging_block::most_slots> slots_;
};

} // namespace

void run_pipeline(std::span<const transfer> jobs, const plan& chosen) {
    pipeline{jobs, chosen}.run();
}

void run_relay(const transfer& job, const plan& chosen) {
    const std::int64_t texel_pair = job.from.texel.size_bytes() + (job.change ? job.to.texel.size_bytes() : 0);
    const bool bounces = chosen.way == route::bounce;
    gpu_backend& reader = bounces ? *chosen.gpu : *job.from.owner;
    gpu_backend& writer = bounces ? *chosen.gpu : *job.to.owner;
    staging_lease lease{reader, bounces ? memory_kind::device : memory_kind::pinned,
                        std::min(job.extent.count() * texel_pair + slot_alignment, largest_block),
                        texel_pair + slot_alignment};
    const native_stream reading = lease.use_streams(1)[0].get();
    const native_stream writing = bounces ? reading : writer.default_stream();
    const auto move = [](gpu_backend& gpu, const transfer& leg, native_stream in) {
        const transfer part = simplified(leg);
        if (part.from.open_to_kernels && part.to.open_to_kernels) {
            gpu.copy_by_kernel(part, in);
        } else {
            gpu.copy_by_runtime(part, in);
        }
    };

    const tiling chunks{job.extent, x_fastest, (lease->size - slot_alignment) / texel_pair};
    for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
        const auto [from, to, extent, change] = job.part(chunks[chunk]);
        side staged = lease->at(0, from.texel, dense_strides(extent, from.texel.size_bytes()), &reader);
        move(reader, {from, staged, extent}, reading);
        if (change) {
            const side converted = lease->at(round_up(extent.count() * from.texel.size_bytes(), slot_alignment),
                                             to.texel, dense_strides(extent, to.texel.size_bytes()), &reader);
            move(reader, {staged, converted, extent, change}, reading);
            staged = converted;
        }
        staged.owner = &writer;
        if (!bounces) {
            reader.synchronize(reading);
        }
        move(writer, {staged, to, extent}, writing);
        if (!bounces) {
            writer.synchronize(writing);
        }
    }
    lease.finish();
}

} // namespace texspan::detail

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
    pipeline(const transfer& job, const plan& chosen)
        : job_(job), plan_(chosen), uploads_(chosen.way == route::upload),
          size_(job.extent.count() * chosen.staged.size_bytes()),
          lease_(*chosen.gpu, memory_kind::pinned, std::min(2 * size_, largest_block),
                 2 * chosen.staged.size_bytes() + slot_alignment),
          chunks_(job.extent, chosen.order, chunk_texels()), strides_(chunk_strides()),
          slot_size_(
              round_up(strides_[chosen.order[2]].count() * chunks_.tile()[chosen.order[2]] + chosen.row_alignment - 1,
                       slot_alignment)),
          slot_count_(std::min({lease_->size / slot_size_, chunks_.count(), std::int64_t{staging_block::most_slots}})),
          piece_texels_(piece_size() / chosen.staged.size_bytes()), pieces_each_(pieces_of(chunks_.tile()).count()),
          bypass_cache_(!uploads_ && outgrows_cache(size_)),
          streams_(lease_.use_streams(std::min<std::int64_t>(chunks_.count(), stream_count()))) {}

    void run() {
        const std::int64_t preludes = uploads_ ? 0 : 1;
        parallel_for(
            preludes + chunks_.count() * pieces_each_,
            [&](std::int64_t task) {
                try {
                    if (task < preludes) {
                        fill_ring();
                    } else {
                        run_piece((task - preludes) / pieces_each_, (task - preludes) % pieces_each_);
                    }
                } catch (...) {
                    for (slot& s : slots_) {
                        s.progress.advance_to(turn::abandoned);
                    }
                    throw;
                }
            },
            static_cast<int>(std::min<std::int64_t>(chunks_.count() * pieces_each_, most_threads)));
        lease_.finish();
    }

private:
    struct slot {
        /// For the chunk of round r: 2 r + 1 once the GPU's work before it is queued, 2 r + 2 once that is done.
        turn progress;
        std::atomic<std::int64_t> pieces_done{0};
    };

    /// A download's padded row starts as far past a multiple of the alignment as it does in the array.
    std::int64_t lead(const transfer& part) const {
        return part.from.origin.x * plan_.staged.size_bytes() % plan_.row_alignment;
    }

    std::int64_t padded_size(std::int64_t row_size) const {
        return round_up(lead(job_) + row_size, plan_.row_alignment);
    }

    /// Several streams keep the link busy between chunks. But the copy engines would deliver a download's chunks all
    /// together, and leave the threads and the link taking turns.
    std::int64_t stream_count() const { return plan_.by_kernel ? 2 : uploads_ ? 4 : 1; }

    /// Small copies want small chunks, since the first and the last overlap with nothing.
    std::int64_t chunk_texels() const {
        const std::int64_t wanted = std::clamp(size_ / 8, 512 * kib, 8192 * kib);
        const std::int64_t row_size = job_.extent[plan_.order[0]] * plan_.staged.size_bytes();
        const std::int64_t room = std::min(wanted, lease_->size / (!uploads_ && plan_.by_kernel ? 8 : 4));
        return room * row_size / padded_size(row_size) / plan_.staged.size_bytes();
    }

    std::int64_t piece_size() const { return std::clamp(size_ / 128, 64 * kib, 512 * kib); }

    strides3 chunk_strides() const {
        const auto [a, b, c] = plan_.order;
        strides3 strides;
        strides[a] = bytes{plan_.staged.size_bytes()};
        strides[b] = bytes{padded_size(plan_.staged.size_bytes() * chunks_.tile()[a])};
        strides[c] = bytes{strides[b].count() * chunks_.tile()[b]};
        return strides;
    }

    tiling pieces_of(extent3 chunk) const { return {chunk, plan_.order, piece_texels_}; }

    /// The half of a chunk's journey that the GPU makes, or the half that the host makes.
    transfer leg(std::int64_t chunk, bool on_gpu) const {
        transfer part = job_.part(chunks_[chunk]);
        side staged = lease_->at(chunk % slot_count_ * slot_size_ + lead(part), plan_.staged, strides_, plan_.gpu);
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
        if (!uploads_ || chunk + slot_count_ < chunks_.count()) {
            plan_.gpu->record(event_of(chunk), stream_of(chunk));
        }
    }

    void fill_ring() {
        for (std::int64_t chunk = 0; chunk < slot_count_; ++chunk) {
            queue(chunk);
            slots_[chunk].progress.advance_to(1);
        }
    }

    void run_piece(std::int64_t chunk, std::int64_t piece) {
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

        const transfer on_host = leg(chunk, false);
        // The last chunk may be smaller than the others, and lack some of their pieces.
        box3 box = pieces_of(chunks_.tile())[piece];
        for (int a = 0; a < 3; ++a) {
            box.extent[a] = std::clamp<std::int64_t>(on_host.extent[a] - box.origin[a], 0, box.extent[a]);
        }
        if (!box.extent.empty()) {
            copy_on_this_thread(on_host.part(box), bypass_cache_);
        }

        if (++here.pieces_done % pieces_each_ == 0) {
            if (const std::int64_t next = uploads_ ? chunk : chunk + slot_count_; next < chunks_.count()) {
                queue(next);
            }
            here.progress.advance_to(2 * round + 3);
        }
    }

    const transfer& job_;
    const plan& plan_;
    bool uploads_;
    std::int64_t size_;
    staging_lease lease_;
    tiling chunks_;
    strides3 strides_;
    std::int64_t slot_size_;
    std::int64_t slot_count_;
    std::int64_t piece_texels_;
    std::int64_t pieces_each_;
    bool bypass_cache_;
    std::span<const std::shared_ptr<CUstream_st>> streams_;
    std::array<slot, staging_block::most_slots> slots_;
};

} // namespace

void run_pipeline(const transfer& job, const plan& chosen) {
    pipeline{job, chosen}.run();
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

// Copies and conversions with a thread for each texel, for any strides.

#include "core/copy/channel_conversion.hpp"
#include "cuda/kernel_side.hpp"
#include "cuda/kernels.hpp"

#include <texspan/detail/surface_access.hpp>

namespace texspan::cuda {
namespace {

using detail::side;
using detail::word_t;
using layout = side::layout;

struct texel_job {
    kernel_side from;
    kernel_side to;
    /// The axis that each of a thread's indices runs along.
    int order[3];
    /// What both sides' addresses are multiples of.
    int alignment;
    format from_texel{};
    format to_texel{};
    conversion change{};
};

__device__ bool find_texel(const box3& part, const texel_job& job, index3& at) {
    const index3 thread = thread_index();
    const index3 i = part.origin + thread;
    const auto along = [&](int a) { return job.order[0] == a ? i.x : job.order[1] == a ? i.y : i.z; };
    at = {along(0), along(1), along(2)};
    return contains(part.extent, thread);
}

template <class Word>
__device__ void move_bytes(void* to, const void* from, int alignment) {
    if (alignment >= static_cast<int>(sizeof(Word))) {
        *static_cast<Word*>(to) = *static_cast<const Word*>(from);
    } else if (alignment >= 4) {
        for (int i = 0; i < static_cast<int>(sizeof(Word) / 4); ++i) {
            static_cast<unsigned*>(to)[i] = static_cast<const unsigned*>(from)[i];
        }
    } else {
        for (unsigned i = 0; i < sizeof(Word); ++i) {
            static_cast<unsigned char*>(to)[i] = static_cast<const unsigned char*>(from)[i];
        }
    }
}

template <class Word>
__device__ Word load(const kernel_side& from, index3 at, int alignment) {
    Word word;
    if (from.kind == layout::array) {
        word = detail::surface_read<Word>(from.shape, from.surface, from.origin.x + at.x * std::int64_t{sizeof(Word)},
                                          from.origin.y + at.y, from.origin.z + at.z);
    } else if (from.kind == layout::constant) {
        std::memcpy(&word, from.pattern, sizeof word);
    } else {
        move_bytes<Word>(&word, from.first + detail::offset_of(at, from.strides), alignment);
    }
    return word;
}

template <class Word>
__device__ void store(const kernel_side& to, index3 at, int alignment, Word word) {
    if (to.kind == layout::array) {
        detail::surface_write(to.shape, to.surface, to.origin.x + at.x * std::int64_t{sizeof(Word)}, to.origin.y + at.y,
                              to.origin.z + at.z, word);
    } else {
        move_bytes<Word>(to.first + detail::offset_of(at, to.strides), &word, alignment);
    }
}

template <class Word>
__global__ void move_kernel(box3 part, const texel_job job) {
    if (index3 at; find_texel(part, job, at)) {
        store(job.to, at, job.alignment, load<Word>(job.from, at, job.alignment));
    }
}

/// Calls `use` with a word of `size` bytes, a power of two up to 16.
template <class Use>
__device__ void with_word(std::int64_t size, const Use& use) {
    switch (size) {
    case 1: return use(word_t<1>{});
    case 2: return use(word_t<2>{});
    case 4: return use(word_t<4>{});
    case 8: return use(word_t<8>{});
    default: return use(word_t<16>{});
    }
}

/// An array's texel, held in registers.
using texel_bits = unsigned __int128;

template <class Word>
__device__ texel_bits widened(Word word) {
    texel_bits bits = 0;
    std::memcpy(&bits, &word, sizeof word);
    return bits;
}

__global__ void convert_kernel(box3 part, const texel_job job) {
    index3 at;
    if (!find_texel(part, job, at)) {
        return;
    }
    const int from_size = detail::size_of(job.from_texel.type);
    const int to_size = detail::size_of(job.to_texel.type);
    texel_bits in = 0;
    texel_bits out = 0;
    if (job.from.kind == layout::array) {
        with_word(job.from_texel.size_bytes(), [&](auto word) { in = widened(load<decltype(word)>(job.from, at, 0)); });
    }
    for (int channel = 0; channel < job.to_texel.channels; ++channel) {
        std::uint64_t bits = 0;
        if (channel >= job.from_texel.channels) {
            bits = detail::pad_channel(job.to_texel.type, job.change);
        } else {
            if (job.from.kind == layout::array) {
                bits = static_cast<std::uint64_t>(in >> (8 * from_size * channel)) & ~0ULL >> (64 - 8 * from_size);
            } else {
                const std::byte* source =
                    job.from.first + detail::offset_of(at, job.from.strides) + std::int64_t{channel} * from_size;
                with_word(from_size, [&](auto word) {
                    move_bytes<decltype(word)>(&word, source, job.alignment);
                    bits = static_cast<std::uint64_t>(widened(word));
                });
            }
            bits = detail::convert_channel(bits, job.from_texel.type, job.to_texel.type, job.change);
        }
        if (job.to.kind == layout::array) {
            out |= texel_bits{bits & ~0ULL >> (64 - 8 * to_size)} << (8 * to_size * channel);
        } else {
            std::byte* target = job.to.first + detail::offset_of(at, job.to.strides) + std::int64_t{channel} * to_size;
            with_word(to_size, [&](auto word) {
                word = detail::same_bits<decltype(word)>(texel_bits{bits});
                move_bytes<decltype(word)>(target, &word, job.alignment);
            });
        }
    }
    if (job.to.kind == layout::array) {
        with_word(job.to_texel.size_bytes(),
                  [&](auto word) { store(job.to, at, 0, detail::same_bits<decltype(word)>(out)); });
    }
}

/// The alignment of each row's start, or with `along_x` of each texel, on the sides that are linear memory.
int alignment_of(const detail::transfer& job, bool along_x) {
    std::int64_t numbers = 0;
    for (const side* texels : {&job.from, &job.to}) {
        if (texels->kind == layout::linear) {
            numbers |= address_of(texels->first);
            for (int a = along_x ? 0 : 1; a < 3; ++a) {
                numbers |= job.extent[a] > 1 ? texels->strides[a].count() : 0;
            }
        }
    }
    return common_alignment(numbers);
}

/// A warp runs along the fastest axis of the side where that matters most: pinned memory, else linear memory.
void run(void (*kernel)(box3, texel_job), texel_job argument, const detail::transfer& job, cudaStream_t stream) {
    const bool source_leads =
        job.from.kind == layout::linear && (job.to.kind == layout::array || job.from.space == memory_space::pinned);
    const side& leader = source_leads ? job.from : job.to;
    detail::axis_order order = detail::memory_order(leader, job.extent);
    const int other_fastest = detail::memory_order(source_leads ? job.to : job.from, job.extent)[0];
    if (other_fastest == order[2]) {
        std::swap(order[1], order[2]);
    }
    std::ranges::copy(order, argument.order);
    const extent3 threads{job.extent[order[0]], job.extent[order[1]], job.extent[order[2]]};
    const bool transposes = other_fastest != order[0] && leader.space != memory_space::pinned;
    launch(kernel, argument, threads, block_for(threads, 256, transposes ? 8 : 64), stream);
}

/// Moves `size` bytes of each texel, from `offset` on, as words of `word_size`.
void move(const detail::transfer& job, std::int64_t offset, std::int64_t size, std::int64_t word_size,
          cudaStream_t stream) {
    const texel_job argument{
        {job.from, offset, size}, {job.to, offset, size}, {}, common_alignment(alignment_of(job, true) | offset)};
    const std::array kernels{move_kernel<word_t<1>>, move_kernel<word_t<2>>, move_kernel<word_t<4>>,
                             move_kernel<word_t<8>>, move_kernel<word_t<16>>};
    run(kernels.at(std::countr_zero(static_cast<std::uint64_t>(word_size))), argument, job, stream);
}

/// Contiguous rows of linear memory move in the widest words that they are aligned to, whatever their texels.
bool copy_rows(detail::transfer job, cudaStream_t stream) {
    const std::int64_t size = job.to.texel.size_bytes();
    const std::int64_t word_size = common_alignment(alignment_of(job, false) | job.extent.width * size);
    const bool fills = job.from.kind == layout::constant;
    const auto is_contiguous = [&](const side& texels) {
        return texels.kind == layout::linear && texels.strides.x.count() == size;
    };
    if (!is_contiguous(job.to) || !(fills ? word_size % size == 0 : is_contiguous(job.from))) {
        return false;
    }
    job.extent.width = job.extent.width * size / word_size;
    job.from.strides.x = bytes{fills ? 0 : word_size};
    job.to.strides.x = bytes{word_size};
    move(job, 0, size, word_size, stream);
    return true;
}

} // namespace

void copy_by_kernel(detail::transfer job, cudaStream_t stream) {
    for (side* texels : {&job.from, &job.to}) {
        if (texels->space == memory_space::pinned) {
            texels->first = static_cast<std::byte*>(kernel_address(texels->first));
        }
    }
    if (job.change) {
        run(convert_kernel,
            {{job.from, 0, 1}, {job.to, 0, 1}, {}, alignment_of(job, true), job.from.texel, job.to.texel, *job.change},
            job, stream);
    } else if (!copy_wide(job, stream) && !copy_rows(job, stream)) {
        // A texel that is no power of two, or is over 16 bytes, takes a pass for each part.
        const std::int64_t size = job.to.texel.size_bytes();
        for (std::int64_t offset = 0, part = 16; offset < size; offset += part) {
            while (part > size - offset) {
                part /= 2;
            }
            move(job, offset, part, part, stream);
        }
    }
}

} // namespace texspan::cuda

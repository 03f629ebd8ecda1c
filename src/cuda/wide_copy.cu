// Copies between an array and contiguous rows. Unformatted surface instructions move 16 bytes whatever the texel
// size, if those are aligned in the array; so each thread takes one aligned piece of a row, and the threads at a
// row's two ends move only the bytes inside the box.

#include "cuda/kernel_side.hpp"
#include "cuda/kernels.hpp"

#include <texspan/detail/surface_access.hpp>

namespace texspan::cuda {
namespace {

using detail::side;
using layout = side::layout;

constexpr int piece = 16;
constexpr int block_size = 128;

// The kernels are bound by how many accesses are in flight, so their registers must let a multiprocessor fill.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr int resident_threads = 2048;
#else
constexpr int resident_threads = 1024;
#endif

struct wide_job {
    kernel_side from;
    kernel_side to;
    int row_size;
    int height;
    /// How far the box starts past a piece's start.
    int phase;
    bool padded;
    /// The bytes of linear memory that may be read, in whole words.
    const std::byte* readable_begin;
    const std::byte* readable_end;
};

/// A place in the box. Its x counts bytes.
struct place {
    int x;
    int y;
    int z;
};

__device__ std::byte* address(const kernel_side& rows, place at) {
    return rows.first + at.z * rows.strides.z.count() + at.y * rows.strides.y.count() + at.x;
}

template <class Word, bool Volume>
__device__ Word read_surface(const kernel_side& array, place at) {
    return detail::surface_read<Word>(Volume ? array_shape::array3d : array.shape, array.surface, array.origin.x + at.x,
                                      array.origin.y + at.y, array.origin.z + at.z);
}

template <bool Volume, class Word>
__device__ void write_surface(const kernel_side& array, place at, Word word) {
    detail::surface_write(Volume ? array_shape::array3d : array.shape, array.surface, array.origin.x + at.x,
                          array.origin.y + at.y, array.origin.z + at.z, word);
}

template <layout From, int Alignment, bool Volume>
__device__ uint4 load_piece(const wide_job& job, place at) {
    if constexpr (From == layout::array) {
        return read_surface<uint4, Volume>(job.from, at);
    } else if constexpr (From == layout::constant) {
        return {job.from.pattern[0], job.from.pattern[1], job.from.pattern[2], job.from.pattern[3]};
    } else if constexpr (Alignment == piece) {
        return *reinterpret_cast<const uint4*>(address(job.from, at));
    } else if constexpr (Alignment == 4) {
        const auto* w = reinterpret_cast<const unsigned*>(address(job.from, at));
        return {w[0], w[1], w[2], w[3]};
    } else {
        const std::byte* first = address(job.from, at);
        const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first) % 4);
        if (first - skew < job.readable_begin || first - skew + piece + 4 > job.readable_end) {
            uint4 value{};
#pragma unroll 1
            for (int i = 0; i < piece; ++i) {
                value = {__funnelshift_r(value.x, value.y, 8), __funnelshift_r(value.y, value.z, 8),
                         __funnelshift_r(value.z, value.w, 8),
                         __funnelshift_r(value.w, static_cast<unsigned>(first[i]), 8)};
            }
            return value;
        }
        const auto* w = reinterpret_cast<const unsigned*>(first - skew);
        return {__funnelshift_r(w[0], w[1], 8 * skew), __funnelshift_r(w[1], w[2], 8 * skew),
                __funnelshift_r(w[2], w[3], 8 * skew), __funnelshift_r(w[3], w[4], 8 * skew)};
    }
}

template <layout To, int Alignment, bool Volume>
__device__ void store_piece(const wide_job& job, place at, uint4 value) {
    if constexpr (To == layout::array) {
        write_surface<Volume>(job.to, at, value);
    } else if constexpr (Alignment == piece) {
        *reinterpret_cast<uint4*>(address(job.to, at)) = value;
    } else if constexpr (Alignment == 4) {
        auto* w = reinterpret_cast<unsigned*>(address(job.to, at));
        w[0] = value.x;
        w[1] = value.y;
        w[2] = value.z;
        w[3] = value.w;
    } else {
        std::byte* first = address(job.to, at);
        const int head = static_cast<int>(-reinterpret_cast<std::uintptr_t>(first) % 4);
        auto* w = reinterpret_cast<unsigned*>(first + head);
        w[0] = __funnelshift_r(value.x, value.y, 8 * head);
        w[1] = __funnelshift_r(value.y, value.z, 8 * head);
        w[2] = __funnelshift_r(value.z, value.w, 8 * head);
        for (int i = 0; i < 4; ++i) {
            first[i < head ? i : 12 + i] = static_cast<std::byte>((i < head ? value.x : value.w) >> (8 * i));
        }
    }
}

/// A word that is whole in the box moves at once where that side is aligned for it, and otherwise byte by byte.
template <layout From, int Alignment, bool Volume>
__device__ unsigned load_word(const wide_job& job, place at) {
    if (at.x >= 0 && at.x + 4 <= job.row_size && (From == layout::array || Alignment >= 4)) {
        return From == layout::array ? read_surface<unsigned, Volume>(job.from, at)
                                     : *reinterpret_cast<const unsigned*>(address(job.from, at));
    }
    unsigned word = 0;
#pragma unroll 1
    for (place here{max(at.x, 0), at.y, at.z}; here.x < min(at.x + 4, job.row_size); ++here.x) {
        const unsigned byte = From == layout::array ? read_surface<unsigned char, Volume>(job.from, here)
                                                    : static_cast<unsigned>(*address(job.from, here));
        word |= byte << (8 * (here.x - at.x));
    }
    return word;
}

template <layout To, int Alignment, bool Volume>
__device__ void store_word(const wide_job& job, place at, unsigned word) {
    const auto store = [&](place here, auto value) {
        if constexpr (To == layout::array) {
            write_surface<Volume>(job.to, here, value);
        } else {
            *reinterpret_cast<decltype(value)*>(address(job.to, here)) = value;
        }
    };
    if (at.x >= 0 && at.x + 4 <= job.row_size && (To == layout::array || Alignment >= 4)) {
        return store(at, word);
    }
#pragma unroll 1
    for (place here{max(at.x, 0), at.y, at.z}; here.x < min(at.x + 4, job.row_size); ++here.x) {
        store(here, static_cast<unsigned char>(word >> (8 * (here.x - at.x))));
    }
}

/// Two rows a thread keep more writes to an array in flight; writes to linear memory are faster with one.
__host__ __device__ constexpr int rows_each(layout to) {
    return to == layout::array ? 2 : 1;
}

/// `Volume` says that the arrays are 3D, which saves choosing the instruction at run time.
template <layout From, layout To, int Alignment, bool Volume>
__global__ void __launch_bounds__(block_size, resident_threads / block_size)
    wide_kernel(box3 part, const wide_job job) {
    constexpr int rows = rows_each(To);
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * piece - job.phase;
    const auto y = static_cast<int>(blockIdx.y * blockDim.y * rows + threadIdx.y);
    const auto z = static_cast<int>(blockIdx.z * blockDim.z + threadIdx.z);
    if (x >= job.row_size || z >= part.extent.depth) {
        return;
    }
    const auto row = [&](int number) { return place{x, y + number * static_cast<int>(blockDim.y), z}; };
    const auto word = [](place at, int number) { return place{at.x + 4 * number, at.y, at.z}; };
    const bool whole = x >= 0 && x + piece <= job.row_size;
    // Each access to pinned memory is a trip over the link, so a row's ends go with their neighbors where they can.
    uint4 values[rows];
#pragma unroll
    for (int r = 0; r < rows && row(r).y < job.height; ++r) {
        if (whole || From == layout::constant ||
            (From == layout::linear && address(job.from, row(r)) >= job.readable_begin &&
             address(job.from, row(r)) + piece <= job.readable_end)) {
            values[r] = load_piece<From, Alignment, Volume>(job, row(r));
            continue;
        }
        values[r] = {};
#pragma unroll 1
        for (int number = 0; number < 4; ++number) {
            values[r] = {values[r].y, values[r].z, values[r].w,
                         load_word<From, Alignment, Volume>(job, word(row(r), number))};
        }
    }

#pragma unroll
    for (int r = 0; r < rows && row(r).y < job.height; ++r) {
        if (whole || (To == layout::linear && job.padded)) {
            store_piece<To, Alignment, Volume>(job, row(r), values[r]);
            continue;
        }
#pragma unroll 1
        for (int number = 0; number < 4; ++number) {
            store_word<To, Alignment, Volume>(job, word(row(r), number), values[r].x);
            values[r] = {values[r].y, values[r].z, values[r].w, 0};
        }
    }
}

template <layout From, layout To, bool Volume>
auto kernel_for(int alignment) {
    return alignment == piece ? wide_kernel<From, To, piece, Volume>
           : alignment >= 4   ? wide_kernel<From, To, 4, Volume>
                              : wide_kernel<From, To, 1, Volume>;
}

template <bool Volume>
auto kernel_for(layout from, layout to, int alignment) {
    if (to == layout::linear) {
        return kernel_for<layout::array, layout::linear, Volume>(alignment);
    }
    return from == layout::linear  ? kernel_for<layout::linear, layout::array, Volume>(alignment)
           : from == layout::array ? wide_kernel<layout::array, layout::array, piece, Volume>
                                   : wide_kernel<layout::constant, layout::array, piece, Volume>;
}

} // namespace

bool copy_wide(const detail::transfer& job, cudaStream_t stream) {
    const bool writes_array = job.to.kind == layout::array;
    const side& array = writes_array ? job.to : job.from;
    const side& other = writes_array ? job.from : job.to;
    const std::int64_t size = array.texel.size_bytes();
    const std::int64_t phase = array.origin.x * size % piece;
    if (job.change || array.kind != layout::array ||
        (other.kind == layout::linear && other.strides.x.count() != size) ||
        (other.kind == layout::array && other.origin.x * size % piece != phase)) {
        return false;
    }
    const auto [low, high] = detail::byte_range(other.strides, job.extent, size);
    const bool linear = other.kind == layout::linear;
    const wide_job wide{{job.from, 0, size},
                        {job.to, 0, size},
                        static_cast<int>(job.extent.width * size),
                        static_cast<int>(job.extent.height),
                        static_cast<int>(phase),
                        other.padded,
                        linear ? other.first + low : nullptr,
                        linear ? other.first + high : nullptr};
    const int alignment =
        common_alignment((address_of(other.first) - phase) | (job.extent.height > 1 ? other.strides.y.count() : 0) |
                         (job.extent.depth > 1 ? other.strides.z.count() : 0));
    const bool volume = wide.from.shape == array_shape::array3d && wide.to.shape == array_shape::array3d;
    const auto kernel = volume ? kernel_for<true>(job.from.kind, job.to.kind, alignment)
                               : kernel_for<false>(job.from.kind, job.to.kind, alignment);
    const extent3 threads{detail::divide_up(phase + wide.row_size, piece),
                          detail::divide_up(job.extent.height, rows_each(job.to.kind)), job.extent.depth};
    // A warp that spans 512 bytes of one row writes an array at 0.6 of the speed of one that spans two rows.
    launch(kernel, wide, threads, block_for(threads, block_size, 16), stream);
    return true;
}

} // namespace texspan::cuda

// The tuned filters straight from global memory or a texture, for any map.

#include "sampling/cuda/tiles.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int block_threads = 128;
/// Eight blocks on a multiprocessor leave a thread 64 registers.
constexpr int resident_blocks = 8;

/// linear_filter for a window that has small offsets. Its loads ask the L2
/// cache for whole lines, of which the neighboring blocks need the rest.
struct small_linear_filter : linear_filter {
    __device__ static float read(const float* voxel) {
        float value = 0;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
        asm("ld.global.nc.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(voxel));
#else
        value = *voxel;
#endif
        return value;
    }

    __device__ float plain(const position& p) const {
        return clamped_blend<std::uint32_t>(
            p, voxels.row, static_cast<std::uint32_t>(voxels.slice),
            [&](std::uint32_t offset, int x) { return read(voxels.first + offset + x); });
    }
};

/// cubic_texture_filter with no code for float weights, which would spill the kernel's registers.
struct mirroring_cubic_filter : cubic_texture_filter {
    __device__ float anywhere(const position& p) const { return is_cut_off(input, p) ? fill : in_pairs(p); }
};

/// The voxels along z that one thread writes: as many as keep its loads in flight together.
template <class Filter>
constexpr int run_of = std::is_same_v<Filter, cubic_filter>              ? 1
                       : std::is_base_of_v<cubic_texture_filter, Filter> ? 2
                                                                         : 8;

/// How far a block's columns are moved along y and z for each step along x, so that a warp follows a row of the input
/// and not of the output. Its loads then share cache lines and its stores do not, which pays with 64 loads to a store.
struct shear {
    float y = 0;
    float z = 0;
};

shear along_input_rows(const lattice& map) {
    const auto entry = [&](int row, int column) { return static_cast<double>(map.step[column % 3].on[row]); };
    double direction[3];
    for (int a = 0; a < 3; ++a) {
        direction[a] = entry(1, a + 1) * entry(2, a + 2) - entry(1, a + 2) * entry(2, a + 1);
    }
    if (!(std::hypot(direction[1], direction[2]) < 2 * std::abs(direction[0]))) {
        return {};
    }
    return {static_cast<float>(direction[1] / direction[0]), static_cast<float>(direction[2] / direction[0])};
}

__device__ int leaned(std::int64_t i, float slope, std::int64_t size) {
    const int moved = static_cast<int>(i) + __float2int_rn(slope * static_cast<float>(threadIdx.x));
    return addressed(moved, static_cast<int>(size), address::wrap);
}

template <class Filter>
struct lattice_job {
    Filter filter;
    lattice map;
    view<typename Filter::value_type> to;
    shear lean;
};

template <class Filter>
struct chain_job {
    Filter filter;
    chain map;
    index3 origin;
    view<typename Filter::value_type> to;
};

/// `part` counts runs along z.
template <class Filter>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    lattice_kernel(const box3 part, const lattice_job<Filter> job) {
    if (!contains(part.extent, cuda::thread_index())) {
        return;
    }
    constexpr int run = run_of<Filter>;
    const auto& [filter, map, to, lean] = job;
    index3 i = part.origin + cuda::thread_index();
    i.z *= run;
    if constexpr (std::is_same_v<Filter, cubic_filter>) {
        i.y = leaned(i.y, lean.y, to.extent().height);
        i.z = leaned(i.z, lean.z, to.extent().depth);
    }
    position p = map.at(i);
    const int count = static_cast<int>(to.extent().depth - i.z < run ? to.extent().depth - i.z : run);
    // The warp votes so that it never takes both paths.
    if (__all_sync(__activemask(),
                   count == run && filter.is_plain(p) && filter.is_plain(p.moved(map.step[2], run - 1)))) {
        typename Filter::value_type values[run];
        bool numbers = true;
#pragma unroll
        for (int k = 0; k < run; ++k) {
            values[k] = filter.plain(p.moved(map.step[2], k));
            numbers = numbers && !is_nan(values[k]);
        }
        if (numbers) {
#pragma unroll
            for (int k = 0; k < run; ++k) {
                __stcs(&to[{i.x, i.y, i.z + k}], values[k]);
            }
            return;
        }
    }
#pragma unroll 1
    for (int k = 0; k < count; ++k) {
        __stcs(&to[{i.x, i.y, i.z + k}], filter.anywhere(p));
        p = p.moved(map.step[2], 1);
    }
}

template <class Filter>
__global__ void __launch_bounds__(block_threads)
    chain_kernel(const box3 part, const TEXSPAN_GRID_CONSTANT chain_job<Filter> job) {
    if (contains(part.extent, cuda::thread_index())) {
        const index3 i = part.origin + cuda::thread_index();
        position p{};
        job.to[i] = job.map.locate(job.origin + i, job.filter.input, p) ? job.filter.anywhere(p) : job.filter.fill;
    }
}

/// A warp of 16 x 2 touches the fewest cache lines and banks when the input is turned.
dim3 block_for(extent3 output, int run) {
    if (output.height == 1) {
        return {block_threads, 1, 1};
    }
    return run < 8 && output.depth > 1 ? dim3{16, 4, 2} : dim3{16, 8, 1};
}

template <class Filter>
void launch(const Filter& filter, lattice map, index3 origin, view<typename Filter::value_type> to, cudaStream_t in) {
    if constexpr (std::is_same_v<Filter, linear_filter>) {
        if (has_small_offsets(filter.input, filter.voxels)) {
            launch(small_linear_filter{filter}, map, origin, to, in);
            return;
        }
    } else if constexpr (std::is_same_v<Filter, cubic_texture_filter>) {
        if (filter.mirrors()) {
            launch(mirroring_cubic_filter{filter}, map, origin, to, in);
            return;
        }
    }
    map.origin = map.at(origin);
    if (to.extent().depth == 1) {
        // An image's runs go along y.
        to = to.transposed(axis::y, axis::z);
        std::swap(map.step[1], map.step[2]);
    }
    extent3 threads = to.extent();
    threads.depth = divide_up(threads.depth, run_of<Filter>);
    cuda::launch(lattice_kernel<Filter>, {filter, map, to, along_input_rows(map)}, threads,
                 block_for(threads, run_of<Filter>), in);
}

template <class Filter>
void launch(const Filter& filter, const chain& map, index3 origin, view<typename Filter::value_type> to,
            cudaStream_t in) {
    cuda::launch(chain_kernel<Filter>, {filter, map, origin, to}, to.extent(), block_for(to.extent(), 1), in);
}

template <class Filter, class Map>
bool launch_tuned(const Filter& filter, const Map& map, index3 origin, const any_view& to, const stream& in) {
    constexpr bool has_tiles = std::is_same_v<Filter, linear_filter> || std::is_same_v<Filter, cubic_filter>;
    if constexpr (has_tiles && std::is_same_v<Map, lattice>) {
        lattice from_origin = map;
        from_origin.origin = map.at(origin);
        return resample_in_columns(filter, from_origin, output_of<Filter>(to), in) ||
               resample_in_tiles(filter, from_origin, output_of<Filter>(to), in);
    } else if constexpr (std::is_same_v<Filter, cubic_filter>) {
        return resample_at_points(filter, map, origin, output_of<Filter>(to), in);
    } else {
        return false;
    }
}

} // namespace

void resample_on_gpu(const any_filter& filter, const any_mapping& mapping, index3 origin, const any_view& to,
                     const stream& in) {
    const cuda::context_scope scope{in.device().ordinal(), in.native_handle()};
    std::visit(
        [&]<class Filter>(const Filter& chosen, const auto& map) {
            if (!launch_tuned(chosen, map, origin, to, in)) {
                launch(chosen, map, origin, output_of<Filter>(to), in.native_handle());
            }
        },
        filter, mapping);
}

} // namespace texspan::volume::detail

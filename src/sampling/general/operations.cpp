// Runs the general kernels on either back end. nvcc compiles this file where there is one.

#include "core/copy/tiling.hpp"
#include "sampling/general/gradient.hpp"
#include "sampling/general/scatter.hpp"

#if defined(__CUDACC__)
#include "cuda/kernels.hpp"
#endif

#include <texspan/for_each.hpp>

namespace texspan::volume::detail {
namespace {

#if defined(__CUDACC__)
/// Unlike for_each's own kernel, it lets a body's members be indexed and passed on without a copy for each thread.
template <class Body>
__global__ void __launch_bounds__(256, 2) general_kernel(box3 part, const TEXSPAN_GRID_CONSTANT Body body) {
    if (contains(part.extent, cuda::thread_index())) {
        body(part.origin + cuda::thread_index());
    }
}
#endif

template <class Body>
TEXSPAN_HOST_DEVICE void run_row(const void* body, index3 i, std::int64_t count) {
    with_fused_instructions([&] {
        for (const std::int64_t end = i.x + count; i.x < end; ++i.x) {
            (*static_cast<const Body*>(body))(i);
        }
    });
}

template <class Body>
void run(const stream& in, extent3 extent, const Body& body) {
#if defined(__CUDACC__)
    if (in.device().is_cuda()) {
        for_each_on_gpu(in, extent, reinterpret_cast<const void*>(general_kernel<Body>), &body);
        return;
    }
#endif
    static_cast<void>(in);
    for_each_on_cpu(extent, run_row<Body>, &body);
}

template <template <class> class Body, class... Members>
void run_in_precision(const stream& in, extent3 extent, const general_job& job, const Members&... members) {
    if (job.in_float64) {
        run(in, extent, Body<double>{job, members...});
    } else {
        run(in, extent, Body<float>{job, members...});
    }
}

extent3 stacked(extent3 extent, std::int64_t items, int rows_together = 1) {
    return {extent.width, divide_up(extent.height, rows_together), extent.depth * items};
}

} // namespace

void gather_in_general(const general_job& job, const stream& in) {
    run_in_precision<gather_body>(in, stacked(job.box.extent, job.items), job);
}

void find_largest(const general_job& job, const scatter_sums& sums, const stream& in) {
    const extent3 threads = stacked(job.box.extent, job.items, rows_of_a_thread);
    if (job.samples.type == scalar::float32 && !job.places.has_direction) {
        run(in, threads, largest_body<true>{job, sums});
    } else {
        run(in, threads, largest_body<false>{job, sums});
    }
}

void scatter_in_general(const general_job& job, const scatter_sums& sums, const stream& in) {
    run_in_precision<scatter_body>(in, stacked(job.box.extent, job.items), job, sums);
}

void finish_scatter(const general_job& job, const scatter_sums& sums, const stream& in) {
    const extent3 extent{job.input.size[0], job.input.size[1], job.input.size[2]};
    run(in, stacked(extent, job.items, rows_of_a_thread), finish_body{sums, job.voxels, extent, job.channels});
}

void point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in) {
    run_in_precision<point_gradient_body>(in, stacked(job.box.extent, shared ? 1 : job.items), job, shared, to);
}

void matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const matrix_list& to,
                     const stream& in) {
    const std::int64_t matrices = shared ? 1 : job.items;
    run_in_precision<matrix_gradient_body>(in, {sums.threads, matrices}, job, shared, sums);
    for (std::int64_t count = sums.threads; count > 1;) {
        const std::int64_t left = divide_up(count, 64);
        run(in, {left, matrix_sums::entries, matrices}, matrix_total_body{sums, job.first_item, count, left, to});
        count = left;
    }
}

} // namespace texspan::volume::detail

#pragma once

// Runs a kernel's body on either back end.

#include "core/copy/tiling.hpp"
#include "sampling/general/gradient.hpp"
#include "sampling/general/scatter.hpp"

#if defined(__CUDACC__)
#include "cuda/kernels.hpp"
#endif

#include <texspan/for_each.hpp>

namespace texspan::volume::detail {

#if defined(__CUDACC__)
/// Unlike for_each's own kernel, it lets a body's members be indexed and passed on without a copy for each thread.
template <class Body, int Blocks>
__global__ void __launch_bounds__(256, Blocks) general_kernel(box3 part, const TEXSPAN_GRID_CONSTANT Body body) {
    if (contains(part.extent, cuda::thread_index())) {
        body(part.origin + cuda::thread_index());
    }
}
#endif

template <class Body>
TEXSPAN_HOST_DEVICE void run_row(const void* body, index3 i, std::int64_t count) {
    with_fused_instructions([&] {
        const Body& call = *static_cast<const Body*>(body);
        if constexpr (std::is_invocable_v<Body, index3, std::int64_t>) {
            call(i, count);
        } else {
            for (const std::int64_t end = i.x + count; i.x < end; ++i.x) {
                call(i);
            }
        }
    });
}

/// A multiprocessor holds at least `Blocks` blocks, which bounds a thread's registers. A block is at most `widest`
/// along x.
template <int Blocks = 2, class Body>
void launch(const stream& in, extent3 extent, const Body& body, [[maybe_unused]] unsigned widest = 32) {
#if defined(__CUDACC__)
    if (in.device().is_cuda() && !extent.empty()) {
        const cuda::context_scope scope{in.device().ordinal(), in.native_handle()};
        cuda::launch(reinterpret_cast<const void*>(general_kernel<Body, Blocks>), &body, extent,
                     cuda::block_for(extent, 256, widest, 128 / widest), in.native_handle());
        return;
    }
#endif
    static_cast<void>(in);
    for_each_on_cpu(extent, run_row<Body>, &body);
}

inline extent3 stacked(extent3 extent, std::int64_t items, int rows_together) {
    return {extent.width, divide_up(extent.height, rows_together), extent.depth * items};
}

template <class Stencil>
void launch_gather(const general_job& job, const stream& in) {
    launch<Stencil::is_general ? 2 : 3>(in, stacked(job.box.extent, job.items, Stencil::rows),
                                        gather_body<Stencil>{job});
}

template <class Stencil>
void launch_scatter(const general_job& job, const scatter_sums& sums, const stream& in) {
    launch<Stencil::is_general ? 2 : 3>(in, stacked(job.box.extent, job.items, Stencil::rows),
                                        scatter_body<Stencil>{job, sums});
}

template <class Stencil>
void launch_point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in) {
    launch<Stencil::is_general ? 2 : 3>(in, stacked(job.box.extent, shared ? 1 : job.items, Stencil::rows),
                                        point_gradient_body<Stencil>{job, shared, to});
}

template <class Stencil>
void launch_matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const stream& in) {
    launch(in, stacked(sums.runs.threads, shared ? 1 : job.items, 1), matrix_gradient_body<Stencil>{job, shared, sums});
}

// These serve the jobs of has_linear_kernels(), with the bits of the general stencil.

void gather_linearly(const general_job& job, const stream& in);
void scatter_linearly(const general_job& job, const scatter_sums& sums, const stream& in);
void linear_point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in);
void linear_matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const stream& in);

} // namespace texspan::volume::detail

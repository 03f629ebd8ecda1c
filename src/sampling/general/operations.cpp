// Chooses each operation's kernel. nvcc compiles this file where there is one.

#include "sampling/general/launch.hpp"
#include "sampling/kernels.hpp"

namespace texspan::volume::detail {
namespace {

void sum_runs(const general_job& job, bool shared, const matrix_sums& sums, const stream& in) {
#if TEXSPAN_WITH_CUDA
    if (in.device().is_cuda() && !shared && matrix_gradient_on_gpu(job, sums, in)) {
        return;
    }
#endif
    (has_linear_kernels(job) ? linear_matrix_gradient
     : job.in_float64        ? launch_matrix_gradient<stencil<double>>
                             : launch_matrix_gradient<stencil<float>>)(job, shared, sums, in);
}

} // namespace

void gather_in_general(const general_job& job, const stream& in) {
#if TEXSPAN_WITH_CUDA
    if (in.device().is_cuda() && gather_on_gpu(job, in)) {
        return;
    }
#endif
    (has_linear_kernels(job) ? gather_linearly
     : job.in_float64        ? launch_gather<stencil<double>>
                             : launch_gather<stencil<float>>)(job, in);
}

void find_largest(const general_job& job, const scatter_sums& sums, const stream& in) {
    if (job.box.extent.empty()) {
        return;
    }
    const run_layout runs{job.box.extent, scan_length};
    const extent3 threads = stacked(runs.threads, job.items, 1);
    if (job.samples.type == scalar::float32 && !job.places.has_direction) {
        launch<4>(in, threads, largest_body<true>{job, sums, runs});
    } else {
        launch(in, threads, largest_body<false>{job, sums, runs});
    }
}

void scatter_in_general(const general_job& job, const scatter_sums& sums, const stream& in) {
#if TEXSPAN_WITH_CUDA
    if (in.device().is_cuda() && !job.box.extent.empty() && scatter_on_gpu(job, sums, in)) {
        return;
    }
#endif
    (has_linear_kernels(job) ? scatter_linearly
     : job.in_float64        ? launch_scatter<stencil<double>>
                             : launch_scatter<stencil<float>>)(job, sums, in);
}

void finish_scatter(const general_job& job, const scatter_sums& sums, const stream& in) {
    const extent3 extent{job.input.size[0], job.input.size[1], job.input.size[2]};
    const run_layout runs{extent, finish_body::length};
    launch<4>(in, stacked(runs.threads, job.items, 1), finish_body{sums, job.voxels, extent, job.channels, runs});
}

void point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in) {
#if TEXSPAN_WITH_CUDA
    if (in.device().is_cuda() && !shared && point_gradient_on_gpu(job, to, in)) {
        return;
    }
#endif
    (has_linear_kernels(job) ? linear_point_gradient
     : job.in_float64        ? launch_point_gradient<stencil<double>>
                             : launch_point_gradient<stencil<float>>)(job, shared, to, in);
}

void matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const matrix_list& to,
                     const stream& in) {
    sum_runs(job, shared, sums, in);
    std::int64_t count = sums.threads;
    do {
        const std::int64_t left = divide_up(count, 64);
        launch(in, {left, matrix_sums::entries, shared ? 1 : job.items},
               matrix_total_body{sums, job.first_item, count, left, to});
        count = left;
    } while (count > 1);
}

} // namespace texspan::volume::detail

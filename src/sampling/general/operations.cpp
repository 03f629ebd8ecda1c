// Chooses each operation's kernel. nvcc compiles this file where there is one.

#include "sampling/general/launch.hpp"

namespace texspan::volume::detail {

void gather_in_general(const general_job& job, const stream& in) {
    (has_linear_kernels(job) ? gather_linearly
     : job.in_float64        ? launch_gather<stencil<double>>
                             : launch_gather<stencil<float>>)(job, in);
}

void find_largest(const general_job& job, const scatter_sums& sums, const stream& in) {
    const extent3 threads = stacked(job.box.extent, job.items, rows_of_a_thread);
    if (job.samples.type == scalar::float32 && !job.places.has_direction) {
        launch(in, threads, largest_body<true>{job, sums});
    } else {
        launch(in, threads, largest_body<false>{job, sums});
    }
}

void scatter_in_general(const general_job& job, const scatter_sums& sums, const stream& in) {
    (has_linear_kernels(job) ? scatter_linearly
     : job.in_float64        ? launch_scatter<stencil<double>>
                             : launch_scatter<stencil<float>>)(job, sums, in);
}

void finish_scatter(const general_job& job, const scatter_sums& sums, const stream& in) {
    const extent3 extent{job.input.size[0], job.input.size[1], job.input.size[2]};
    launch(in, stacked(extent, job.items, rows_of_a_thread), finish_body{sums, job.voxels, extent, job.channels});
}

void point_gradient(const general_job& job, bool shared, const numbers& to, const stream& in) {
    (has_linear_kernels(job) ? linear_point_gradient
     : job.in_float64        ? launch_point_gradient<stencil<double>>
                             : launch_point_gradient<stencil<float>>)(job, shared, to, in);
}

void matrix_gradient(const general_job& job, bool shared, const matrix_sums& sums, const matrix_list& to,
                     const stream& in) {
    (has_linear_kernels(job) ? linear_matrix_gradient
     : job.in_float64        ? launch_matrix_gradient<stencil<double>>
                             : launch_matrix_gradient<stencil<float>>)(job, shared, sums, in);
    for (std::int64_t count = sums.threads; count > 1;) {
        const std::int64_t left = divide_up(count, 64);
        launch(in, {left, matrix_sums::entries, shared ? 1 : job.items},
               matrix_total_body{sums, job.first_item, count, left, to});
        count = left;
    }
}

} // namespace texspan::volume::detail

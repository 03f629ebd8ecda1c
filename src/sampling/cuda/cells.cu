// The linear filter's values and gradients, by cells.

#include "sampling/cuda/cells.hpp"

#include "sampling/general/gradient.hpp"
#include "sampling/kernels.hpp"

namespace texspan::volume::detail {
namespace {

constexpr int values_together = 4;

template <int Axes, int Together, int Blocks>
struct gathering {
    static constexpr int blocks = Blocks;
    static constexpr bool by_channel = false;

    template <class Places>
    __device__ __forceinline__ static void run(const cell_job& job, const own_run& own, unsigned item,
                                               const Places& places) {
        const general_job& general = job.general;
        const auto fill = static_cast<float>(general.fill);
        const std::byte* first_plane = general.voxels.at(item, own.first_channel, {});
        std::byte* first_sample = general.samples.at(item, own.first_channel, own.first);
        for_each_cell<Axes, Together>(
            job, places, own.count, [&]<int Count>(int k, const linear_cell<Axes>(&cells)[Count]) {
                const std::byte* plane = first_plane;
                std::byte* samples = first_sample + k * job.samples_apart;
                unsigned channel = own.first_channel;
#pragma unroll 1
                do {
                    typename linear_cell<Axes>::corners held[Count];
#pragma unroll
                    for (int n = 0; n < Count; ++n) {
                        held[n] = cells[n].read(job, plane, fill);
                    }
#pragma unroll
                    for (int n = 0; n < Count; ++n) {
                        const linear_cell<Axes>& near = cells[n];
                        float value = near.is_outside() ? fill : near.blend(held[n], -1, false);
                        if (is_nan(value)) {
                            value = near.is_outside() ? fill : near.blend(held[n], -1, true);
                            value = is_nan(value) ? NAN : value;
                        }
                        __stcs(reinterpret_cast<float*>(samples + n * job.samples_apart), value);
                    }
                    plane += general.voxels.channel_stride << job.channel_bits;
                    samples += general.samples.channel_stride << job.channel_bits;
                    channel += 1U << job.channel_bits;
                } while (channel < static_cast<unsigned>(general.channels));
            });
    }
};

/// Calls visit(number in the run, what weighted_slopes() gives) for each voxel of the run.
template <int Axes, int Together, class Places, class Visit>
__device__ __forceinline__ void for_each_slope(const cell_job& job, const own_run& own, unsigned item,
                                               const Places& places, const Visit& visit) {
    const general_job& general = job.general;
    const std::byte* first_plane = general.voxels.at(item, 0, {});
    const std::byte* first_weight = general.samples.at(item, 0, own.first);
    for_each_cell<Axes, Together>(
        job, places, own.count, [&]<int Count>(int k, const linear_cell<Axes>(&cells)[Count]) {
            const std::byte* plane = first_plane;
            const std::byte* weights = first_weight + k * job.samples_apart;
            float sums[Count][3]{};
            unsigned channel = 0;
#pragma unroll 1
            do {
                typename linear_cell<Axes>::corners held[Count];
                float weight[Count];
#pragma unroll
                for (int n = 0; n < Count; ++n) {
                    weight[n] = __ldcs(reinterpret_cast<const float*>(weights + n * job.samples_apart));
                    held[n] = cells[n].read(job, plane, static_cast<float>(general.fill));
                }
#pragma unroll
                for (int n = 0; n < Count; ++n) {
                    const linear_cell<Axes>& near = cells[n];
                    float slopes[Axes];
                    bool numbers = true;
                    for (int a = 0; a < Axes; ++a) {
                        slopes[a] = near.blend(held[n], a, false);
                        numbers &= !is_nan(slopes[a]);
                    }
                    if (!numbers) {
                        for (int a = 0; a < Axes; ++a) {
                            slopes[a] = near.blend(held[n], a, true);
                        }
                    }
                    for (int a = 0; a < Axes; ++a) {
                        sums[n][a] =
                            weight[n] == 0 || near.is_outside() ? sums[n][a] : fmaf(weight[n], slopes[a], sums[n][a]);
                    }
                }
                plane += general.voxels.channel_stride;
                weights += general.samples.channel_stride;
            } while (++channel < static_cast<unsigned>(general.channels));
#pragma unroll
            for (int n = 0; n < Count; ++n) {
                visit(k + n, sums[n]);
            }
        });
}

constexpr int slopes_together = 2;

struct point_gradient_job : cell_job {
    numbers to;
    std::int64_t results_apart;
};

template <int Axes>
struct differentiating_points {
    static constexpr int blocks = 4;
    static constexpr bool by_channel = false;

    __device__ __forceinline__ static void run(const point_gradient_job& job, const own_run& own, unsigned item,
                                               const listed_places<Axes>& places) {
        std::byte* first = job.to.at(item, 0, own.first);
        for_each_slope<Axes, slopes_together>(job, own, item, places, [&](int k, const float (&slopes)[3]) {
            std::byte* result = first + k * job.results_apart;
            for (int a = 0; a < Axes; ++a, result += job.to.channel_stride) {
                const float slope = job.axes[a].scale == 0 ? 0 : fmaf(job.axes[a].scale, slopes[a], 0);
                *reinterpret_cast<float*>(result) = is_nan(slope) ? NAN : slope;
            }
        });
    }
};

struct matrix_gradient_job : cell_job {
    matrix_sums sums;
};

template <int Axes>
struct differentiating_matrices {
    static constexpr int blocks = 4;
    static constexpr bool by_channel = false;

    template <class Places>
    __device__ __forceinline__ static void run(const matrix_gradient_job& job, const own_run& own, unsigned item,
                                               const Places& places) {
        run_total total;
        for_each_slope<Axes, 1>(job, own, item, places, [&](int k, const float (&slopes)[3]) {
            total.add(k, {{slopes[0], slopes[1], slopes[2]}});
        });
        if (own.count > 0) {
            total.store(job.sums, item, own.thread);
        }
    }
};

axis_rule rule_of(const general_job& job, int a) {
    const int last = job.input.size[a] - 1;
    const address mode = job.input.mode[a];
    const chain& map = job.places.map;
    const std::int64_t stride = last > 0 ? job.voxels.strides[a].count() : 0;
    axis_rule rule{.last = last,
                   .interior = static_cast<unsigned>(std::max(last - 1, 0)),
                   .stride = static_cast<int>(stride / std::int64_t{sizeof(float)}),
                   .stride_bytes = stride,
                   .clamps = mode != address::border,
                   .rests_on_first = mode == address::center_clamp,
                   .begin = INT64_MIN,
                   .end = INT64_MAX,
                   .lead = map.normalized ? 1.0F : 0.0F,
                   .scale = static_cast<float>(map.first.rows[a][a]),
                   .shift = static_cast<float>(map.first.rows[a][3])};
    if (mode == address::center_inside) {
        rule.begin = 0;
        rule.end = last * one_voxel + 2 * rounding_bias;
    } else if (mode == address::border || mode == address::inside) {
        const std::int64_t beyond = mode == address::border ? one_voxel : one_voxel / 2;
        rule.begin = -beyond;
        rule.end = last * one_voxel + beyond;
    }
    return rule;
}

bool reads_floats(const general_job& job) {
    return job.voxels.type == scalar::float32 && job.samples.type == scalar::float32;
}

} // namespace

std::optional<cell_job> cell_job_of(const general_job& job, const run_layout& runs, std::int64_t planes,
                                    int channel_bits, unsigned widest, unsigned tallest) {
    constexpr std::int64_t most_blocks = 65535;
    const chain& map = job.places.map;
    const numbers& points = map.points.values;
    const extent3 threads{runs.threads.width << channel_bits, runs.threads.height, runs.threads.depth};
    const dim3 block = cuda::block_for(threads, cell_threads, widest, tallest);
    cell_job made{.general = job,
                  .runs = runs,
                  .block = block,
                  .blocks_deep = static_cast<unsigned>(divide_up(threads.depth, block.z)),
                  .channel_bits = channel_bits,
                  .axes = {rule_of(job, 0), rule_of(job, 1), rule_of(job, 2)},
                  .samples_apart = offset_of(runs.step, job.samples.strides),
                  .points_apart = offset_of(runs.step, points.strides)};
    bool suits = has_linear_kernels(job) && job.box.origin == index3{} && (!points || points.type == scalar::float32) &&
                 std::max({job.box.extent.width << channel_bits, job.box.extent.depth, job.channels,
                           job.first_item + job.items}) < INT32_MAX &&
                 divide_up(threads.height, block.y) <= most_blocks && made.blocks_deep * planes <= most_blocks;
    double reach = 0;
    for (int a = 0; a < job.axes; ++a) {
        reach += std::abs(static_cast<double>(made.axes[a].stride_bytes)) / sizeof(float) * (job.input.size[a] + 1);
        suits = suits && period_of(job.input.mode[a], 2) == 0;
        for (int b = 0; b < 4 && points && !map.normalized; ++b) {
            suits = suits && map.first.rows[a][b] == (a == b ? 1 : 0);
        }
    }
    return suits && reach < INT32_MAX ? std::optional{made} : std::nullopt;
}

bool gather_on_gpu(const general_job& job, const stream& in) {
    const bool is_listed = static_cast<bool>(job.places.map.points.values);
    // Where channels are last, neighboring threads take neighboring channels.
    const bool channels_last = job.voxels.channel_stride == sizeof(float) && job.channels >= 4;
    const int channel_bits =
        channels_last ? std::min(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(job.channels))) - 1, 5) : 0;
    // A long run pays for its thread's lattice, and a short one leaves a small output enough threads.
    const auto pairs = static_cast<int>(std::min<std::int64_t>(job.box.extent.count() * job.items >> 19, 16));
    const auto made = cell_job_of(job, {job.box.extent, is_listed ? values_together : std::max(2 * pairs, 1)},
                                  job.items, channel_bits, (is_listed ? 32U : 16U) << channel_bits, 16);
    if (!made || !reads_floats(job)) {
        return false;
    }
    const auto for_points = job.axes == 2 ? cell_kernel<gathering<2, values_together, 5>, 2, cell_job>
                                          : cell_kernel<gathering<3, values_together, 4>, 3, cell_job>;
    const auto for_maps =
        job.axes == 2 ? cell_kernel<gathering<2, 2, 4>, 0, cell_job> : cell_kernel<gathering<3, 2, 4>, 0, cell_job>;
    launch_cells(is_listed ? for_points : for_maps, *made, job.items, in);
    return true;
}

bool point_gradient_on_gpu(const general_job& job, const numbers& to, const stream& in) {
    const auto made = cell_job_of(job, {job.box.extent, slopes_together}, job.items, 0, 32, 16);
    if (!made || !reads_floats(job) || to.type != scalar::float32) {
        return false;
    }
    launch_cells(job.axes == 2 ? cell_kernel<differentiating_points<2>, 2, point_gradient_job>
                               : cell_kernel<differentiating_points<3>, 3, point_gradient_job>,
                 point_gradient_job{*made, to, offset_of(made->runs.step, to.strides)}, job.items, in);
    return true;
}

bool matrix_gradient_on_gpu(const general_job& job, const matrix_sums& sums, const stream& in) {
    const auto made = cell_job_of(job, sums.runs, job.items, 0, 16, 16);
    if (!made || !reads_floats(job)) {
        return false;
    }
    launch_cells(job.axes == 2 ? cell_kernel<differentiating_matrices<2>, 0, matrix_gradient_job>
                               : cell_kernel<differentiating_matrices<3>, 0, matrix_gradient_job>,
                 matrix_gradient_job{*made, sums}, job.items, in);
    return true;
}

} // namespace texspan::volume::detail

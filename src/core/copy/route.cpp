#include "core/copy/route.hpp"

#include "core/backend.hpp"
#include "core/text.hpp"

namespace texspan::detail {
namespace {

constexpr std::int64_t kib = 1024;
/// What a thread of the wide kernels moves at once.
constexpr std::int64_t wide_word = 16;

bool runtime_can(const transfer& job) {
    return !job.change && is_plain(job.from, job.extent) && is_plain(job.to, job.extent);
}

/// From pageable memory the runtime is one thread, and takes half a microsecond for each row that is not aligned.
bool runtime_is_quick(const transfer& job, const side& host) {
    const std::int64_t row_size = job.extent.width * host.texel.size_bytes();
    const std::int64_t row_count = job.extent.height * job.extent.depth;
    const bool aligned = row_size % wide_word == 0 && host.strides.y.count() % wide_word == 0;
    const std::int64_t limit = (&host == &job.from ? 1024 : 256) * kib;
    const std::int64_t size = row_size * row_count;
    return size <= 6 * kib || (size <= limit && (row_count <= 16 || (aligned && host.strides.y.count() == row_size)));
}

plan staged_plan(const transfer& job, const side& host, const side& device) {
    plan chosen{.way = &host == &job.from ? route::upload : route::download, .gpu = device.owner};
    // The link carries whichever format is smaller.
    chosen.converts_on_gpu =
        job.change && device.open_to_kernels && host.texel.size_bytes() <= device.texel.size_bytes();
    chosen.staged = chosen.converts_on_gpu ? host.texel : device.texel;
    if (!device.open_to_kernels) {
        return chosen;
    }
    // Chunks keep the host's order, since a GPU transposes faster than a CPU.
    const axis_order order = memory_order(host, job.extent);
    const bool transposes = order != memory_order(side{.kind = side::layout::array}, job.extent);
    // A kernel on pinned memory starts sooner than the copy engines, and is quicker with short rows and in downloads,
    // unless it would write single bytes. The engines leave the multiprocessors free, so they get what they do as well.
    const bool downloads = chosen.way == route::download;
    const std::int64_t row_size = job.extent.width * chosen.staged.size_bytes();
    const bool large = job.extent.count() * chosen.staged.size_bytes() >= 64 * kib * kib;
    const bool bytewise =
        device.kind == side::layout::array ? row_size < wide_word / 2 : chosen.staged.size_bytes() % 4 != 0;
    const bool engines_keep_up = large && (downloads ? bytewise : row_size >= kib);
    chosen.by_kernel = chosen.converts_on_gpu || transposes || !engines_keep_up || !is_plain(device, job.extent);
    if (transposes) {
        chosen.order = order;
    } else if (downloads && chosen.by_kernel && device.kind == side::layout::array && !bytewise) {
        // Words that straddle are written over the link in parts, at a tenth of the speed.
        chosen.row_alignment = wide_word;
    }
    return chosen;
}

std::string describe_side(const side& texels) {
    const auto on_device = [&](const char* what) { return what + texels.owner->as_device().name(); };
    if (texels.kind == side::layout::array) {
        return on_device(texels.open_to_kernels ? "an array on " : "an array without a surface on ");
    }
    switch (texels.space) {
    case memory_space::device: return on_device("device memory on ");
    case memory_space::managed: return on_device("managed memory on ");
    case memory_space::pinned: return "pinned memory";
    default: return texels.kind == side::layout::rows ? "rows in pageable memory" : "pageable memory";
    }
}

std::string describe_means(const plan& chosen) {
    const char* mover = chosen.by_kernel ? "a kernel" : "the runtime";
    switch (chosen.way) {
    case route::host: return "host: on the library's threads";
    case route::runtime: return "runtime: one CUDA copy";
    case route::kernel: return "kernel: on the GPU, with no staging";
    case route::upload: return fmt::format("upload: threads fill pinned chunks that {} drains", mover);
    case route::download: return fmt::format("download: threads drain pinned chunks that {} fills", mover);
    case route::bounce: return "bounce: through chunks of device memory";
    default: return "relay: through pinned chunks";
    }
}

} // namespace

plan choose_route(const transfer& job, gpu_backend* queue_on) {
    const side& from = job.from;
    const side& to = job.to;
    const bool kernel_can = from.open_to_kernels && to.open_to_kernels;
    const auto queued = [](route way, gpu_backend* gpu) { return plan{.way = way, .gpu = gpu, .is_queued = true}; };

    if (!from.on_gpu() && !to.on_gpu()) {
        return queue_on != nullptr && kernel_can ? queued(route::kernel, queue_on) : plan{};
    }
    if (from.on_gpu() && to.on_gpu() && from.owner != to.owner) {
        gpu_backend* gpu = queue_on != nullptr ? queue_on : to.owner;
        return runtime_can(job) ? queued(route::runtime, gpu) : plan{.way = route::relay, .gpu = gpu};
    }
    const side& device = to.on_gpu() ? to : from;
    const side& other = to.on_gpu() ? from : to;
    if (!other.on_gpu() && !other.open_to_kernels) {
        return runtime_can(job) && other.space == memory_space::host && runtime_is_quick(job, other)
                   ? plan{.way = route::runtime, .gpu = device.owner}
                   : staged_plan(job, other, device);
    }
    // Between two layers of one array, CUDA's own copy reports success and writes nothing.
    if (from.array != nullptr && to.array != nullptr && to.array->shape != array_shape::array3d &&
        from.origin.z != to.origin.z &&
        (from.array == to.array || (to.array->native != nullptr && from.array->native == to.array->native))) {
        return kernel_can ? queued(route::kernel, device.owner) : plan{.way = route::bounce, .gpu = device.owner};
    }
    const bool one_run = job.extent.height * job.extent.depth == 1 && from.kind == side::layout::linear &&
                         to.kind == side::layout::linear;
    const bool small = job.extent.count() * to.texel.size_bytes() <= 512 * kib;
    // Once they outgrow the cache, long rows that start on odd bytes are written faster by the runtime.
    const bool odd_and_long = to.kind == side::layout::linear && from.kind == side::layout::array &&
                              (to.strides.y.count() | reinterpret_cast<std::intptr_t>(to.first)) % 4 != 0 &&
                              job.extent.width * to.texel.size_bytes() >= 280 &&
                              job.extent.count() * to.texel.size_bytes() > 24 * kib * kib;
    if (runtime_can(job) && (!kernel_can || one_run || small || odd_and_long || other.space == memory_space::pinned)) {
        return queued(route::runtime, device.owner);
    }
    return kernel_can ? queued(route::kernel, device.owner) : plan{.way = route::bounce, .gpu = device.owner};
}

std::string describe_route(const transfer& job, const plan& chosen) {
    std::string line = fmt::format("{}; {} from {} to {}", describe_means(chosen),
                                   text(bytes{job.extent.count() * job.from.texel.size_bytes()}),
                                   describe_side(job.from), describe_side(job.to));
    if (job.change) {
        const bool staged = chosen.way == route::upload || chosen.way == route::download;
        const bool on_gpu = staged ? chosen.converts_on_gpu : chosen.way != route::host;
        line += fmt::format(", converting {} to {} on the {}", to_string(job.from.texel), to_string(job.to.texel),
                            on_gpu ? "GPU" : "host");
    }
    return line;
}

} // namespace texspan::detail

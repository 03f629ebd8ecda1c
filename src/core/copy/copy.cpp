#include "core/backend.hpp"
#include "core/copy/copy_all.hpp"
#include "core/copy/host_copy.hpp"
#include "core/copy/pipeline.hpp"
#include "core/copy/validation.hpp"
#include "core/lender.hpp"
#include "core/text.hpp"

#include <texspan/for_each.hpp>

#include <algorithm>

namespace texspan::detail {
namespace {

void check_stream(const char* what, const transfer& job, const stream& in) {
    gpu_backend* gpu = backend::of(in.device()).gpu();
    const auto serves = [&](const side& texels) { return texels.on_gpu() && texels.owner == gpu; };
    if ((job.from.on_gpu() || job.to.on_gpu()) && !serves(job.from) && !serves(job.to)) {
        const std::string needed = (job.to.on_gpu() ? job.to : job.from).owner->as_device().name();
        fail("{}_async: the stream is {}'s, and the texels are on {}.\nPass a stream of {}.", what, in.device().name(),
             needed, needed);
    }
}

void execute(const transfer& job, const plan& chosen, native_stream in) {
    switch (chosen.way) {
    case route::host: return copy_on_host(job);
    case route::runtime: return chosen.gpu->copy_by_runtime(job, in);
    case route::kernel: return chosen.gpu->copy_by_kernel(job, in);
    case route::upload:
    case route::download: return run_pipeline({&job, 1}, chosen);
    default: return run_relay(job, chosen);
    }
}

bool uses_callers_stream(const plan& chosen) {
    return chosen.way == route::runtime || chosen.way == route::kernel;
}

void run_now(const transfer& job) {
    const plan chosen = choose_route(job, nullptr);
    gpu_backend* second = job.to.owner == job.from.owner ? nullptr : job.to.owner;
    for (gpu_backend* gpu : {job.from.owner, second}) {
        if (gpu != nullptr && (gpu != chosen.gpu || !uses_callers_stream(chosen))) {
            const stream earlier = stream::default_of(gpu->as_device());
            check_not_capturing(earlier);
            earlier.synchronize();
        }
    }
    if (!uses_callers_stream(chosen)) {
        execute(job, chosen, nullptr);
    } else if (!chosen.gpu->copy_and_wait(job, chosen.way == route::kernel)) {
        throw_capturing(chosen.gpu->as_device());
    }
}

/// Throws if the stream cannot take the job.
plan route_in(const char* what, const transfer& job, const stream& in) {
    check_stream(what, job, in);
    gpu_backend* gpu = backend::of(in.device()).gpu();
    const plan chosen = choose_route(job, gpu);
    if (!chosen.is_queued && gpu != nullptr && gpu->is_capturing(in.native_handle())) {
        fail("{}_async: a graph cannot capture this route ({}).\nUse pinned or device memory, and arrays that have a "
             "surface and outlive the graph; or make this call before the capture.",
             what, describe_route(job, chosen));
    }
    return chosen;
}

void run_in(const transfer& job, const plan& chosen, const stream& in) {
    if (!uses_callers_stream(chosen)) {
        in.synchronize();
    }
    for (const side* texels : {&job.from, &job.to}) {
        if (chosen.way == route::kernel && texels->array != nullptr) {
            texels->array->surface_escaped = true;
        }
    }
    execute(job, chosen, in.native_handle());
    if (uses_callers_stream(chosen) && !chosen.is_queued) {
        in.synchronize();
    }
}

void run(const char* what, std::optional<transfer> job, bool from_borrowed, bool to_borrowed, const stream* in) {
    if (!job) {
        return;
    }
    if (in == nullptr) {
        return run_now(simplified(*job));
    }
    // A surface made for this call alone would be gone before a queued kernel ran.
    job->from.open_to_kernels &= !from_borrowed;
    job->to.open_to_kernels &= !to_borrowed;
    const transfer simple = simplified(*job);
    run_in(simple, route_in(what, simple, *in), *in);
}

/// Runs `work` while a side that belongs to another API is lent.
template <class Work>
void with_side(const char* what, const operand& texels, lender::use how, const stream* in, const Work& work) {
    lender* owner = texels.array ? texels.array->lent_by : texels.lent_by;
    owner != nullptr ? owner->lend(what, texels, how, in, work) : work();
}

std::optional<index3> compare(const char* what, const operand& a, const operand& b) {
    const extent3 extent = common_extent(what, a, b);
    if (a.texel != b.texel) {
        fail("{}: one side holds {} and the other {}.\nIt compares bits, so convert one side first.", what,
             to_string(a.texel), to_string(b.texel));
    }
    if (extent.empty()) {
        return std::nullopt;
    }
    const std::int64_t size = a.texel.size_bytes();
    const std::array sides{resolve(what, "first side", a, extent), resolve(what, "second side", b, extent)};
    const tiling slabs{extent, x_fastest, (std::int64_t{16} << 20) / size};
    std::array<std::vector<std::byte>, 2> fetched;
    for (std::int64_t number = 0; number < slabs.count(); ++number) {
        const box3 slab = slabs[number];
        for (std::size_t i = 0; i < 2; ++i) {
            fetched[i].resize(static_cast<std::size_t>(slab.extent.count() * size));
            const side dense{.texel = a.texel, .first = fetched[i].data(), .strides = dense_strides(slab.extent, size)};
            run_now(simplified({sides[i].from(slab.origin), dense, slab.extent}));
        }
        if (fetched[0] != fetched[1]) {
            const std::int64_t at = (std::ranges::mismatch(fetched[0], fetched[1]).in1 - fetched[0].begin()) / size;
            const std::int64_t row = at / slab.extent.width;
            return slab.origin + index3{at % slab.extent.width, row % slab.extent.height, row / slab.extent.height};
        }
    }
    return std::nullopt;
}

} // namespace

void run_copy(const converted_operand& from, const operand& to, const stream* in) {
    with_side("copy", from.side, lender::use::read, in, [&] {
        with_side("copy", to, lender::use::write, in,
                  [&] { run("copy", validate_copy(from, to, in), from.side.borrowed, to.borrowed, in); });
    });
}

void copy_all_async(std::span<const copy_request> requests, const stream& in) {
    std::vector<transfer> uploads;
    std::optional<plan> shared;
    for (const auto& [from, to] : requests) {
        if (const std::optional<transfer> job = validate_copy(from, to, &in)) {
            const transfer simple = simplified(*job);
            const plan chosen = route_in("copy", simple, in);
            if (chosen.way == route::upload && chosen == shared.value_or(chosen)) {
                shared = chosen;
                uploads.push_back(simple);
            } else {
                run_in(simple, chosen, in);
            }
        }
    }
    if (shared) {
        in.synchronize();
        run_pipeline(uploads, *shared);
    }
}

void run_fill(const void* value, format texel, const operand& to, const stream* in) {
    with_side("fill", to, lender::use::write, in,
              [&] { run("fill", validate_fill(value, texel, to, in), false, to.borrowed, in); });
}

std::string explain_copy(const converted_operand& from, const operand& to) {
    std::optional<transfer> job;
    with_side("copy", from.side, lender::use::none, nullptr,
              [&] { with_side("copy", to, lender::use::none, nullptr, [&] { job = validate_copy(from, to); }); });
    if (!job) {
        return "nothing: the extent is empty";
    }
    const transfer simple = simplified(*job);
    return describe_route(simple, choose_route(simple, nullptr));
}

std::optional<index3> find_difference(const operand& a, const operand& b) {
    constexpr const char* what = "first_difference";
    std::optional<index3> found;
    with_side(what, a, lender::use::read, nullptr,
              [&] { with_side(what, b, lender::use::read, nullptr, [&] { found = compare(what, a, b); }); });
    return found;
}

} // namespace texspan::detail

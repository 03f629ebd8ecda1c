// resize() is a gather for each filter, along the axes that have it.

#include <texspan/volume/resize.hpp>

#include "core/text.hpp"
#include "sampling/memory.hpp"
#include "sampling/request.hpp"
#include "sampling/resizing/job.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume {
namespace detail {

affine edges_to_edges(extent3 input, extent3 output) {
    affine map;
    for (int a = 0; a < 3; ++a) {
        map.rows[a][a] = static_cast<double>(input[a]) / static_cast<double>(std::max<std::int64_t>(output[a], 1));
        map.rows[a][3] = (map.rows[a][a] - 1) / 2;
    }
    return map;
}

namespace {

struct pass {
    batch_view input;
    batch_view output;
    sampling_options how;
};

class resizing {
public:
    resizing(const char* call, const batch_view& input, const batch_view& output, const resize_options& how,
             workspace_parts& parts)
        : half_(parts.take<double>(1)) {
        check_sides(call, input, output, {});
        if (std::ranges::count(how.filters, filter_mode::label) > 0) {
            fail("{}: labels take resize_labels.", call);
        }
        if (input.extent().empty() && !output.empty()) {
            fail("{}: the volume is empty: it is {} voxels.", call, text(input.extent()));
        }
        const scalar working = needs_float64(input, output) ? scalar::float64 : scalar::float32;
        sampling_options options{.filter = filter_mode::nearest, .address = address::clamp};
        const affine map = edges_to_edges(input.extent(), output.extent());
        for (int a = 0; a < 3; ++a) {
            options.smoothing[a] = how.antialias && !output.empty() ? std::max(map.rows[a][3], 0.0) : 0;
        }
        batch_view current = input;
        do {
            // Shrinking first leaves less for the rest.
            const extent3 now = current.extent();
            const int first = std::ranges::max(
                std::array{0, 1, 2}, {}, [&](int a) { return now[a] == output.extent()[a] ? -1 : map.rows[a][a]; });
            options.filter = now == output.extent() ? filter_mode::nearest : how.filters[first];
            extent3 next = now;
            for (int a = 0; a < 3; ++a) {
                next[a] = how.filters[a] == options.filter ? output.extent()[a] : now[a];
            }
            passes_.push_back({current, next == output.extent() ? output : take(parts, input, working, next), options});
            current = passes_.back().output;
            options.smoothing = {};
        } while (current.extent() != output.extent());
    }

    const std::vector<pass>& passes() const { return passes_; }

    /// SciPy's order of operations, (i + 0.5) * step - 0.5, which decides a nearest filter's ties.
    places places_of(const pass& each, const stream& in) const {
        affine map = edges_to_edges(each.input.extent(), each.output.extent());
        if (each.how.filter != filter_mode::nearest) {
            return map;
        }
        fill_async(view<double>{half_, {1}}, 0.5, in);
        for (auto& row : map.rows) {
            row[3] = -0.5;
        }
        const view<const double> everywhere{half_, each.output.extent(), strides3{bytes{0}, bytes{0}, bytes{0}}};
        return places::displacements(batch_view{everywhere}.with_channels(3, bytes{0}), map);
    }

private:
    static batch_view take(workspace_parts& parts, const batch_view& like, scalar type, extent3 extent) {
        const std::int64_t plane = checked_extent("resize", extent, size_of(type)).count() * size_of(type);
        const std::int64_t all = checked_extent("resize", {plane, like.channels(), like.items()}, 1).count();
        return batch_view{any_view{parts.take<std::byte>(all), {type}, extent}}
            .with_channels(like.channels(), bytes{plane})
            .with_items(like.items(), bytes{plane * like.channels()});
    }

    double* half_;
    std::vector<pass> passes_;
};

/// The plan, and after it the workspace that its passes share. `input` and `output` are those of resize().
struct resizing_plan {
    resizing steps;
    view<std::byte> shared;

    resizing_plan(const batch_view& input, const batch_view& output, const resize_options& how, bool adjoint,
                  workspace_parts& parts)
        : steps(adjoint ? "resize_adjoint" : "resize", input, output, how, parts) {
        std::int64_t most = 0;
        for (const auto& [from, to, options] : steps.passes()) {
            const bytes needed = adjoint ? scatter_workspace(to, from, options) : gather_workspace(from, to, options);
            most = std::max(most, needed.count());
        }
        shared = parts.take_volume<std::byte>({most});
    }
};

void check_memory(const char* call, const batch_view& from, const batch_view& to, view<std::byte> workspace,
                  bytes needed, const stream& in) {
    check_readable(call, "source", from, in);
    check_writable(call, "result", to, in);
    check_apart(call, to, from);
    check_workspace(call, workspace, needed, in, std::array{from, to});
}

} // namespace
} // namespace detail

bytes resize_workspace(const batch_view& from, const batch_view& to, const resize_options& how) {
    detail::workspace_parts parts;
    const detail::resizing_plan plan{from, to, how, false, parts};
    return parts.needed();
}

void resize_async(const batch_view& from, const batch_view& to, const resize_options& how, view<std::byte> workspace,
                  const stream& in) {
    detail::check_memory("resize", from, to, workspace, resize_workspace(from, to, how), in);
    detail::workspace_parts parts{workspace};
    const detail::resizing_plan plan{from, to, how, false, parts};
    for (const detail::pass& each : plan.steps.passes()) {
        gather_async(each.input, plan.steps.places_of(each, in), each.output, each.how, plan.shared, in);
    }
}

void resize(device on, const batch_view& from, const batch_view& to, const resize_options& how) {
    detail::complete_on_return(on, resize_workspace(from, to, how),
                               [&](auto workspace, const stream& in) { resize_async(from, to, how, workspace, in); });
}

bytes resize_adjoint_workspace(const batch_view& from, const batch_view& to, const resize_options& how) {
    detail::workspace_parts parts;
    const detail::resizing_plan plan{to, from, how, true, parts};
    return parts.needed();
}

void resize_adjoint_async(const batch_view& from, const batch_view& to, const resize_options& how,
                          view<std::byte> workspace, const stream& in) {
    detail::check_memory("resize_adjoint", from, to, workspace, resize_adjoint_workspace(from, to, how), in);
    detail::workspace_parts parts{workspace};
    const detail::resizing_plan plan{to, from, how, true, parts};
    for (auto each = plan.steps.passes().rbegin(); each != plan.steps.passes().rend(); ++each) {
        scatter_async(each->output, plan.steps.places_of(*each, in), each->input, each->how, plan.shared, in);
    }
}

void resize_adjoint(device on, const batch_view& from, const batch_view& to, const resize_options& how) {
    detail::complete_on_return(on, resize_adjoint_workspace(from, to, how), [&](auto workspace, const stream& in) {
        resize_adjoint_async(from, to, how, workspace, in);
    });
}

} // namespace texspan::volume

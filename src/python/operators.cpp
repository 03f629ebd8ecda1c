#include "python/operators.hpp"

#include "python/interpolation.hpp"

#include <texspan/error.hpp>
#include <texspan/volume/resize.hpp>

namespace texspan::python {
namespace {

int axes_of(const operands& given, place_kind kind) {
    const int rank = given.voxels.rank();
    const auto suits = [&](const std::optional<strided>& side) { return !side || side->shape == given.places.shape; };
    const bool fits = kind == place_kind::theta
                          ? given.places.shape == indices{given.voxels.shape.at(0), rank - 2, rank - 1}
                          : given.places.rank() == rank;
    if ((rank != 4 && rank != 5) || given.samples.rank() != rank || !fits || !suits(given.direction) ||
        !suits(given.slopes)) {
        throw usage_error{"the shapes of an operator's tensors do not fit together."};
    }
    return rank - 2;
}

/// (N, C, ...).
volume::batch_view batch_of(const strided& array) {
    return volume::batch_view{array.view(array.rank() - 2)}
        .with_channels(array.shape[1], bytes{array.strides[1]})
        .with_items(array.shape[0], bytes{array.strides[0]});
}

/// Lowers the operands to the library's.
class lowered {
public:
    lowered(const operands& given, const method& how, const workplace& work)
        : options{.filter = how.filter, .address = how.mode, .fill = how.fill, .axes = axes_of(given, how.kind)},
          voxels(batch_of(given.voxels)), samples(batch_of(given.samples)), given_(given), how_(how), work_(work) {}

    /// For a grid or displacements: as channels, x first.
    volume::batch_view points_of(strided array) const {
        if (how_.kind == place_kind::grid) {
            return batch_of(array.transposed(options.axes == 2 ? std::vector{0, 3, 1, 2} : std::vector{0, 4, 1, 2, 3}));
        }
        array.first += (array.shape[1] - 1) * array.strides[1];
        array.strides[1] = -array.strides[1];
        return batch_of(array);
    }

    any_view convert(const strided& from, const strided& to, matrix_role role) const {
        convert_matrices(from.view(3), to.view(3), voxels.extent(), samples.extent(), how_.align_corners, role,
                         work_.in);
        return to.view(3);
    }

    volume::places at() const {
        if (how_.kind == place_kind::theta) {
            const auto in_voxels = [&](const strided& theta, matrix_role role) {
                return convert(theta, work_.scratch(scalar::float64, theta.shape), role);
            };
            const auto maps = volume::places::matrices(in_voxels(given_.places, matrix_role::map));
            return given_.direction ? maps.along(in_voxels(*given_.direction, matrix_role::direction)) : maps;
        }
        const auto points = how_.kind == place_kind::grid
                                ? volume::places::normalized(points_of(given_.places), how_.align_corners)
                                : volume::places::displacements(points_of(given_.places));
        return given_.direction ? points.along(points_of(*given_.direction)) : points;
    }

    volume::sampling_options options;
    volume::batch_view voxels;
    volume::batch_view samples;

private:
    const operands& given_;
    const method& how_;
    const workplace& work_;
};

void check_resized_axes(const strided& from, const strided& to, std::int64_t axes) {
    if (axes < 1 || axes > 3 || from.rank() != to.rank() || from.rank() < axes ||
        !std::equal(from.shape.begin(), from.shape.end() - axes, to.shape.begin())) {
        throw usage_error{"only the last one to three axes of an array can be resized."};
    }
}

} // namespace

void gather(const operands& given, const method& how, const workplace& work) {
    const lowered call{given, how, work};
    volume::gather_async(call.voxels, call.at(), call.samples, call.options,
                         work.workspace(volume::gather_workspace(call.voxels, call.samples, call.options)), work.in);
}

void scatter(const operands& given, const method& how, const workplace& work) {
    const lowered call{given, how, work};
    volume::scatter_async(call.samples, call.at(), call.voxels, call.options,
                          work.workspace(volume::scatter_workspace(call.samples, call.voxels, call.options)), work.in);
}

void gradient(const operands& given, const method& how, const workplace& work) {
    const lowered call{given, how, work};
    const volume::places at = call.at();
    const auto run = [&](const volume::batch_view& result) {
        volume::gradient_async(call.voxels, at, call.samples, result, call.options,
                               work.workspace(volume::gradient_workspace(call.voxels, at, call.samples, call.options)),
                               work.in);
    };
    if (!given.slopes) {
        throw usage_error{"a gradient needs memory for its result."};
    }
    if (how.kind != place_kind::theta) {
        run(call.points_of(*given.slopes));
        return;
    }
    const strided in_voxels = work.scratch(scalar::float64, given.places.shape);
    run(in_voxels.view(3));
    call.convert(in_voxels, *given.slopes, matrix_role::gradient);
}

void resize(const strided& from, const strided& to, const std::vector<int>& orders, bool antialias, bool adjoint,
            const workplace& work) {
    const int axes = static_cast<int>(orders.size());
    check_resized_axes(from, to, axes);
    volume::resize_options how{.antialias = antialias};
    for (int a = 0; a < axes; ++a) {
        how.filters[a] = spline{orders[axes - 1 - a]}.filter();
    }
    const auto workspace_for = adjoint ? volume::resize_adjoint_workspace : volume::resize_workspace;
    const auto run = adjoint ? volume::resize_adjoint_async : volume::resize_async;
    view<std::byte> workspace;
    for_each_batch(from, axes, to, axes, [&](const auto& source, const auto& result) {
        if (workspace.data() == nullptr) {
            workspace = work.workspace(workspace_for(source, result, how));
        }
        run(source, result, how, workspace, work.in);
    });
}

void resize_labels(const strided& from, const strided& to, int axes, const workplace& work) {
    check_resized_axes(from, to, axes);
    for_each_batch(from, axes, to, axes, [&](const auto& source, const auto& result) {
        volume::resize_labels_async(source, result, work.in);
    });
}

void resize_argmax(const strided& scores, const strided& labels, std::optional<std::int64_t> memory,
                   const workplace& work) {
    const int axes = labels.rank();
    const volume::batch_view classes =
        volume::batch_view{scores.view(axes)}.with_channels(scores.shape[0], bytes{scores.strides[0]});
    if (memory || scores.space != work.space()) {
        work.in.synchronize();
        volume::resize_argmax(work.in.device(), classes, labels.view(axes),
                              memory ? std::optional{bytes{*memory}} : std::nullopt);
    } else {
        volume::resize_argmax_async(classes, labels.view(axes), work.in);
    }
}

} // namespace texspan::python

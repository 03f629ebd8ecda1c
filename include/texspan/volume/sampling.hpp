#pragma once

// Sampling as a linear map of the input, with its adjoint and its gradient. These calls keep no state. The memory of
// each side is on the device that runs them, and a call that is refused has written nothing.
//
// Each has an `_async` form, which allocates nothing and waits for nothing, and so can be captured in a graph. It takes
// a workspace: one row of bytes on the stream's device, at least as many as the call's `_workspace` function gives.

#include <texspan/sampling.hpp>
#include <texspan/stream.hpp>
#include <texspan/volume/batch.hpp>
#include <texspan/volume/transform.hpp>

#include <optional>

namespace texspan::volume {

struct sampling_options {
    filter_mode filter = filter_mode::linear;
    address_modes address = texspan::address::inside;
    /// The value outside, for the modes that have one, and at places that are not finite.
    double fill = 0;
    /// The input's axes, 1 to 3. It has one voxel on each of the others.
    int axes = 3;
    /// Whether a spline of order 2 or more passes through the input's values. If not, they are its coefficients.
    bool prefilter = true;
    /// The standard deviation on each axis, in voxels, of a Gaussian that smooths the input first.
    vector3 smoothing{};
};

class places;

namespace detail {

struct place_list {
    enum class kind { map, matrices, points, displacements };

    kind source = kind::map;
    transform map{};
    batch_view values{};
    std::optional<batch_view> direction{};
    /// For points from -1 to 1: whether those are the outer centers.
    std::optional<bool> aligns_corners{};
};

const place_list& list_of(const places& at);

} // namespace detail

/// Where each voxel of an output lies in the input, in voxels, with centers at whole numbers. It owns no memory. Where
/// it has one item, that serves for every item of a batch.
class places {
public:
    /// A map from the output's indices. A displacement field in it is on the device that reads it.
    places(const transform& output_to_input) : list_{.map = output_to_input} {}
    places(const affine& output_to_input) : list_{.map = output_to_input} {}

    /// An affine map for each item, of floats. A row for each axis of the input holds a factor for each axis of the
    /// output, x first, and then a shift: the extent is 4 x 3 x items for volumes, and 3 x 2 x items for images. They
    /// may be on the device, or in host memory, which is read during the call.
    static places matrices(const any_view& entries);
    /// A point for each voxel of the output, whose channels are its coordinates, x first. `to_voxels` is applied to it.
    static places points(const batch_view& coordinates, const affine& to_voxels = {});
    /// Points of PyTorch's grid_sample, where -1 and 1 are the input's outer edges, or with `align_corners` its outer
    /// centers. They are taken to voxels with PyTorch's roundings, in float32 unless they are float64.
    static places normalized(const batch_view& coordinates, bool align_corners);
    /// Like points(), where each is added to its voxel's index.
    static places displacements(const batch_view& offsets, const affine& to_voxels = {});

    /// With these, gather() gives how fast the samples change as the places' own numbers move by `direction`, which has
    /// their shape. scatter() and gradient() are then the adjoint and the gradient of that.
    places along(const batch_view& direction) const;

private:
    friend const detail::place_list& detail::list_of(const places& at);

    explicit places(detail::place_list list) : list_(std::move(list)) {}

    detail::place_list list_;
};

/// Samples `input` at the places. Both sides have the same items and channels, and any types. Sums are float64 if
/// either is float64 or an integer of 32 bits or more, and else float32. Integers round half away from zero, and
/// saturate. The nearest and label filters move values unchanged; label has no adjoint and no gradient.
void gather(device on, const batch_view& input, const places& at, const batch_view& samples,
            const sampling_options& how = {});
void gather_async(const batch_view& input, const places& at, const batch_view& samples, const sampling_options& how,
                  view<std::byte> workspace, const stream& in);
bytes gather_workspace(const batch_view& input, const batch_view& samples, const sampling_options& how);

/// The adjoint of gather() with a fill of zero: each sample is spread over the voxels that it would be read from.
/// Every voxel of `voxels` is written. The result has the same bits in every run and on both back ends.
void scatter(device on, const batch_view& samples, const places& at, const batch_view& voxels,
             const sampling_options& how = {});
void scatter_async(const batch_view& samples, const places& at, const batch_view& voxels, const sampling_options& how,
                   view<std::byte> workspace, const stream& in);
bytes scatter_workspace(const batch_view& samples, const batch_view& voxels, const sampling_options& how);

/// The gradient, with respect to the places' own numbers, of the sum of gather()'s samples times `weights`. `result`
/// has the shape of those numbers; for an `affine`, that of one of matrices(). Sums have a fixed order.
void gradient(device on, const batch_view& input, const places& at, const batch_view& weights, const batch_view& result,
              const sampling_options& how = {});
void gradient_async(const batch_view& input, const places& at, const batch_view& weights, const batch_view& result,
                    const sampling_options& how, view<std::byte> workspace, const stream& in);
bytes gradient_workspace(const batch_view& input, const places& at, const batch_view& weights,
                         const sampling_options& how);

/// The coefficients of the spline through the values, for calls with `.prefilter = false` and for sampler_of(). Other
/// filters' coefficients are the values. Any smoothing comes first. `to` may be `from` itself.
void prefilter(device on, const batch_view& from, const batch_view& to, const sampling_options& how);
void prefilter_async(const batch_view& from, const batch_view& to, const sampling_options& how,
                     view<std::byte> workspace, const stream& in);
/// The adjoint of prefilter() with a fill of zero.
void prefilter_adjoint(device on, const batch_view& from, const batch_view& to, const sampling_options& how);
void prefilter_adjoint_async(const batch_view& from, const batch_view& to, const sampling_options& how,
                             view<std::byte> workspace, const stream& in);
/// For both.
bytes prefilter_workspace(const batch_view& from, const batch_view& to, const sampling_options& how);

} // namespace texspan::volume

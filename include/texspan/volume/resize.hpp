#pragma once

// Resizing as scikit-image does with mode="edge": the outer edges of both sides coincide, and the edges' values
// continue beyond them. Memory, types and the `_async` forms are as in sampling.hpp.

#include <texspan/volume/sampling.hpp>

namespace texspan::volume {

struct resize_options {
    /// Along x, y and z.
    std::array<filter_mode, 3> filters{filter_mode::linear, filter_mode::linear, filter_mode::linear};
    /// First smooths each axis that shrinks, by a Gaussian of (factor - 1) / 2 voxels.
    bool antialias = false;
};

/// Both sides have the same items and channels.
void resize(device on, const batch_view& from, const batch_view& to, const resize_options& how = {});
void resize_async(const batch_view& from, const batch_view& to, const resize_options& how, view<std::byte> workspace,
                  const stream& in);
bytes resize_workspace(const batch_view& from, const batch_view& to, const resize_options& how);

/// The adjoint of resizing `to` into `from`.
void resize_adjoint(device on, const batch_view& from, const batch_view& to, const resize_options& how = {});
void resize_adjoint_async(const batch_view& from, const batch_view& to, const resize_options& how,
                          view<std::byte> workspace, const stream& in);
bytes resize_adjoint_workspace(const batch_view& from, const batch_view& to, const resize_options& how);

/// Gives each voxel of `labels` the number of the channel whose linearly resized score is highest: the first on a tie,
/// or the first that is NaN. No resized score is stored. `labels` has one channel, of a type that holds those numbers.
/// Sides in host memory go through a GPU in bricks, which take at most `memory`: by default, what suits the device.
void resize_argmax(device on, const batch_view& scores, const batch_view& labels, std::optional<bytes> memory = {});
void resize_argmax_async(const batch_view& scores, const batch_view& labels, const stream& in);

/// Resizes with filter::label. Both sides have the same type.
void resize_labels(device on, const batch_view& from, const batch_view& to);
void resize_labels_async(const batch_view& from, const batch_view& to, const stream& in);

} // namespace texspan::volume

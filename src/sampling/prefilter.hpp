#pragma once

// Smoothing, and a spline's prefilter, over the planes of a batch.

#include "sampling/memory.hpp"

#include <texspan/volume/sampling.hpp>

namespace texspan::volume::detail {

/// Takes its memory from a workspace, when it is made.
class batch_prefilter {
public:
    /// With `holds_result`, it also has room for coefficients().
    batch_prefilter(const batch_view& shape, const sampling_options& how, bool in_float64, bool holds_result,
                    workspace_parts& parts);

    /// Whether it changes any value.
    bool is_needed() const { return !smoothed_axes_.empty() || !spline_axes_.empty(); }

    /// Dense memory for each plane of the batch.
    batch_view coefficients() const { return coefficients_; }

    /// `to` may be `from`.
    void run(const batch_view& from, const batch_view& to, bool transposed, const stream& in) const;
    /// Leaves the result in the workspace, and returns it.
    batch_view run(const batch_view& from, const stream& in) const;

private:
    any_view run_passes(const any_view& from, const any_view& to, bool transposed, const stream& in) const;
    template <class Real>
    any_view run_passes_in(const any_view& from, const any_view& to, bool transposed, const stream& in) const;

    sampling_options how_;
    std::vector<int> smoothed_axes_;
    std::vector<int> spline_axes_;
    any_view first_;
    any_view second_;
    batch_view coefficients_;
};

} // namespace texspan::volume::detail

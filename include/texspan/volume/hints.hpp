#pragma once

// Signs that a resampling is not the one that was meant.

#include <texspan/volume/transform.hpp>

#include <map>
#include <optional>

namespace texspan::volume {

/// If no voxel of the output can read the input: the least and the greatest corner of the box that they read instead,
/// in the input's voxels. The fields of `output_to_input` are in host memory.
std::optional<std::array<vector3, 2>> missed_box(const transform& output_to_input, extent3 output, extent3 input);

/// Whether a filter would blend voxels, because the map does not take whole indices to whole indices.
bool falls_between_voxels(const transform& output_to_input);

/// Tells a map of labels from a picture, by its level stretches with unrelated values.
class label_detector {
public:
    /// Looks at a few lines of a volume, or of a part of it, in host memory. Only one channel of integers counts.
    void add(const any_view& voxels);

    bool looks_like_labels() const;

private:
    void add_line(const any_view& voxels, index3 start, int axis);

    std::int64_t short_runs_ = 0;
    std::int64_t long_runs_ = 0;
    /// How often long runs of these two values meet.
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> borders_;
};

} // namespace texspan::volume

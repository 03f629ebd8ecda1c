// What a resampling does by default, and the signs of a mistake.

#include "../1.0/check.hpp"

#include <texspan/volume/defaults.hpp>
#include <texspan/volume/hints.hpp>

namespace ts = texspan;

int main() {
    const ts::volume::description atlas{.grid = {{400, 1, 1}}, .stored = {ts::scalar::uint8}, .labels = true};
    const ts::volume::affine half_step{{{{1, 0, 0, 0.5}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};
    CHECK(ts::volume::default_filter(atlas) == ts::filter_mode::nearest);
    const ts::volume::description blended = ts::volume::resampled(atlas, atlas, half_step, ts::filter_mode::linear);
    CHECK(!blended.labels && blended.stored.type == ts::scalar::float32);
    CHECK(ts::volume::falls_between_voxels(half_step));
    CHECK(!ts::volume::missed_box(half_step, atlas.grid.extent, atlas.grid.extent));

    std::vector<std::uint8_t> regions(400);
    for (std::size_t i = 0; i < regions.size(); ++i) {
        regions[i] = static_cast<std::uint8_t>(i / 10 * 3 % 7);
    }
    ts::volume::label_detector detector;
    detector.add(ts::view{regions, atlas.grid.extent});
    CHECK(detector.looks_like_labels());
}

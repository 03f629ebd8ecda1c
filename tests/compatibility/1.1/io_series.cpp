// Other grids, parts of a volume, and frames that each have a transform.

#include "../1.0/check.hpp"

#include <texspan/io/series.hpp>
#include <texspan/volume/regrid.hpp>
#include <texspan/volume/volume.hpp>

#include <cmath>

#include <unistd.h>

namespace ts = texspan;

int main() {
    const ts::volume::grid row{.extent = {4, 1, 1}};
    CHECK(ts::volume::part_of(row, {{1, 0, 0}, {2, 1, 1}}).to_world({0, 0, 0})[0] == 1);
    CHECK(ts::volume::reoriented(row, "ALS").extent.height == 4);
    const ts::volume::grid stack = ts::volume::deskewed({.extent = {4, 1, 3}}, 60, 0);
    CHECK(std::abs(stack.to_world({0, 0, 2})[0] - 1) < 1e-9);
    CHECK(ts::volume::squared(stack).extent.width == 5);
    const ts::volume::transform maps[]{{}, ts::volume::affine{{{{1, 0, 0, 1}, {0, 1, 0, 0}, {0, 0, 1, 0}}}}};
    CHECK(ts::volume::box_to_fit(maps, row.extent).extent.width == 5);

    const std::filesystem::path folder =
        std::filesystem::temp_directory_path() / ("texspan_series_" + std::to_string(::getpid()));
    std::filesystem::create_directory(folder);
    const std::vector<std::filesystem::path> files(3, folder / "row.nii");
    std::vector<float> values{1, 3, 5, 7};
    const auto first = ts::io::create(files[0], {.grid = row});
    first->write(0, {}, ts::view{values, row.extent});
    first->commit();

    const auto joined = ts::io::open_joined(files);
    const ts::volume::selection wanted{
        .box = ts::box3{{}, row.extent}, .bin = {2, 1, 1}, .first_frame = 1, .frames = 2};
    const auto part = ts::volume::selected(*joined, wanted);
    const auto about = ts::volume::resampled(part->describe(), part->describe(), maps, ts::filter_mode::linear);
    const auto second = ts::io::create(folder / "moved.nii", about);
    ts::volume::resample_frames(*part, *second, about, maps, {}, {.devices = {ts::device::cpu()}});
    second->commit();
    ts::io::open(folder / "moved.nii")->read(1, {}, ts::view{values, row.extent}.box({{}, about.grid.extent}));
    std::filesystem::remove_all(folder);
    CHECK(values[0] == 6 && values[1] == 0);
}

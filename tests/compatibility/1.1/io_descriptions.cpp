// What a description says of a file beyond its grid, in a new folder of the current one.

#include "../1.0/check.hpp"

#include <texspan/io/io.hpp>
#include <texspan/io/tables.hpp>

namespace ts = texspan;
namespace fs = std::filesystem;

int main() {
    fs::remove_all("compatibility_descriptions");
    fs::create_directory("compatibility_descriptions");
    fs::current_path("compatibility_descriptions");

    const ts::volume::description plain;
    CHECK(!plain.unknown_orientation && !plain.unknown_unit && !plain.unknown_spacing[2] && !plain.image_stack);
    CHECK(!plain.color && plain.channel_names.empty() && !plain.vectors_to_ras && !plain.header);

    const std::vector<float> coordinates{1, 2, 3, 4};
    ts::io::write_npy("points.npy", ts::view{coordinates, {4}}, {2, 2});
    const ts::io::point_list list = ts::io::read_points("points.npy");
    CHECK(list.columns == 2 && list.points[1] == ts::volume::vector3{3, 4, 0});
}

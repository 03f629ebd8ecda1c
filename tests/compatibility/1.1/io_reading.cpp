// The options for DICOM, which other formats ignore, and points as text.

#include "../1.0/check.hpp"

#include <texspan/io/io.hpp>
#include <texspan/io/tables.hpp>

#include <fstream>

namespace ts = texspan;

int main() {
    std::ofstream{"compatibility_reading.csv"} << "name,z,y,x\nfirst,3,2,1\n";
    const ts::io::point_list list = ts::io::read_points("compatibility_reading.csv");
    CHECK(list.columns == 3 && list.points == std::vector<ts::volume::vector3>{{1, 2, 3}});

    const std::vector<float> values{1, 2, 3};
    ts::io::write_npy("compatibility_reading.npy", ts::view{values, {3}}, {3});
    ts::io::convert("compatibility_reading.npy", "compatibility_reading.mgz", {.series = "4", .even_gaps = true});
    CHECK(ts::io::open("compatibility_reading.mgz")->describe().grid.extent.width == 3);
}

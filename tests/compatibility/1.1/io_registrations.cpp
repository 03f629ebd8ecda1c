// Chains of registrations, statistics and units, in a new folder of the current one.

#include "../1.0/check.hpp"

#include <texspan/io/io.hpp>
#include <texspan/io/statistics.hpp>
#include <texspan/io/units.hpp>

#include <fstream>

namespace ts = texspan;
namespace fs = std::filesystem;

int main() {
    fs::remove_all("compatibility_registrations");
    fs::create_directory("compatibility_registrations");
    fs::current_path("compatibility_registrations");

    std::ofstream{"itk.txt"} << "Transform: TranslationTransform_double_3_3\nParameters: 1 0 0\n";
    std::ofstream{"fsl.mat"} << "1 0 0 0\n0 1 0 2\n0 0 1 0\n0 0 0 1\n";
    std::ofstream{"warp.mha"} << "NDims = 3\nDimSize = 1 1 1\nElementSpacing = 9 9 9\nElementNumberOfChannels = 3\n"
                                 "BinaryData = False\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n0 0 3\n";
    const ts::volume::description array{.grid = {{3, 2, 1}}};
    ts::io::registration chain{array, array};
    chain.add_warp("warp.mha");
    chain.add_transform("itk.txt");
    chain.add_via(array);
    chain.add_flirt("fsl.mat");
    chain.add_via(array);
    chain.add(ts::volume::affine{});
    const auto box = ts::volume::missed_box(chain.in_world(), {1, 1, 1}, array.grid.extent);
    CHECK(box && box->front() == ts::volume::vector3{1, -2, 3});

    std::ofstream{"fnirt.nrrd"} << "NRRD0005\ntype: float\ndimension: 4\nsizes: 1 1 1 3\nspace: RAS\nencoding: text\n"
                                   "space directions: (-9,0,0) (0,9,0) (0,0,9) none\n\n0 0 5\n";
    std::ofstream{"list.txt"} << "fsl.mat\nfsl.mat\n";
    ts::io::registration series{array, array};
    series.add_fnirt("fnirt.nrrd");
    series.add_flirt("list.txt");
    const std::vector<ts::io::registration> frames = series.each_frame();
    CHECK(frames.size() == 2);
    const auto last = ts::volume::missed_box(frames.back().in_world(), {1, 1, 1}, array.grid.extent);
    CHECK(last && last->front() == ts::volume::vector3{2, -2, 5});

    const ts::io::statistics values = ts::io::summarize(*ts::io::open("warp.mha"));
    CHECK(values.min == 0 && values.max == 3 && values.mean == 1 && values.nan_count == 0);
    CHECK(values.deviation > 1.41 && values.deviation < 1.42);
    CHECK(ts::io::length_unit("microns") == 1e-3 && ts::io::length_unit_name(1e-3) == "um");
}

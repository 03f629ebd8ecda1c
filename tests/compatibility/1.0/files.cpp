// Volume files and registrations, in a new folder of the current one.

#include "check.hpp"

#include <texspan/io/files.hpp>
#include <texspan/io/io.hpp>
#include <texspan/io/transforms.hpp>

#include <fstream>

namespace ts = texspan;
namespace fs = std::filesystem;

namespace {

constexpr ts::extent3 sides{3, 2, 1};

template <class T>
void save(const fs::path& file, const std::vector<T>& values, int intent_code = 0) {
    const ts::volume::description about{.grid = {sides},
                                        .placement = ts::volume::placement::world,
                                        .stored = ts::format_of<T>,
                                        .intent_code = intent_code};
    const std::unique_ptr<ts::volume::sink> sink =
        ts::io::create(file, about, ts::io::write_options{.inputs = {}, .warn = {}});
    sink->write(0, {}, ts::view{values, sides});
    sink->commit();
}

template <class T>
std::vector<T> contents(const std::unique_ptr<ts::volume::source>& source) {
    std::vector<T> values(6);
    source->read(0, {}, ts::view{values, sides});
    return values;
}

void volumes() {
    const std::vector<std::uint8_t> values{1, 2, 3, 4, 5, 6};
    save("a.nii.gz", values);
    for (const ts::io::xform xform : {ts::io::xform::automatic, ts::io::xform::sform, ts::io::xform::qform}) {
        CHECK(contents<std::uint8_t>(ts::io::open("a.nii.gz", {.xform = xform})) == values);
    }

    double done = 0;
    ts::io::convert("a.nii.gz", "a.raw", {}, [&](double share) { done = share; });
    const ts::io::warning_handler unexpected = [](const std::string& message) { CHECK(message.empty()); };
    const ts::io::read_options how{.raw_extent = sides,
                                   .raw_type = ts::scalar::uint8,
                                   .spacing = ts::volume::vector3{2, 2, 2},
                                   .xform = ts::io::xform::automatic,
                                   .warn = unexpected};
    const auto raw = ts::io::open("a.raw", how);
    CHECK(done == 1 && contents<std::uint8_t>(raw) == values && raw->describe().grid.spacing()[0] == 2);

    ts::io::write_png("a.png", ts::view{values, sides});
    CHECK(contents<std::uint8_t>(ts::io::open("a.png")) == values);
    static_assert(std::is_base_of_v<ts::error, ts::io::file_error>);
    CHECK(throws<ts::io::file_error>([] { ts::io::open("absent.nii"); }));
}

void registrations() {
    std::ofstream{"itk.txt"} << "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
                                "Parameters: 1 0 0 0 1 0 0 0 1 1 2 3\nFixedParameters: 0 0 0\n";
    CHECK(ts::io::read_transform("itk.txt")({0, 0, 0}) == ts::volume::vector3{-1, -2, 3});
    std::ofstream{"fsl.mat"} << "1 0 0 0\n0 1 0 2\n0 0 1 0\n0 0 0 1\n";
    CHECK(ts::io::read_flirt("fsl.mat", {sides}, {sides})({0, 0, 0}) == ts::volume::vector3{0, -2, 0});

    using offset = ts::vec<float, 3>;
    save("warp.nii", std::vector<offset>(6, {1, 2, 3}), 1007);
    CHECK(contents<offset>(ts::io::open_displacement("warp.nii", {}))[5] == offset{-1, -2, 3});
}

} // namespace

int main() {
    fs::remove_all("compatibility_files");
    fs::create_directory("compatibility_files");
    fs::current_path("compatibility_files");
    volumes();
    registrations();
}

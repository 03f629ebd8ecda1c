// Besides the sanitizers' faults, these count: any exception but file_error, a message of several lines, a box that
// differs from the same voxels of the whole, and an output that does not read back.

#include "fuzz/targets.hpp"

#include <texspan/io/transforms.hpp>

#include "check/signature.hpp"
#include "fuzz/private_folder.hpp"
#include "io/voxels.hpp"
#include "io/words.hpp"
#include "legacy/symbol_uses.hpp"
#include <texspan/io/tables.hpp>

#include <algorithm>
#include <cstring>

namespace texspan::fuzz {
namespace {

using std::filesystem::path;

constexpr std::int64_t largest_whole = 256 << 10;

void require(bool holds, std::string_view fault) {
    if (!holds) {
        fmt::print(stderr, "fault: {}\n", fault);
        std::abort();
    }
}

bool accepts(const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const io::file_error& problem) {
        require(std::strchr(problem.what(), '\n') == nullptr, "a message has several lines");
        return false;
    }
}

/// An input of several files has this between them.
std::vector<std::string_view> files_in(std::string_view input) {
    constexpr std::string_view separator = "<next file>";
    std::vector<std::string_view> files;
    for (std::size_t end = 0; files.size() < 8 && (end = input.find(separator)) != std::string_view::npos;) {
        files.push_back(input.substr(0, end));
        input.remove_prefix(end + separator.size());
    }
    files.push_back(input);
    return files;
}

std::string read_box(volume::source& source, std::int64_t frame, const box3& box) {
    const format stored = source.describe().stored;
    std::string voxels(static_cast<std::size_t>(box.extent.count() * stored.size_bytes()), '\0');
    source.read(frame, box.origin, {voxels.data(), stored, box.extent});
    return voxels;
}

/// Returns the last frame, or nothing if the volume is large.
std::string read_voxels(volume::source& source) {
    const volume::description& about = source.describe();
    const extent3 size = about.grid.extent;
    const bool small = io::payload_size(about) <= largest_whole;
    std::string whole = small ? read_box(source, about.frames - 1, {{}, size}) : "";
    const std::string last =
        read_box(source, about.frames - 1, {{size.width - 1, size.height - 1, size.depth - 1}, {1, 1, 1}});
    require(!small || whole.ends_with(last), "the last voxel differs when it is read alone");
    source.verify();
    return whole;
}

/// `choice` picks the format to convert to, if any: most runs go to the reader alone.
bool reads(const path& file, const private_folder& folder, std::size_t choice) {
    constexpr std::array outputs{"out.nii", "out.nii.gz", "out.nrrd", "out.mha",
                                 "out.mrc", "out.mgz",    "out.tif",  "out.ome.tif"};
    volume::description about;
    std::string voxels;
    const bool accepted = accepts([&] {
        const auto source = io::open(file);
        about = source->describe();
        voxels = read_voxels(*source);
    });
    choice %= 4 * outputs.size();
    if (voxels.empty() || choice >= outputs.size() || about.frames * about.grid.extent.depth > 64) {
        return accepted;
    }
    if (const path output = folder.path() / outputs.at(choice); accepts([&] { io::convert(file, output); })) {
        const auto written = io::open(output);
        const volume::description& found = written->describe();
        require(found.grid.extent == about.grid.extent && found.frames == about.frames, "an output has another size");
        require(found.stored != about.stored || io::is_scaled(about) || read_voxels(*written) == voxels,
                "an output has other voxels");
    }
    return true;
}

/// Saves the input's files under `names`, and reads the first.
bool reads_as(std::string_view input, std::string_view names) {
    const private_folder folder;
    const std::vector<std::string_view> each = io::split(names);
    const std::vector<std::string_view> files = files_in(input);
    for (std::size_t i = 0; i < std::min(files.size(), each.size()); ++i) {
        folder.save(each[i], files[i]);
    }
    return reads(folder.path() / each[0], folder, std::hash<std::string_view>{}(input));
}

bool nifti(std::string_view input) {
    return reads_as(input, files_in(input).size() == 1 ? "a.nii" : "a.hdr a.img");
}

bool npy(std::string_view input) {
    const bool as_volume = reads_as(input, "a.npy");
    const private_folder folder;
    return accepts([&] { io::read_points(folder.save("a.npy", input)); }) || as_volume;
}

bool points(std::string_view input) {
    const private_folder folder;
    return accepts([&] { io::read_points(folder.save("a.csv", input)); });
}

bool dicom(std::string_view input) {
    const private_folder folder;
    for (int number = 0; const std::string_view file : files_in(input)) {
        folder.save(std::to_string(number++), file);
    }
    return reads(folder.path(), folder, std::hash<std::string_view>{}(input)) ||
           accepts([&] { read_voxels(*io::open(folder.path(), {.series = "1", .even_gaps = true})); });
}

/// A picture, and then the names of the slices that are copies of it, one a line.
bool slices(std::string_view input) {
    const private_folder folder;
    const std::vector<std::string_view> files = files_in(input);
    std::vector<std::string_view> names = io::split(files.back(), "\n");
    names.resize(std::min<std::size_t>(names.size(), 8));
    for (const std::string_view name : names) {
        if (name.find_first_of({"/\0", 2}) == std::string_view::npos) {
            folder.save(fmt::format("{}.png", name.substr(0, 100)), files.front());
        }
    }
    return reads(folder.path(), folder, std::hash<std::string_view>{}(input));
}

bool transform(std::string_view input) {
    const private_folder folder;
    const path file = folder.save("a.mat", input);
    const bool as_itk = accepts([&] { io::read_transform(file); });
    return accepts([&] { io::read_flirt(file, {}, {}); }) || as_itk;
}

/// A kernel's symbol, or a fatbinary.
bool device_code(std::string_view input) {
    if (input.starts_with("_Z")) {
        return !check::parse_signature(std::string{input.substr(0, 100)}.c_str()).parameters.empty();
    }
    // A program has only a fatbinary's address, so the two sizes in its header must be true.
    constexpr std::uint16_t header_size = 16;
    if (input.size() < header_size) {
        return false;
    }
    std::vector<char> code{input.begin(), input.end()};
    const std::uint64_t size = code.size() - header_size;
    std::memcpy(&code[6], &header_size, sizeof header_size);
    std::memcpy(&code[8], &size, sizeof size);
    legacy::symbol_uses uses;
    uses.add(code.data(), 90);
    const auto reached = uses.reachable_from("kernel");
    return reached && reached->contains("reference");
}

constexpr std::array<std::pair<std::string_view, target>, 12> targets{{
    {"device_code", device_code},
    {"dicom", dicom},
    {"metaimage", [](std::string_view input) { return reads_as(input, "a.mhd 1.raw 2.raw"); }},
    {"mgh", [](std::string_view input) { return reads_as(input, "a.mgh"); }},
    {"mrc", [](std::string_view input) { return reads_as(input, "a.mrc"); }},
    {"nifti", nifti},
    {"npy", npy},
    {"nrrd", [](std::string_view input) { return reads_as(input, "a.nrrd 1.raw 2.raw"); }},
    {"points", points},
    {"slices", slices},
    {"tiff", [](std::string_view input) { return reads_as(input, "a.tif b.tif"); }},
    {"transform", transform},
}};

} // namespace

target chosen_target(int count, char** arguments) {
    for (const std::string_view argument : std::span{arguments, static_cast<std::size_t>(count)}) {
        for (const auto& [name, run] : targets) {
            if (argument == fmt::format("--target={}", name)) {
                return run;
            }
        }
    }
    fmt::print(stderr, "Name one of the targets of tests/fuzz/targets.cpp with --target=NAME.\n");
    std::exit(2);
}

} // namespace texspan::fuzz

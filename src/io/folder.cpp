// A folder of slices: DICOM, TIFF or PNG.

#include "io/formats.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

constexpr std::string_view digits = "0123456789";

/// A name as its runs of digits, and what is left with # for each run.
struct numbered_name {
    path file;
    std::string pattern{};
    std::vector<std::int64_t> numbers{};

    explicit numbered_name(path name) : file(std::move(name)) {
        const std::string stem = lower(file.stem().string());
        for (const std::string_view rest = stem; const char& letter : rest) {
            const bool digit = digits.find(letter) != std::string_view::npos;
            if (!digit) {
                pattern += letter;
            } else if (&letter == rest.data() || digits.find(*(&letter - 1)) == std::string_view::npos) {
                pattern += '#';
                numbers.push_back(letter - '0');
            } else {
                numbers.back() = numbers.back() % 100'000'000'000'000'000 * 10 + (letter - '0');
            }
        }
    }

    std::string shown() const { return file.filename().string(); }
};

/// Throws unless the names differ in one number only, which rises in equal steps.
std::vector<path> in_numeric_order(const std::vector<path>& files) {
    std::vector<numbered_name> names{files.begin(), files.end()};
    std::ranges::sort(names, {}, [](const numbered_name& name) { return std::tie(name.numbers, name.file); });
    std::optional<std::size_t> counter;
    std::int64_t step = INT64_MAX;
    for (std::size_t i = 1; i < names.size(); ++i) {
        const numbered_name& before = names[i - 1];
        const numbered_name& after = names[i];
        const bool alike = before.pattern == after.pattern && before.numbers.size() == after.numbers.size();
        bool one_series = alike && before.numbers != after.numbers;
        for (std::size_t n = 0; one_series && n < after.numbers.size(); ++n) {
            if (before.numbers[n] != after.numbers[n]) {
                counter = counter.value_or(n);
                one_series = n == counter;
                step = std::min(step, after.numbers[n] - before.numbers[n]);
            }
        }
        if (!one_series) {
            fail("it holds more than one series, as {} and {} show: the slices' names must differ in one number only",
                 before.shown(), after.shown());
        }
    }
    std::vector<path> ordered;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0 && names[i].numbers[*counter] - names[i - 1].numbers[*counter] != step) {
            fail("a slice is missing between {} and {}", names[i - 1].shown(), names[i].shown());
        }
        ordered.push_back(names[i].file);
    }
    return ordered;
}

class slice_reader final : public reader {
public:
    slice_reader(const path& folder, std::vector<path> slices, const read_options& options)
        : reader(folder, {}), slices_(std::move(slices)), open_(open_reader(slices_[0], {.warn = options.warn})) {
        about = open_->about;
        if (about.grid.extent.depth > 1 || about.frames > 1) {
            fail("{} is a stack, not a slice: name that file and not its folder", slices_[0].filename().string());
        }
        watch(slices_[0]);
        for (std::size_t z = 1; z < slices_.size(); ++z) {
            watch(slices_[z]);
            slice(z);
        }
        about.grid.extent.depth = std::ssize(slices_);
        about.axes = 3;
        if (about.placement != placement::none && !options.spacing && slices_.size() > 1) {
            warn(options.warn, folder,
                 fmt::format("the distance between slices is taken to be {:g} mm; --input-spacing gives another",
                             about.grid.spacing()[2]));
        }
    }

    bool reads_regions() const override { return open_->reads_regions(); }

private:
    reader& slice(std::size_t z) {
        if (z != current_) {
            std::unique_ptr<reader> next = open_reader(slices_[z], {});
            const description& found = next->about;
            const extent3 size{about.grid.extent.width, about.grid.extent.height};
            if (found.grid.extent != size || found.frames != 1 || found.stored != about.stored ||
                found.slope != about.slope || found.intercept != about.intercept) {
                fail("its slices differ in size, type or scaling: {} is {} of {}, and {} is {} of {}",
                     slices_[z].filename().string(), text(found.grid.extent), to_string(found.stored),
                     slices_[0].filename().string(), text(size), to_string(about.stored));
            }
            open_ = std::move(next);
            current_ = z;
        }
        return *open_;
    }

    void read_box(std::int64_t, index3 origin, const any_view& to) override {
        for (std::int64_t z = 0; z < to.extent().depth; ++z) {
            slice(static_cast<std::size_t>(origin.z + z)).read(0, {origin.x, origin.y}, to.layer(z));
        }
    }

    std::vector<path> slices_;
    std::unique_ptr<reader> open_;
    std::size_t current_ = 0;
};

} // namespace

std::unique_ptr<reader> open_folder(const path& folder, const read_options& options) {
    std::vector<path> files;
    for (const auto& entry : std::filesystem::directory_iterator{folder}) {
        const std::string name = lower(entry.path().filename().string());
        if (!entry.is_directory() && !name.starts_with('.') && name != "dicomdir" && name != "thumbs.db" &&
            name != "desktop.ini") {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    std::vector<path> dicom;
    std::vector<path> tiff;
    std::vector<path> png;
    std::vector<path> others;
    for (const path& file : files) {
        (has_extension(file, tiff_extensions) ? tiff
         : has_extension(file, ".png")        ? png
         : is_dicom(file)                     ? dicom
                                              : others)
            .push_back(file);
    }
    if (!dicom.empty()) {
        // DICOM files often have no extension, so one of these may be a damaged slice.
        if (!others.empty()) {
            warn(options.warn, folder,
                 fmt::format("files that are not DICOM are left out: {} of them, such as {}", others.size(),
                             others[0].filename().string()));
        }
        return open_dicom(folder, dicom, options);
    }
    if (tiff.empty() && png.empty()) {
        fail("the folder holds no DICOM, TIFF or PNG slices (its subfolders are not searched)");
    }
    return std::make_unique<slice_reader>(folder, in_numeric_order(tiff.size() >= png.size() ? tiff : png), options);
}

} // namespace texspan::io

// A folder of slices: DICOM, TIFF or PNG.

#include "io/formats.hpp"
#include "io/numbered_files.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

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
    const std::vector<path> files = files_in(folder);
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
    return std::make_unique<slice_reader>(folder, in_numeric_order(tiff.size() >= png.size() ? tiff : png, "slice"),
                                          options);
}

} // namespace texspan::io

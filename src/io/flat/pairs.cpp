#include "io/flat/pairs.hpp"

#include "io/words.hpp"

namespace texspan::io {
namespace {

struct kind {
    const char* key;
    const char* name;
    needs need;
};

constexpr std::array kinds{kind{"diffusion", "diffusion gradients and b-value", needs::directions},
                           kind{"pairs", "key-value pairs", needs::nothing},
                           kind{"remarks", "", needs::nothing},
                           kind{"earlier header", "", needs::voxels},
                           kind{"segments", "segments' names and colors", needs::nothing},
                           kind{"segment extents", "", needs::voxels}};

/// ITK copies the fields of the header that it read into the one that it writes. Their keys start with these.
constexpr std::string_view copied_by_itk =
    "itk_ nrrd_ nifti_type aux_file bitpix cal_m datatype dim[ dim_info intent_ pixdim[ qfac qform_code qoffset_ "
    "qto_xyz quatern_ scl_ sform_code slice_code slice_duration slice_end slice_start srow_ toffset vox_offset "
    "xyzt_units";

std::string_view kind_of(std::string_view key, std::string_view value) {
    if (key.starts_with("dwmri_") || (key == "modality" && lower(value).ends_with("dwmri"))) {
        return "diffusion";
    }
    if (key.starts_with("segment")) {
        return key.find("extent") != std::string_view::npos ? "segment extents" : "segments";
    }
    static const std::vector<std::string_view> starts = split(copied_by_itk);
    if (std::ranges::any_of(starts, [&](std::string_view start) { return key.starts_with(start); })) {
        return "earlier header";
    }
    const bool remark = key == "content" || key == "comment" || key == "descrip" || key == "name" || key == "modality";
    return remark ? "remarks" : "pairs";
}

} // namespace

void key_value_pairs::add(std::string_view key, std::string_view value, std::string_view line) {
    lines_[kind_of(key, value)].append(line) += '\n';
}

void key_value_pairs::carry(const char* format, file_header& rest) const {
    for (const kind& each : kinds) {
        if (const auto found = lines_.find(each.key); found != lines_.end()) {
            rest.fields.push_back({format, each.name, each.need, each.key, found->second});
            rest.fields.back().counts_frames = found->first == "diffusion";
        }
    }
}

std::string kept_pairs(const description& about) {
    std::string lines;
    for (const kind& each : kinds) {
        if (about.labels || !std::string_view{each.key}.starts_with("segment")) {
            lines += field_of(about, each.key).value_or("");
        }
    }
    return lines;
}

} // namespace texspan::io

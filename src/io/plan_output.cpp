#include "io/formats.hpp"
#include "io/losses.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

enum class types { all, no_float16, mrc };

struct output_format {
    const char* name;
    std::string_view extensions;
    affine (*plan)(flat_plan&);
    io::types types;
    bool holds_timing;
};

affine plan_raw(flat_plan&) {
    return {};
}

constexpr std::array output_formats{
    output_format{"NIfTI", ".nii .nii.gz", plan_nifti, types::no_float16, true},
    output_format{"NRRD", ".nrrd .nhdr", plan_nrrd, types::no_float16, true},
    output_format{"MetaImage", ".mha .mhd", plan_metaimage, types::no_float16, true},
    output_format{"MRC", ".mrc .map .rec", plan_mrc, types::mrc, false},
    output_format{"TIFF", ".tif .tiff", plan_tiff, types::all, true},
    output_format{".npy", ".npy", plan_npy, types::all, false},
    output_format{"a raw file", ".raw", plan_raw, types::all, false},
};

const output_format& format_for(const path& file) {
    for (const output_format& each : output_formats) {
        if (has_extension(file, each.extensions)) {
            return each;
        }
    }
    fail("a volume cannot be written in this format: end the name with .nii, .nii.gz, .nrrd, .nhdr, .mha, .mhd, .mrc, "
         ".map, .tif, .npy or .raw");
}

/// ITK takes the vectors of every NRRD and MetaImage file as LPS, and NIfTI has a code only for RAS.
bool needs_lps_vectors(const description& given, const output_format& kind) {
    if (!given.vectors_to_ras || given.vectors_to_ras == flip_lps() || given.stored.channels < 2 ||
        given.stored.channels > 3) {
        return false;
    }
    return kind.plan == plan_metaimage || (kind.plan == plan_nrrd && !field_of(given, "frame")) ||
           (kind.plan == plan_nifti && given.vectors_to_ras != affine{});
}

description as_written(const description& given, const output_format& kind) {
    description written = given;
    scalar& type = written.stored.type;
    if (is_scaled(given) && kind.plan != plan_nifti) {
        type = scales_within_float32(given) ? scalar::float32 : scalar::float64;
    }
    if (needs_lps_vectors(given, kind)) {
        written.vectors_to_ras = flip_lps();
        written.intent_code = 0;
        type = type == scalar::float32 && !is_scaled(given) ? type : scalar::float64;
    }
    if (kind.types == types::mrc) {
        type = type == scalar::uint8 ? scalar::uint16 : detail::size_of(type) > 2 ? scalar::float32 : type;
    } else if (kind.types == types::no_float16 && type == scalar::float16) {
        type = scalar::float32;
    }
    if (kind.plan != plan_nifti || type != given.stored.type || written.vectors_to_ras != given.vectors_to_ras) {
        written.slope = 1;
        written.intercept = 0;
    }
    return written;
}

/// A name for the data beside a header, which belongs to no other volume.
path choose_data_file(const path& header, const std::vector<path>& spared) {
    const std::vector<path> replaced = data_files_of(header);
    std::string stem{trimmed(header.stem().string())};
    // Readers take these for a pattern, a list or the end of the line.
    std::ranges::replace_if(stem, [](unsigned char c) { return c == '%' || c < ' '; }, '_');
    if (lower(stem).starts_with("list") || lower(stem).starts_with("local")) {
        stem = fmt::format("_{}", stem);
    }
    for (int attempt = 1;; ++attempt) {
        path data = header.parent_path() / (attempt == 1 ? stem + ".raw" : fmt::format("{}-{}.raw", stem, attempt));
        const auto is_data = [&](const path& other) { return same_file(data, other); };
        if (!std::filesystem::exists(data) ||
            (std::ranges::any_of(replaced, is_data) && std::ranges::none_of(spared, is_data))) {
            return data;
        }
    }
}

std::vector<path> spared_files(const path& output, const std::vector<path>& inputs) {
    std::vector<path> spared;
    for (const path& input : inputs) {
        if (same_file(input, output)) {
            continue;
        }
        for (path& data : data_files_of(input)) {
            if (same_file(data, output)) {
                fail("it is the data file of {}: choose another name", input.string());
            }
            spared.push_back(std::move(data));
        }
        spared.push_back(input);
    }
    return spared;
}

} // namespace

flat_plan plan_output(const path& file, const description& about, const write_options& options) {
    return naming(file, [&] {
        const output_format& kind = format_for(file);
        check_description(about);
        flat_plan plan{
            .file = file, .given = about, .written = as_written(about, kind), .gzip = has_extension(file, ".gz")};
        const std::vector<path> spared = spared_files(file, options.inputs);
        if (has_extension(file, ".mhd .nhdr")) {
            plan.data_file = choose_data_file(file, spared);
        }
        keep_fields(kind.name, plan);
        const affine kept = kind.plan(plan);
        if (!is_invertible(kept)) {
            fail("{} cannot hold axes so nearly parallel: choose another format", kind.name);
        }
        warn_of_changes(plan, kind.name, kind.holds_timing, kept, options.warn);
        return plan;
    });
}

} // namespace texspan::io

#include "io/formats.hpp"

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

/// Whether float32 holds every value that the stored type and the scaling can make.
bool scales_within_float32(const description& about) {
    return detail::size_of(about.stored.type) <= 2 && detail::is_integer(about.stored.type) &&
           about.slope == std::round(about.slope) && about.intercept == std::round(about.intercept) &&
           std::abs(about.slope) * 65536 + std::abs(about.intercept) <= 0x1p24;
}

description as_written(const description& given, const output_format& kind) {
    description written = given;
    scalar& type = written.stored.type;
    if (is_scaled(given) && kind.plan != plan_nifti) {
        type = scales_within_float32(given) ? scalar::float32 : scalar::float64;
    }
    if (kind.types == types::mrc) {
        type = type == scalar::uint8 ? scalar::uint16 : detail::size_of(type) > 2 ? scalar::float32 : type;
    } else if (kind.types == types::no_float16 && type == scalar::float16) {
        type = scalar::float32;
    }
    if (kind.plan != plan_nifti || type != given.stored.type) {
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

std::vector<std::string> losses(const flat_plan& plan, const output_format& kind, const affine& kept) {
    const description& about = plan.given;
    std::vector<std::string> lost = plan.lost;
    const vector3 spacing = about.grid.spacing();
    const vector3 kept_spacing = volume::grid{{}, kept}.spacing();
    if (!places_alike({{}, scaling(spacing)}, scaling(kept_spacing))) {
        lost.emplace_back("spacing");
    }
    affine moved = about.grid.to_world;
    set_column(moved, 3, column(kept, 3));
    if (!places_alike(about.grid, moved)) {
        lost.emplace_back("origin");
    }
    const vector3 stretch{spacing[0] / kept_spacing[0], spacing[1] / kept_spacing[1], spacing[2] / kept_spacing[2]};
    if (!places_alike({{}, moved}, kept * scaling(stretch))) {
        lost.emplace_back("directions");
    }
    if (about.frames > 1 && about.frame_seconds > 0 && !kind.holds_timing) {
        lost.emplace_back("time between frames");
    }
    constexpr int vector_intent = 1007;
    if (kind.plan != plan_nifti && (about.labels || (about.intent_code != 0 && about.intent_code != vector_intent))) {
        lost.push_back(about.labels ? "mark as labels" : fmt::format("NIfTI intent {}", about.intent_code));
    }
    return lost;
}

void warn_of_changes(const flat_plan& plan, const output_format& kind, const affine& kept,
                     const warning_handler& handler) {
    const std::vector<std::string> lost = losses(plan, kind, kept);
    std::string list;
    for (std::size_t i = 0; i < lost.size(); ++i) {
        list += (i == 0 ? "" : i + 1 == lost.size() ? " and " : ", ") + lost[i];
    }
    if (!list.empty()) {
        warn(handler, plan.file, fmt::format("{} cannot hold this volume's {}; NIfTI can", kind.name, list));
    }
    const std::string type = to_string(plan.written.stored.type);
    if (is_scaled(plan.given) != is_scaled(plan.written)) {
        const bool rounded = plan.written.stored.type == scalar::float32 && !scales_within_float32(plan.given);
        warn(handler, plan.file,
             fmt::format("{} has no slope and intercept, so the scaled values are {} {}", kind.name,
                         rounded ? "rounded to" : "written as", type));
    } else if (plan.given.stored != plan.written.stored) {
        warn(handler, plan.file,
             fmt::format("{} has no {}, so the values are written as {}", kind.name, to_string(plan.given.stored.type),
                         type));
    }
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
        const affine kept = kind.plan(plan);
        if (!is_invertible(kept)) {
            fail("{} cannot hold axes so nearly parallel: choose another format", kind.name);
        }
        warn_of_changes(plan, kind, kept, options.warn);
        return plan;
    });
}

} // namespace texspan::io

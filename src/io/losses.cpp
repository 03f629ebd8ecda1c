#include "io/losses.hpp"

#include "io/header_fields.hpp"

#include <nifti1.h>

#include <cmath>
#include <map>

namespace texspan::io {
namespace {

using names = std::vector<std::string>;

std::string listed(const names& all) {
    std::string list;
    for (std::size_t i = 0; i < all.size(); ++i) {
        list += (i == 0 ? "" : i + 1 == all.size() ? " and " : ", ") + all[i];
    }
    return list;
}

/// A program may have changed the grid of a description that it read.
bool is_true(const header_field& field, const description& about) {
    const bool any_grid = field.needs == needs::nothing || field.needs == needs::directions;
    return !field.outdated && (any_grid || about.header->grid == about.grid);
}

bool states_orientation(std::string_view format) {
    return format == "NIfTI" || format == "NRRD" || format == "MetaImage" || format == "MRC" || format == "MGH";
}

names lost_geometry(const description& about, std::string_view format, const affine& kept) {
    names lost;
    const vector3 spacing = about.grid.spacing();
    const vector3 kept_spacing = volume::grid{{}, kept}.spacing();
    if (!places_alike({{}, scaling(spacing)}, scaling(kept_spacing))) {
        lost.emplace_back("spacing");
    }
    if (about.unknown_orientation && about.placement != placement::world && !states_orientation(format)) {
        return lost;
    }
    affine moved = about.grid.to_world;
    set_column(moved, 3, column(kept, 3));
    if (!places_alike(about.grid, moved)) {
        lost.emplace_back("origin");
    }
    if (!places_alike({{}, moved}, with_steps(kept, spacing))) {
        lost.emplace_back("directions");
    }
    return lost;
}

/// What is lost, under the name of a format that would hold it.
std::map<std::string, names> losses(const flat_plan& plan, std::string_view format, bool holds_timing,
                                    const affine& kept) {
    const description& about = plan.given;
    std::map<std::string, names> lost{{"", plan.lost}, {"NIfTI", lost_geometry(about, format, kept)}};
    const auto note = [&](bool loses, const char* holder, const std::string& name) {
        if (loses && format != holder) {
            lost[holder].push_back(name);
        }
    };
    const bool turned = about.vectors_to_ras != plan.written.vectors_to_ras;
    note(about.frames > 1 && about.frame_seconds > 0 && !holds_timing, "NIfTI", "time between frames");
    const bool marked = field_of(plan.written, "segments") || field_of(plan.written, "mark as labels");
    note(about.labels && !marked, "NIfTI", "mark as labels");
    note(!about.labels && about.intent_code != 0 && about.intent_code != NIFTI_INTENT_VECTOR && !turned, "NIfTI",
         fmt::format("NIfTI intent {}", about.intent_code));
    note(about.vectors_to_ras && about.intent_code == 0 && !states_orientation(format), "NRRD", "frame of vectors");
    note(about.vectors_to_ras && about.unit != 1 && format == "MetaImage", "NIfTI", "unit of vectors");
    note(about.image_stack && states_orientation(format), "MRC", "mark as a stack of images");
    note(!about.channel_names.empty(), "TIFF", "channel names");
    for (const header_field& field : about.header ? std::span{about.header->fields} : std::span<const header_field>{}) {
        note(!field.name.empty() && is_true(field, about), field.format.c_str(), field.name);
    }
    return lost;
}

} // namespace

bool scales_within_float32(const description& about) {
    return detail::size_of(about.stored.type) <= 2 && detail::is_integer(about.stored.type) &&
           about.slope == std::round(about.slope) && about.intercept == std::round(about.intercept) &&
           std::abs(about.slope) * 65536 + std::abs(about.intercept) <= 0x1p24;
}

void keep_fields(std::string_view format, flat_plan& plan) {
    if (plan.given.header) {
        file_header rest = *plan.given.header;
        std::erase_if(rest.fields,
                      [&](const header_field& field) { return field.format != format || !is_true(field, plan.given); });
        attach(std::move(rest), plan.written);
    }
}

void warn_of_changes(const flat_plan& plan, std::string_view format, bool holds_timing, const affine& kept,
                     const warning_handler& handler) {
    const description& about = plan.given;
    if (about.unknown_orientation && states_orientation(format) &&
        (format != "NIfTI" || about.placement == placement::world)) {
        warn(
            handler, plan.file,
            fmt::format("the input states no orientation and this {} file must, so its first axis is taken to run from "
                        "right to left, as in SPM, FSL and nibabel: check left and right",
                        format));
    }
    for (const auto& [holder, lost] : losses(plan, format, holds_timing, kept)) {
        if (!lost.empty()) {
            warn(handler, plan.file,
                 fmt::format("{} cannot hold this volume's {}{}", format, listed(lost),
                             holder.empty() ? "" : fmt::format("; {} can", holder)));
        }
    }
    names outdated;
    for (const header_field& field : about.header ? std::span{about.header->fields} : std::span<const header_field>{}) {
        if (!field.name.empty() && !is_true(field, about)) {
            outdated.push_back(field.name);
        }
    }
    if (!outdated.empty()) {
        warn(handler, plan.file,
             fmt::format("dropped, since the frames have changed or the voxels have moved or turned: the input's {}",
                         listed(outdated)));
    }
    const std::string type = to_string(plan.written.stored.type);
    if (plan.given.vectors_to_ras != plan.written.vectors_to_ras) {
        warn(handler, plan.file,
             fmt::format("other programs take the vectors in {} as LPS, so these are turned into LPS, as {}", format,
                         type));
    } else if (is_scaled(plan.given) != is_scaled(plan.written)) {
        const bool rounded = plan.written.stored.type == scalar::float32 && !scales_within_float32(plan.given);
        warn(handler, plan.file,
             fmt::format("{} has no slope and intercept, so the scaled values are {} {}", format,
                         rounded ? "rounded to" : "written as", type));
    } else if (plan.given.stored != plan.written.stored && plan.type_warning.empty()) {
        warn(handler, plan.file,
             fmt::format("{} has no {}, so the values are written as {}", format, to_string(plan.given.stored.type),
                         type));
    }
    if (!plan.type_warning.empty()) {
        warn(handler, plan.file, plan.type_warning);
    }
}

} // namespace texspan::io

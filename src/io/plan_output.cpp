#include "io/formats.hpp"
#include "io/losses.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

enum class types { all, no_float16, mrc, mgh, imagej };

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
    output_format{"MGH", ".mgh .mgz .mgh.gz", plan_mgh, types::mgh, true},
    output_format{"TIFF", ome_extensions, plan_tiff, types::no_float16, true},
    output_format{"TIFF", ".tif .tiff", plan_tiff, types::imagej, true},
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
         ".map, .mgh, .mgz, .tif, .npy or .raw");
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
    type = type == scalar::bfloat16 && kind.plan != plan_raw ? scalar::float32 : type;
    if (kind.types == types::mrc) {
        type = type == scalar::uint8 ? scalar::uint16 : detail::size_of(type) > 2 ? scalar::float32 : type;
    } else if (kind.types == types::mgh) {
        type = !detail::is_integer(type)   ? scalar::float32
               : detail::size_of(type) > 2 ? scalar::int32
               : type == scalar::int8      ? scalar::int16
                                           : type;
    } else if (kind.types != types::all && type == scalar::float16) {
        type = scalar::float32;
    } else if (kind.types == types::imagej) {
        const bool may_round = is_scaled(given) && detail::size_of(given.stored.type) <= 2;
        type = may_round ? scalar::float32 : type == scalar::int8 ? scalar::int16 : type;
    }
    if (kind.plan != plan_nifti || type != given.stored.type || written.vectors_to_ras != given.vectors_to_ras) {
        written.slope = 1;
        written.intercept = 0;
    }
    return written;
}

} // namespace

flat_plan plan_output(const path& file, const description& about, const write_options& options) {
    return naming(file, [&] {
        const output_format& kind = format_for(file);
        check_description(about);
        flat_plan plan{
            .file = file, .given = about, .written = as_written(about, kind), .gzip = has_extension(file, ".gz .mgz")};
        choose_data_file(plan, options.inputs);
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

#include "io/formats.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

struct flat_format {
    std::string_view extensions;
    flat_input (*parse)(std::string_view, const path&, const read_options&);
    /// Whether header and payload are often gzipped together.
    bool gzipped;
    std::int64_t longest_header;
};

constexpr std::array flat_formats{
    flat_format{".nii .nii.gz .hdr .hdr.gz", parse_nifti, true, 1024},
    flat_format{".npy", parse_npy, false, 64 << 10},
    flat_format{".nrrd .nhdr", parse_nrrd, false, longest_text_header},
    flat_format{".mha .mhd", parse_metaimage, false, longest_text_header},
    flat_format{".mrc .mrcs .map .rec .st .ali .ccp4 .mrc.gz .map.gz", parse_mrc, true, 1024},
    flat_format{".mgh .mgz .mgh.gz", parse_mgh, true, 1024},
};

/// The .hdr beside an .img, or else `file`.
path header_of(const path& file) {
    if (has_extension(file, ".img .img.gz")) {
        const path base = has_extension(file, ".gz") ? path{file}.replace_extension() : file;
        for (const char* extension : {".hdr", ".HDR", ".hdr.gz", ".HDR.GZ"}) {
            if (path header = path{base}.replace_extension(extension); std::filesystem::exists(header)) {
                return header;
            }
        }
    }
    return file;
}

std::optional<flat_input> read_flat_header(const path& file, const read_options& options) {
    const auto known = std::ranges::find_if(
        flat_formats, [&](const flat_format& each) { return has_extension(file, each.extensions); });
    if (known == flat_formats.end()) {
        return {};
    }
    const disk_file input{file};
    if (!known->gzipped || !is_gzip(input)) {
        return known->parse(input.read_text(0, known->longest_header), file, options);
    }
    flat_input header = known->parse(read_start(file, known->longest_header), file, options);
    if (header.data_files.empty()) {
        header.encoding = encoding::deflate;
    }
    return header;
}

std::unique_ptr<reader> open_raw(const path& file, const read_options& options) {
    const std::int64_t held = disk_file{file}.size();
    if (!options.raw_extent || !options.raw_type) {
        fail("a raw file does not state its size and type: give --raw-size X,Y,Z and --raw-type T");
    }
    const description about{.grid = {*options.raw_extent}, .stored = {*options.raw_type}};
    if (const std::int64_t needed = payload_size(about); needed != held) {
        fail("{} voxels of {} are {} bytes, and the file holds {}: {}", text(about.grid.extent),
             to_string(about.stored), needed, held,
             held < needed ? "it is truncated, or the size or type is wrong" : "check the size and type");
    }
    return open_flat(file, {.about = about});
}

std::unique_ptr<reader> open_by_name(const path& file, const read_options& options) {
    if (std::filesystem::is_directory(file)) {
        return open_folder(file, options);
    }
    const path header = header_of(file);
    if (std::optional<flat_input> input = read_flat_header(header, options)) {
        return open_flat(header, std::move(*input));
    }
    if (has_extension(file, tiff_extensions)) {
        return open_tiff(file, options);
    }
    if (has_extension(file, ".png")) {
        return open_png(file, options);
    }
    if (has_extension(file, ".raw") || options.raw_extent) {
        return open_raw(file, options);
    }
    if (is_dicom(file)) {
        return open_dicom(file, {file}, options);
    }
    fail("the format is not known: the name must end with .nii, .nii.gz, .hdr, .nrrd, .nhdr, .mha, .mhd, .mrc, .map, "
         ".mgh, .mgz, .tif, .npy, .png or .raw, unless it is DICOM or a folder of slices");
}

void warn_of_unknown_spacing(const reader& source, const warning_handler& handler) {
    const description& about = source.about;
    for (int a = 0; a < (about.image_stack ? 2 : 3); ++a) {
        if (about.unknown_spacing[a] && about.grid.extent[a] > 1) {
            warn(handler, source.file,
                 fmt::format("it states no {}, so {:g} mm is used; --input-spacing gives another",
                             a == 2 ? "distance between slices" : fmt::format("spacing along {}", "xy"[a]),
                             about.grid.spacing()[a]));
        }
    }
}

void impose_spacing(const vector3& spacing, const read_options& options, reader& source) {
    description& about = source.about;
    if (!std::ranges::all_of(spacing, [](double step) { return step > 0 && std::isfinite(step); })) {
        fail("the spacing {} must be three numbers above 0", join(spacing, ", "));
    }
    const vector3 stated = about.grid.spacing();
    vector3 where_stated = spacing;
    for (int a = 0; a < 3; ++a) {
        where_stated[a] = about.unknown_spacing[a] ? stated[a] : spacing[a];
    }
    if (about.placement != placement::none &&
        !places_alike(about.grid, with_steps(about.grid.to_world, where_stated))) {
        warn(options.warn, source.file,
             fmt::format("the spacing given replaces the file's own, {:g} x {:g} x {:g} mm", stated[0], stated[1],
                         stated[2]));
    }
    affine wanted = with_steps(about.grid.to_world, spacing);
    if (about.unknown_orientation) {
        // The voxel that was taken for the origin stays there.
        set_column(wanted, 3, {});
        set_column(wanted, 3, scaling(-1)(wanted(about.grid.to_world.inverse()({}))));
    }
    const bool changed = !places_alike(about.grid, wanted);
    about.grid.to_world = wanted;
    about.placement = about.placement == placement::none ? placement::spacing : about.placement;
    about.unknown_unit = false;
    about.unknown_spacing = {};
    if (about.header) {
        file_header rest = *about.header;
        for (header_field& field : rest.fields) {
            field.outdated = changed && (field.needs == needs::grid || field.needs == needs::voxels);
        }
        if (rest.itk_grid) {
            rest.itk_grid = with_steps(*rest.itk_grid, scaling(1 / rest.itk_unit)(spacing));
        }
        if (rest.fsl_grid && changed) {
            rest.fsl_grid.reset();
        }
        attach(std::move(rest), about);
    }
}

} // namespace

std::unique_ptr<reader> open_reader(const path& file, const read_options& options) {
    // Held back until the file has opened, so that a failure is the only line.
    std::vector<std::string> warnings;
    read_options holding = options;
    holding.warn = [&](const std::string& warning) { warnings.push_back(warning); };
    std::unique_ptr<reader> source = naming(file, [&] {
        file_stamp before{file};
        std::unique_ptr<reader> opened = open_by_name(file, holding);
        opened->stamps.push_back(std::move(before));
        check_description(opened->about);
        if (options.spacing) {
            impose_spacing(*options.spacing, holding, *opened);
        } else {
            warn_of_unknown_spacing(*opened, holding.warn);
        }
        return opened;
    });
    if (options.warn) {
        std::ranges::for_each(warnings, options.warn);
    }
    return source;
}

std::unique_ptr<volume::source> open(const path& file, const read_options& options) {
    return open_reader(file, options);
}

std::vector<path> data_files_of(const path& file) {
    // It names none, and parsing it would decode it whole.
    if (has_extension(file, ".mgz .mgh.gz")) {
        return {};
    }
    try {
        return read_flat_header(header_of(file), {}).value_or(flat_input{}).data_files;
    } catch (const std::runtime_error&) {
        return {};
    }
}

} // namespace texspan::io

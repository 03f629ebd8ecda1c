#include "io/formats.hpp"
#include "io/values.hpp"
#include <texspan/io/statistics.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace texspan::io {
namespace {

/// MRC2014. `size` and `start` run over columns, rows and sections; the other triples over X, Y and Z.
struct mrc_header {
    std::array<std::int32_t, 3> size;
    std::int32_t mode;
    std::array<std::int32_t, 3> start;
    std::array<std::int32_t, 3> cell_samples;
    std::array<float, 3> cell_lengths;
    std::array<float, 3> cell_degrees;
    /// Which of X (1), Y (2) and Z (3) the columns, the rows and the sections run along.
    std::array<std::int32_t, 3> axes;
    float min, max, mean;
    std::int32_t space_group;
    std::int32_t extension_size;
    std::array<std::int32_t, 2> unused;
    std::array<char, 4> extension_type;
    std::int32_t version;
    std::array<std::int32_t, 4> more_unused;
    /// What the extension has for each section, in the older types.
    std::array<std::int16_t, 2> extension_layout;
    std::array<std::int32_t, 5> last_unused;
    std::int32_t imod_stamp;
    std::int32_t imod_flags;
    std::array<std::int32_t, 9> imod_unused;
    std::array<float, 3> origin;
    std::array<char, 4> magic;
    std::array<std::uint8_t, 4> machine;
    float deviation;
    std::int32_t label_count;
    std::array<char, 800> labels;
};
static_assert(sizeof(mrc_header) == 1024);

constexpr std::array<std::pair<int, format>, 6> modes{{{0, {scalar::int8}},
                                                       {1, {scalar::int16}},
                                                       {2, {scalar::float32}},
                                                       {6, {scalar::uint16}},
                                                       {12, {scalar::float16}},
                                                       {16, {scalar::uint8, 3}}}};
constexpr double angstrom = 1e-7;
constexpr double degree = std::numbers::pi / 180;
// A stack of volumes adds 400 to the space group, of which there are 230. CCP4 adds thousands for other settings.
constexpr int stack_of_volumes = 401;
constexpr int last_stack_of_volumes = 630;
constexpr std::int32_t imod_stamp = 1146047817;
constexpr std::int32_t imod_signed_bytes = 1;
constexpr std::int32_t imod_standard_origin = 4;
constexpr std::int32_t imod_half_bytes = 16;
constexpr std::int32_t first_version = 20140;
constexpr std::array<std::int32_t, 3> usual_axes{1, 2, 3};

mrc_header header_in(std::string_view start) {
    mrc_header header{};
    std::memcpy(&header, start.data(), sizeof header);
    return header;
}

bool is_plausible(const mrc_header& header) {
    return header.mode >= 0 && header.mode <= 101 && std::ranges::min(header.size) > 0 &&
           (std::ranges::is_permutation(header.axes, usual_axes) || header.axes == decltype(header.axes){});
}

/// The crystallographers' convention: the cell's first edge lies along X, and its second in the plane of X and Y.
affine cell_directions(const std::array<float, 3>& degrees) {
    vector3 cosines{};
    for (std::size_t a = 0; a < 3; ++a) {
        cosines[a] = degrees[a] == 0 || degrees[a] == 90 ? 0 : std::cos(degrees[a] * degree);
    }
    const double sine = std::sqrt(1 - cosines[2] * cosines[2]);
    const double lean = (cosines[0] - cosines[1] * cosines[2]) / sine;
    affine map;
    set_column(map, 1, {cosines[2], sine, 0});
    set_column(map, 2, {cosines[1], lean, std::sqrt(1 - cosines[1] * cosines[1] - lean * lean)});
    return map;
}

/// Along X, Y and Z, with 1 where the header gives none.
vector3 spacing_of(const mrc_header& header) {
    vector3 spacing{};
    for (std::size_t a = 0; a < 3; ++a) {
        const bool stated = header.cell_lengths[a] != 0 && header.cell_samples[a] > 0;
        spacing[a] = stated ? static_cast<double>(header.cell_lengths[a]) / header.cell_samples[a] : 1;
    }
    return spacing;
}

/// The voxels stay in the file's order, and the affine says which way columns, rows and sections run.
affine to_world(const mrc_header& header) {
    const affine cell = cell_directions(header.cell_degrees) * scaling(spacing_of(header));
    affine map;
    vector3 start{};
    for (int a = 0; a < 3; ++a) {
        set_column(map, a, column(cell, header.axes[a] - 1));
        start[a] = header.start[a];
    }
    const vector3 origin{header.origin[0], header.origin[1], header.origin[2]};
    set_column(map, 3, origin != vector3{} ? origin : map(start));
    return scaling(angstrom) * map;
}

void place(const volume::grid& grid, mrc_header& header) {
    const vector3 spacing = grid.spacing();
    std::array<vector3, 3> edges{};
    for (int a = 0; a < 3; ++a) {
        const int along = header.axes[a] - 1;
        edges[along] = column(scaling(1 / spacing[a]) * grid.to_world, a);
        header.cell_samples[along] = static_cast<std::int32_t>(grid.extent[a]);
        header.cell_lengths[along] = static_cast<float>(spacing[a] / angstrom * static_cast<double>(grid.extent[a]));
        header.origin[a] = static_cast<float>(grid.to_world.rows[a][3] / angstrom);
    }
    for (int a = 0; a < 3; ++a) {
        const vector3& u = edges[(a + 1) % 3];
        const vector3& v = edges[(a + 2) % 3];
        header.cell_degrees[a] = static_cast<float>(std::acos(u[0] * v[0] + u[1] * v[1] + u[2] * v[2]) / degree);
    }
}

/// ITK knows nothing of the start, the angles or the order of axes, and counts in angstroms.
affine itk_grid_of(const mrc_header& header) {
    affine map = scaling(spacing_of(header));
    set_column(map, 3, {header.origin[0], header.origin[1], header.origin[2]});
    return map;
}

/// `stated` is the header as it lies in the file.
std::vector<header_field> other_fields(const mrc_header& header, const mrc_header& stated, const path& file,
                                       const description& about) {
    const bool larger_cell = header.space_group != 0 && about.frames == 1 && about.unit == angstrom &&
                             std::ranges::any_of(std::array{0, 1, 2}, [&](int a) {
                                 return header.cell_samples[header.axes[a] - 1] != header.size[a];
                             });
    const bool crystal = header.space_group > 1 && header.space_group != stack_of_volumes;
    std::vector<header_field> fields{{"MRC", larger_cell ? "unit cell" : "", needs::grid, "cell", bytes_of(header)},
                                     {"MRC", "", needs::nothing, "labels", bytes_of(header)}};
    if (crystal) {
        fields.push_back({"MRC", "space group", needs::voxels, "space group", bytes_of(header)});
    }
    const std::string_view type{stated.extension_type.data(), 4};
    // Symmetry operators are text, and say no more than the space group does.
    const bool operators = header.space_group != 0 && header.extension_size % 80 == 0 &&
                           (type == "CCP4" || (trimmed(type).empty() && header.imod_stamp != imod_stamp));
    if (header.extension_size > longest_text_header ||
        (header.extension_size > 0 && stated.size != header.size && !operators)) {
        fields.push_back({.name = "extended header, which is big-endian or over 16 MiB"});
    } else if (header.extension_size > 0) {
        fields.push_back({"MRC", operators ? "" : "extended header",
                          about.image_stack ? needs::directions : needs::voxels, "extension",
                          read_start(file, std::int64_t{sizeof header} + header.extension_size)});
    }
    return fields;
}

/// The input's header, if the fields that go by this key are still true.
std::optional<mrc_header> earlier(const description& about, std::string_view key) {
    const std::optional<std::string_view> field = field_of(about, key);
    return field && field->size() >= sizeof(mrc_header) ? std::optional{header_in(*field)} : std::nullopt;
}

/// Returns the extended header.
std::string keep_other_fields(const description& about, mrc_header& header) {
    // In a stack of volumes, the cell's third count is what gives their depth.
    if (const auto old = earlier(about, "cell");
        old && (about.frames == 1 || old->cell_samples[2] == about.grid.extent.depth)) {
        header.start = old->start;
        header.cell_samples = old->cell_samples;
        header.cell_lengths = old->cell_lengths;
        header.cell_degrees = old->cell_degrees;
        header.axes = old->axes;
        header.origin = old->origin;
    }
    if (const auto old = earlier(about, "space group"); old && old->size == header.size) {
        header.space_group = old->space_group;
    }
    if (const auto old = earlier(about, "labels")) {
        header.label_count = old->label_count;
        header.labels = old->labels;
    }
    const auto old = earlier(about, "extension");
    if (!old) {
        return {};
    }
    std::string extension{field_of(about, "extension").value_or("").substr(sizeof header)};
    header.extension_size = static_cast<std::int32_t>(extension.size());
    header.extension_type = old->extension_type;
    header.extension_layout = old->extension_layout;
    return extension;
}

} // namespace

flat_input parse_mrc(std::string_view start, const path& file, const read_options&) {
    if (start.size() < sizeof(mrc_header)) {
        fail("not an MRC file, or a truncated one: it ends after {} of the header's 1024 bytes", start.size());
    }
    mrc_header header = header_in(start);
    // Many files have no machine stamp, or a wrong one.
    flat_input input{.big_endian = !is_plausible(header)};
    if (input.big_endian) {
        swap_bytes(scalar::int32, reinterpret_cast<std::byte*>(&header), offsetof(mrc_header, labels) / 4);
    }
    if (!is_plausible(header) || header.extension_size < 0) {
        fail("not an MRC file: its size, mode or order of axes makes no sense in either byte order");
    }
    const auto mode = std::ranges::find(modes, header.mode, &std::pair<int, format>::first);
    const bool imod = header.imod_stamp == imod_stamp;
    if (mode == modes.end() || (imod && header.mode == 0 && (header.imod_flags & imod_half_bytes) != 0)) {
        fail("MRC mode {} (complex, or 4-bit) is not supported", header.mode);
    }
    description& about = input.about;
    about.stored = mode->second;
    if (imod && header.mode == 0 && (header.imod_flags & imod_signed_bytes) == 0) {
        about.stored.type = scalar::uint8;
    }
    file_header rest{.itk_grid = itk_grid_of(header), .lacks_anatomy = true};
    // Until IMOD followed MRC2014, its origin was the place of the world's zero, seen from the first voxel.
    if (imod && (header.imod_flags & imod_standard_origin) == 0 && header.version < first_version) {
        header.origin = {-header.origin[0], -header.origin[1], -header.origin[2]};
    }
    about.grid.extent = {header.size[0], header.size[1], header.size[2]};
    about.axes = header.size[2] == 1 && header.space_group == 0 ? 2 : 3;
    about.image_stack = header.size[2] > 1 && header.space_group == 0;
    if (header.space_group >= stack_of_volumes && header.space_group <= last_stack_of_volumes) {
        const std::int32_t depth = header.cell_samples[2];
        if (depth < 1 || header.size[2] % depth != 0) {
            fail("its {} sections are no stack of volumes {} deep", header.size[2], depth);
        }
        about.grid.extent.depth = depth;
        about.frames = header.size[2] / depth;
    }
    header.axes = header.axes[0] == 0 ? usual_axes : header.axes;
    if (header.cell_lengths != std::array<float, 3>{}) {
        about.grid.to_world = to_world(header);
        about.placement = placement::world;
        about.unit = rest.itk_unit = angstrom;
        for (int a = 0; a < about.axes; ++a) {
            about.unknown_spacing[a] = header.cell_lengths[header.axes[a] - 1] == 0;
        }
    } else if (header.axes != usual_axes) {
        about.grid.to_world = scaling(1 / angstrom) * to_world(header);
        about.placement = placement::world;
    }
    rest.fields = other_fields(header, header_in(start), file, about);
    attach(std::move(rest), about);
    input.bytes_to_skip = std::int64_t{sizeof header} + header.extension_size;
    return input;
}

affine plan_mrc(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    if (about.stored.channels > 1) {
        fail("MRC cannot hold {} channels: choose another format", about.stored.channels);
    }
    if (std::max({size.width, size.height, size.depth * about.frames}) > INT32_MAX) {
        fail("MRC cannot hold more than {} columns, rows or sections", INT32_MAX);
    }
    mrc_header header{};
    header.size = {static_cast<std::int32_t>(size.width), static_cast<std::int32_t>(size.height),
                   static_cast<std::int32_t>(size.depth * about.frames)};
    header.mode = std::ranges::find(modes, about.stored, &std::pair<int, format>::second)->first;
    header.space_group = about.frames > 1                                           ? stack_of_volumes
                         : about.image_stack || (about.axes < 3 && size.depth == 1) ? 0
                                                                                    : 1;
    header.version = 20141;
    header.magic = {'M', 'A', 'P', ' '};
    header.machine = {0x44, 0x44, 0, 0};
    // Another order of axes is used only if it holds the geometry exactly. The search ends back at the usual one.
    header.axes = usual_axes;
    place(about.grid, header);
    for (bool more = about.frames == 1; more && !places_alike(about.grid, to_world(header), 1e-3);) {
        more = std::ranges::next_permutation(header.axes).found;
        place(about.grid, header);
    }
    if (header.space_group == 0 && header.axes[2] == 3) {
        header.cell_lengths[2] /= static_cast<float>(std::exchange(header.cell_samples[2], 1));
    }
    if (about.placement == placement::none && about.grid.to_world == affine{}) {
        header.cell_lengths = {};
    }
    const std::string extension = keep_other_fields(about, header);
    plan.header = bytes_of(header) + extension;
    plan.final_header = [header](const statistics& values) mutable {
        // A maximum below the minimum, and so on, is how the format says that they are not known.
        const bool known = std::isfinite(values.deviation);
        header.min = known ? static_cast<float>(values.min) : 0;
        header.max = known ? static_cast<float>(values.max) : -1;
        header.mean = known ? static_cast<float>(values.mean) : -2;
        header.deviation = known ? static_cast<float>(values.deviation) : -1;
        return bytes_of(header);
    };
    const bool unplaced = header.cell_lengths == std::array<float, 3>{};
    return unplaced ? about.grid.to_world : to_world(header);
}

} // namespace texspan::io

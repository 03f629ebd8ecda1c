// FreeSurfer's volumes: a header, the voxels, and a footer of scan parameters and tags. All are big-endian.

#include "io/flat/mgh_tags.hpp"
#include "io/formats.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::io {
namespace {

struct mgh_shape {
    /// 1 in the low byte, and above it what the values mean.
    std::uint32_t version;
    std::array<std::int32_t, 3> size;
    std::int32_t frames;
    std::int32_t type;
    std::int32_t degrees_of_freedom;
};

/// Follows the shape and a 16-bit flag that says whether it is valid.
struct mgh_place {
    std::array<float, 3> spacing;
    /// Of x, y and z, in RAS.
    std::array<std::array<float, 3>, 3> directions;
    /// Where the voxel size / 2 lies.
    std::array<float, 3> center;
};

struct mgh_scan {
    /// In milliseconds.
    float repetition_time;
    std::array<float, 3> flip_echo_and_inversion;
    float field_of_view;
};

constexpr std::size_t header_size = 284;
constexpr std::array<std::pair<int, scalar>, 5> types{
    {{0, scalar::uint8}, {1, scalar::int32}, {3, scalar::float32}, {4, scalar::int16}, {10, scalar::uint16}}};
constexpr std::uint32_t plain_version = 1;
constexpr std::uint32_t labels_version = 0x101;
constexpr std::uint32_t warp_version = 0x301;
constexpr std::uint32_t inverse_warp_version = 0x401;
constexpr mgh_place coronal{{1, 1, 1}, {{{-1, 0, 0}, {0, 0, -1}, {0, 1, 0}}}, {}};

/// What `stored` lacks of the end is 0.
template <class Words>
Words from_big_endian(std::string_view stored) {
    Words words{};
    stored.copy(reinterpret_cast<char*>(&words), std::min(sizeof words, stored.size() / 4 * 4));
    swap_bytes(scalar::int32, reinterpret_cast<std::byte*>(&words), sizeof words / 4);
    return words;
}

template <class Words>
std::string to_big_endian(Words words) {
    swap_bytes(scalar::int32, reinterpret_cast<std::byte*>(&words), sizeof words / 4);
    return bytes_of(words);
}

vector3 half_of(extent3 size) {
    return {static_cast<double>(size.width) / 2, static_cast<double>(size.height) / 2,
            static_cast<double>(size.depth) / 2};
}

affine to_world(const mgh_place& place, extent3 size) {
    affine map;
    for (int a = 0; a < 3; ++a) {
        const auto [right, front, up] = place.directions[a];
        set_column(map, a, scaling(place.spacing[a])({right, front, up}));
    }
    set_column(map, 3, {place.center[0], place.center[1], place.center[2]});
    set_column(map, 3, map(scaling(-1)(half_of(size))));
    return map;
}

mgh_place place_of(const volume::grid& grid) {
    const vector3 spacing = grid.spacing();
    const vector3 center = grid.to_world(half_of(grid.extent));
    mgh_place place{};
    for (int a = 0; a < 3; ++a) {
        place.spacing[a] = static_cast<float>(spacing[a]);
        place.center[a] = static_cast<float>(center[a]);
        for (int row = 0; row < 3; ++row) {
            place.directions[a][row] = static_cast<float>(grid.to_world.rows[row][a] / spacing[a]);
        }
    }
    return place;
}

/// Stops once the footer is too long to keep. A compressed file must be decoded to reach it.
std::string read_footer(const path& file, flat_input& input) {
    const std::int64_t offset = input.bytes_to_skip + payload_size(input.about);
    const auto disk = std::make_shared<disk_file>(file);
    if (!is_gzip(*disk)) {
        return offset < disk->size() ? disk->read_text(offset, longest_text_header + 1) : "";
    }
    const std::unique_ptr<decoder> stream = decode(disk, 0, encoding::deflate);
    input.known_complete = stream->skip(offset) == offset;
    std::string footer;
    std::string chunk(64 << 10, '\0');
    for (std::int64_t count = 1; count > 0 && std::ssize(footer) <= longest_text_header;) {
        count = stream->read(reinterpret_cast<std::byte*>(chunk.data()), std::ssize(chunk));
        footer.append(chunk, 0, static_cast<std::size_t>(count));
    }
    return footer;
}

std::vector<header_field> other_fields(std::string_view start, std::string_view footer, const description& about) {
    const auto shape = from_big_endian<mgh_shape>(start);
    const auto scan = from_big_endian<mgh_scan>(footer);
    const bool warp = shape.version == warp_version || shape.version == inverse_warp_version;
    const bool scanned =
        scan.flip_echo_and_inversion != std::array<float, 3>{} || (about.frames == 1 && scan.repetition_time != 0);
    std::vector<header_field> fields{
        {"MGH", "", needs::nothing, "shape", to_big_endian(shape)},
        {"MGH", warp ? "mark as a warp" : "", warp ? needs::voxels : needs::nothing,
         about.labels ? "mark as labels" : "version", to_big_endian(shape.version)},
        {"MGH", scanned ? "scan parameters" : "", needs::nothing, "scan", to_big_endian(scan)},
        {"MGH", "", needs::grid, "field of view", to_big_endian(scan.field_of_view)}};
    if (std::ssize(footer) > longest_text_header) {
        fields.push_back({.name = "footer tags, which are over 16 MiB"});
    } else if (footer.size() > sizeof scan) {
        std::ranges::move(read_mgh_tags(footer.substr(sizeof scan)), std::back_inserter(fields));
    }
    return fields;
}

/// The input's field by this key if it is still true, and else zeros.
template <class Words>
Words earlier(const description& about, std::string_view key) {
    return from_big_endian<Words>(field_of(about, key).value_or(""));
}

std::string footer_for(const description& about) {
    const bool same_frames = earlier<mgh_shape>(about, "shape").frames == about.frames;
    auto scan = earlier<mgh_scan>(about, "scan");
    if (about.frame_seconds > 0 || about.frames > 1) {
        scan.repetition_time = static_cast<float>(1000 * about.frame_seconds);
    }
    if (!field_of(about, "field of view")) {
        const vector3 lengths = scaling(about.grid.spacing())(half_of(about.grid.extent));
        scan.field_of_view = static_cast<float>(2 * std::ranges::max(lengths));
    }
    return to_big_endian(scan) + mgh_tags_of(about, same_frames);
}

} // namespace

flat_input parse_mgh(std::string_view start, const path& file, const read_options&) {
    if (start.size() < header_size) {
        fail("not an MGH file, or a truncated one: it ends after {} of the header's {} bytes", start.size(),
             header_size);
    }
    const auto shape = from_big_endian<mgh_shape>(start);
    if ((shape.version & 0xff0000ff) != plain_version) {
        fail("not an MGH file: it does not start with the format's version, 1");
    }
    const auto type = std::ranges::find(types, shape.type, &std::pair<int, scalar>::first);
    if (type == types.end()) {
        fail("MGH type {} (long, bitmap, tensor, complex or RGB) is not supported", shape.type);
    }
    flat_input input{.big_endian = true, .bytes_to_skip = header_size};
    description& about = input.about;
    about.grid.extent = {shape.size[0], shape.size[1], shape.size[2]};
    about.frames = shape.frames;
    about.stored = {type->second};
    about.labels = shape.version == labels_version;

    const bool placed = (from_big_endian<std::int32_t>(start.substr(sizeof shape)) >> 16) > 0;
    about.grid.to_world =
        to_world(placed ? from_big_endian<mgh_place>(start.substr(sizeof shape + 2)) : coronal, about.grid.extent);
    about.placement = placement::world;
    about.unknown_orientation = !placed;
    about.unknown_spacing.fill(!placed);

    const std::string footer = read_footer(file, input);
    if (const float step = from_big_endian<float>(footer); about.frames > 1 && step > 0 && std::isfinite(step)) {
        about.frame_seconds = step / 1000.0;
    }
    attach({.fields = other_fields(start, footer, about)}, about);
    return input;
}

affine plan_mgh(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    if (about.stored.channels > 1) {
        fail("MGH cannot hold {} channels: choose another format", about.stored.channels);
    }
    if (std::max({size.width, size.height, size.depth, about.frames}) > INT32_MAX) {
        fail("MGH cannot hold more than {} voxels a side, or frames", INT32_MAX);
    }
    // nibabel refuses every version but the plain one, so only a file that had another gets it.
    const auto version = earlier<std::uint32_t>(about, about.labels ? "mark as labels" : "version");
    const auto narrow = [](std::int64_t count) { return static_cast<std::int32_t>(count); };
    const mgh_shape shape{std::max(version, plain_version),
                          {narrow(size.width), narrow(size.height), narrow(size.depth)},
                          narrow(about.frames),
                          std::ranges::find(types, about.stored.type, &std::pair<int, scalar>::second)->first,
                          earlier<mgh_shape>(about, "shape").degrees_of_freedom};
    const mgh_place place = place_of(about.grid);
    plan.header = to_big_endian(shape) + '\0' + '\1' + to_big_endian(place);
    plan.header.resize(header_size);
    plan.big_endian = true;
    plan.footer = footer_for(about);
    return to_world(place, size);
}

} // namespace texspan::io

#include "io/flat/nrrd/header.hpp"

namespace texspan::io {
namespace {

using namespace nrrd;

/// Whether frames were an axis of kind list, as a diffusion scan's are, and so are no time.
bool is_list(const description& about) {
    return about.frames > 1 && about.frame_seconds == 0 && field_of(about, "list");
}

/// Time is a fourth direction of the space, since ITK refuses an axis of kind time that has none.
std::string geometry_fields(const description& about, std::size_t rank) {
    // Programs differ on whether a measurement frame turns with the space, so a file that has one keeps its space.
    const int stated = static_cast<int>(parse_integer(field_of(about, "space").value_or("0"), "the space"));
    const affine flip = rank == 2 ? flip_lps() : flip_of(stated);
    const auto vector = [&](const affine& map, int index) {
        const vector3 v = column(map, index);
        return fmt::format(" ({})", join(std::span<const double>{std::array{v[0], v[1], v[2], 0.0}}.first(rank), ","));
    };
    const auto axes = [&](const affine& map) {
        return vector(map, 0) + vector(map, 1) + (rank > 2 ? vector(map, 2) : "");
    };

    const affine map = scaling(1 / about.unit) * flip * about.grid.to_world;
    std::string directions = (about.stored.channels > 1 ? " none" : "") + axes(map) + (is_list(about) ? " none" : "");
    std::string units;
    for (std::size_t a = 0; a < std::min<std::size_t>(rank, 3); ++a) {
        units += fmt::format(" \"{}\"", about.unknown_unit ? "" : length_unit_name(about.unit));
    }
    if (rank == 4) {
        directions += fmt::format(" (0,0,0,{})", about.frame_seconds > 0 ? about.frame_seconds : 1);
        units += about.frame_seconds > 0 ? " \"s\"" : " \"frame\"";
    }
    const std::string space =
        rank == 2 ? "space dimension: 2"
                  : fmt::format("space: {}-{}-superior{}", flip.rows[0][0] > 0 ? "right" : "left",
                                flip.rows[1][1] > 0 ? "anterior" : "posterior", rank == 4 ? "-time" : "");
    std::string fields = fmt::format("{}\nspace directions:{}\nspace origin:{}\n", space, directions, vector(map, 3));
    fields += about.unknown_unit && rank < 4 ? "" : fmt::format("space units:{}\n", units);
    if (const std::optional<std::string_view> kept = field_of(about, "frame")) {
        affine frame;
        kept->copy(reinterpret_cast<char*>(&frame), sizeof frame);
        fields += fmt::format("measurement frame:{}{}\n", axes(flip * flip_of(stated) * frame),
                              rank == 4 ? " (0,0,0,1)" : "");
    }
    return fields;
}

std::string channel_kind(const description& about) {
    const int channels = about.stored.channels;
    const std::string kept{field_of(about, "kind").value_or("vector")};
    const int kind = ::airEnumVal(nrrdKind, kept.c_str());
    if (is_color(about)) {
        return channels == 3 ? "RGB-color" : "RGBA-color";
    }
    const bool fits =
        ::nrrdKindIsDomain(kind) == 0 && (::nrrdKindSize(kind) == 0 || std::cmp_equal(::nrrdKindSize(kind), channels));
    return fits ? kept : "vector";
}

} // namespace

affine plan_nrrd(flat_plan& plan) {
    const description& about = plan.written;
    const std::size_t axes = about.frames > 1 ? 4 : is_plane_image(about) ? 2 : 3;
    const std::array lengths{about.grid.extent.width, about.grid.extent.height, about.grid.extent.depth, about.frames};
    const int channels = about.stored.channels;
    std::string sizes = channels > 1 ? fmt::format(" {}", channels) : "";
    std::string kinds = channels > 1 ? " " + channel_kind(about) : "";
    for (std::size_t a = 0; a < axes; ++a) {
        sizes += fmt::format(" {}", lengths.at(a));
        kinds += a < 3 ? " domain" : is_list(about) ? " list" : " time";
    }
    const int type = std::ranges::find(types, about.stored.type, &std::pair<int, scalar>::second)->first;
    const bool placed =
        about.placement != placement::none || about.grid.to_world != affine{} || about.frame_seconds > 0;
    plan.header =
        fmt::format("NRRD000{}\ntype: {}\ndimension: {}\nsizes:{}\nkinds:{}\n{}endian: little\nencoding: raw\n",
                    field_of(about, "frame") ? 5 : 4, ::airEnumStr(nrrdType, type), axes + (channels > 1 ? 1 : 0),
                    sizes, kinds, placed ? geometry_fields(about, is_list(about) ? 3 : axes) : "");
    plan.header += kept_pairs(about);
    plan.header += plan.data_file.empty() ? "\n" : fmt::format("data file: {}\n", plan.data_file.filename().string());
    return about.grid.to_world;
}

} // namespace texspan::io

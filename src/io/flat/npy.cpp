#include <texspan/io/tables.hpp>

#include "io/formats.hpp"
#include "io/values.hpp"

#include <algorithm>
#include <cstring>

namespace texspan::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t longest_header = 64 << 10;

struct npy_header {
    scalar type = scalar::float32;
    bool big_endian = false;
    bool fortran_order = false;
    std::vector<std::int64_t> shape{};
    std::int64_t size = 0;
};

/// What follows a key of the header's Python dictionary.
std::string_view after_key(std::string_view dictionary, std::string_view key) {
    const std::size_t colon = dictionary.find(':', dictionary.find(key));
    if (colon == std::string_view::npos) {
        fail("the .npy header lacks '{}'", key);
    }
    return trimmed(dictionary.substr(colon + 1));
}

npy_header read_header(std::string_view start) {
    if (!start.starts_with(magic)) {
        fail("not a .npy file: it does not start with NumPy's magic string");
    }
    const int version = start.size() > 6 ? static_cast<unsigned char>(start[6]) : 1;
    if (version < 1 || version > 3) {
        fail("version {} of the .npy format is not supported", version);
    }
    const std::size_t prefix = version == 1 ? 10 : 12;
    std::uint32_t length = 0;
    if (start.size() >= prefix) {
        std::memcpy(&length, start.data() + 8, prefix - 8);
    }
    if (start.size() < prefix + length) {
        fail("the file is truncated: it ends within the header");
    }
    const std::string_view dictionary = start.substr(prefix, length);
    npy_header header{.fortran_order = after_key(dictionary, "fortran_order").starts_with("True"),
                      .size = static_cast<std::int64_t>(prefix + length)};

    std::string_view name = after_key(dictionary, "descr");
    if (name.empty() || name.starts_with('[')) {
        fail("arrays of records are not supported: save one field");
    }
    name = name.substr(1, name.find(name[0], 1) - 1);
    const std::string_view code = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto type = code == "b1"       ? scalar::uint8
                      : code.size() == 2 ? scalar_of_kind(code[0], code[1] - '0')
                                         : std::nullopt;
    if (!type) {
        fail("the NumPy type '{}' is not supported: use integers or floats of up to 64 bits", name.substr(0, 20));
    }
    header.type = *type;
    header.big_endian = name[0] == '>';

    const std::string_view shape = after_key(dictionary, "shape");
    for (const std::string_view side : split(shape.substr(0, shape.find(')')), "(, L")) {
        header.shape.push_back(parse_integer(side, "the shape"));
    }
    return header;
}

std::string shape_text(const std::vector<std::int64_t>& shape) {
    std::string sides;
    for (const std::int64_t side : shape) {
        sides += fmt::format("{}{}", sides.empty() ? "" : ", ", side);
    }
    return fmt::format("({}{})", sides, shape.size() == 1 ? "," : "");
}

std::string header_for(scalar type, const std::vector<std::int64_t>& shape) {
    const int size = detail::size_of(type);
    std::string dictionary = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                                         size == 1 ? '|' : '<', kind_of(type), size, shape_text(shape));
    dictionary.append(63 - (10 + dictionary.size()) % 64, ' ') += '\n';
    return std::string{magic} + '\1' + '\0' + bytes_of(static_cast<std::uint16_t>(dictionary.size())) + dictionary;
}

flat_input volume_of(const npy_header& header) {
    const std::size_t rank = header.shape.size();
    if (rank < 1 || rank > 5) {
        fail("the shape is {}, and a volume has 1 to 5 axes", shape_text(header.shape));
    }
    const auto from_last = [&](std::size_t i) { return i < rank ? header.shape[rank - 1 - i] : 1; };
    flat_input input{
        .order = header.fortran_order ? "tczyx" : "xyzct", .big_endian = header.big_endian, .offset = header.size};
    input.about.grid.extent = {from_last(0), from_last(1), from_last(2)};
    input.about.axes = static_cast<int>(std::min<std::size_t>(rank, 3));
    input.about.stored = {header.type, rank == 5 ? channel_count(from_last(3)) : 1};
    input.about.frames = rank > 3 ? header.shape[0] : 1;
    return input;
}

} // namespace

flat_input parse_npy(std::string_view start, const path&, const read_options&) {
    return volume_of(read_header(start));
}

affine plan_npy(flat_plan& plan) {
    const description& about = plan.written;
    const extent3 size = about.grid.extent;
    std::vector<std::int64_t> shape{size.depth, size.height, size.width};
    if (about.stored.channels > 1) {
        shape.insert(shape.begin(), {about.frames, about.stored.channels});
    } else if (about.frames > 1) {
        shape.insert(shape.begin(), about.frames);
    }
    while (std::ssize(shape) > std::max(about.axes, 1) && shape.size() <= 3 && shape.front() == 1) {
        shape.erase(shape.begin());
    }
    plan.order = "xyzct";
    plan.header = header_for(about.stored.type, shape);
    return {};
}

point_list read_npy_points(const path& file) {
    const std::string start = disk_file{file}.read_text(0, longest_header);
    if (!start.starts_with(magic)) {
        fail("not a .npy file, and points as text need a name that ends with .csv, .tsv or .txt");
    }
    const npy_header header = read_header(start);
    if (header.shape.size() != 2 || (header.shape[1] != 2 && header.shape[1] != 3)) {
        fail("the shape is {}, and points are N rows of x, y or of x, y, z", shape_text(header.shape));
    }
    point_list list{.columns = static_cast<int>(header.shape[1])};
    if (header.shape[0] == 0) {
        return list;
    }
    const auto table = open_flat(file, volume_of(header));
    list.points.resize(static_cast<std::size_t>(header.shape[0]));
    std::vector<std::byte> stored;
    for (const box3& box : cut(table->about.grid.extent, 1 << 18)) {
        stored.resize(static_cast<std::size_t>(box.extent.count() * table->about.stored.size_bytes()));
        const any_view rows{stored.data(), table->about.stored, box.extent};
        table->read(0, box.origin, rows);
        for (std::int64_t y = 0; y < box.extent.height; ++y) {
            load_values(header.type, row_of(rows, y, 0), list.columns,
                        list.points[static_cast<std::size_t>(box.origin.y + y)].data());
        }
    }
    return list;
}

void write_npy(const path& file, const any_view& values, const std::vector<std::int64_t>& shape) {
    naming(file, [&] {
        const format texel = values.format();
        const std::int64_t length = values.extent().width;
        if (scalar_of_kind(kind_of(texel.type), detail::size_of(texel.type)) != texel.type ||
            values.extent() != extent3{length}) {
            fail("a table is one row of numbers of a type that NumPy has, not {} of {}", text(values.extent()),
                 to_string(texel));
        }
        check_request({.grid = {values.extent()}, .stored = texel}, 0, {}, values);
        std::int64_t count = 1;
        const bool valid = std::ranges::all_of(
            shape, [&](std::int64_t side) { return side >= 0 && !__builtin_mul_overflow(count, side, &count); });
        if (!valid || count != length * texel.channels || shape.size() > 32) {
            fail("{} values do not make an array of shape {}", length * texel.channels, shape_text(shape));
        }
        if (!has_extension(file, ".npy")) {
            fail("these values are written as NumPy's format: end the name with .npy");
        }
        const std::string header = header_for(texel.type, shape);
        const std::int64_t size = length * texel.size_bytes();
        staged_file output{file, std::ssize(header) + size};
        output.file().write(0, header.data(), std::ssize(header));
        output.file().write(std::ssize(header), values.data(), size);
        output.commit();
    });
}

} // namespace texspan::io

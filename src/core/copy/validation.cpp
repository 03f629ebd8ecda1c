#include "core/copy/validation.hpp"

#include "core/copy/channel_conversion.hpp"
#include "core/copy/overlap.hpp"
#include "core/text.hpp"
#include "core/texture/array.hpp"

#include <algorithm>

namespace texspan::detail {
namespace {

constinit std::atomic<bool> expects_device_variables{false};

const char* extent_hint(const operand& from, const operand& to) {
    const extent3 a = from.extent;
    const extent3 b = to.extent;
    if (a == extent3{b.depth, b.height, b.width} || a == extent3{b.height, b.width, b.depth}) {
        return "The axes look reversed: in float[d][h][w] the last index is the width.";
    }
    if (a.height == b.height && a.depth == b.depth &&
        (a.width == b.width * to.texel.size_bytes() || b.width == a.width * from.texel.size_bytes())) {
        return "One width looks like bytes: an extent counts texels.";
    }
    if (a.width == b.width && a.height == b.height && (a.depth == 1 || b.depth == 1)) {
        return "To copy one layer of several, use layer(z).";
    }
    return "Make them equal, or take a part of the larger with box({origin, extent}).";
}

const char* name_of(memory_space space) {
    switch (space) {
    case memory_space::pinned: return "pinned";
    case memory_space::managed: return "managed";
    case memory_space::device: return "device";
    default: return "host";
    }
}

/// Whether memory that is `found` may be described as `stated`.
bool may_pass_for(memory_space found, memory_space stated) {
    return stated == memory_space::detect || stated == found || found == memory_space::managed ||
           (found == memory_space::pinned && stated == memory_space::host);
}

void check_reach(const char* what, const char* role, const side& texels, extent3 extent) {
    constexpr std::int64_t farthest = std::int64_t{1} << 56;
    for (int a = 0; a < 3; ++a) {
        const std::int64_t stride = texels.strides[a].count();
        if (std::int64_t reach = 0;
            __builtin_mul_overflow(stride, extent[a] - 1, &reach) || reach > farthest || reach < -farthest) {
            fail("{}: the {} has {} texels that are {} bytes apart along {}, which no memory can hold.", what, role,
                 extent[a], stride, "xyz"[a]);
        }
    }
    if (texels.first == nullptr) {
        fail("{}: the {} is a null pointer to {} texels.", what, role, text(extent));
    }
}

void place(const char* what, const char* role, side& texels, extent3 extent, memory_space stated, const stream* in) {
    check_reach(what, role, texels, extent);
    const auto [low, high] = byte_range(texels.strides, extent, texels.texel.size_bytes());
    location found = locate(texels.first + low, texels.first + high, stated != memory_space::host);
    if (found.owner == nullptr && stated != memory_space::host) {
        if (std::byte* variable = expects_device_variables ? device_variable(texels.first + low, in) : nullptr) {
            texels.first = variable - low;
            found = locate(variable, texels.first + high, true);
        } else if (gpu_backend* gpu = in != nullptr ? backend::of(in->device()).gpu() : nullptr) {
            found = gpu->locate_in_capture(texels.first + low, texels.first + high, in->native_handle());
        }
    }
    if (!may_pass_for(found.space, stated)) {
        fail("{}: the {} at {} is described as {} memory, but it is {} memory.\n"
             "Give its view memory_space::{}, or leave the space out.",
             what, role, static_cast<void*>(texels.first), name_of(stated), name_of(found.space), name_of(found.space));
    }
    texels.space = found.space;
    texels.owner = found.owner;
    // Host memory of which only a part is page-locked goes the way of pageable memory.
    texels.open_to_kernels = found.space != memory_space::host && found.overrun_allocation == 0;
    if (found.overrun_allocation != 0 && texels.on_gpu()) {
        fail("{}: the {} spans {} bytes, and runs past the end of its allocation of {} bytes.\n"
             "Check the extent ({} texels of {} bytes) and the strides; cudaMalloc counts bytes.",
             what, role, high - low, found.overrun_allocation, text(extent), texels.texel.size_bytes());
    }
}

std::optional<conversion> checked_change(format from, format to, const std::optional<conversion>& asked) {
    if (!asked) {
        if (from != to) {
            fail("copy: the source holds {} and the destination {}.\nTo convert, write copy(converted(from), to).",
                 to_string(from), to_string(to));
        }
        return std::nullopt;
    }
    const bool keeps_bytes = from == to && !rescales(*asked) && asked->from_order == asked->to_order;
    if (keeps_bytes) {
        return std::nullopt;
    }
    if (from.type == scalar::opaque || to.type == scalar::opaque) {
        fail("copy: {} cannot be converted to {}.\nConvert one member at a time, with view.member().", to_string(from),
             to_string(to));
    }
    if (from.channels != to.channels && std::minmax(from.channels, to.channels) != std::minmax(3, 4)) {
        fail("copy: {} cannot be converted to {}: only three channels become four, and four three.\n"
             "Copy one channel at a time, with view.channel().",
             to_string(from), to_string(to));
    }
    if (!std::isfinite(asked->scale) || !std::isfinite(asked->offset)) {
        fail("copy: the scale is {} and the offset {}. Both must be finite.", asked->scale, asked->offset);
    }
    return asked;
}

/// For a side that may be a compressed array, and the other one.
void check_blocks(const operand& side, const operand& other) {
    if (!side.array || !side.array->compressed) {
        return;
    }
    const block_format blocks = side.array->compressed->blocks;
    if (other.texel != side.texel || checked_extent("copy", other.extent, 1).count() != side.extent.count()) {
        fail("copy: one side is {} blocks of block_format::{}, and the other {} elements of {}.\nA copy moves whole "
             "blocks of 4 x 4 texels, and neither encodes nor decodes. Pass a std::array<std::byte, {}> for each.",
             text(side.extent), block_name(blocks), text(other.extent), to_string(other.texel),
             side.texel.size_bytes());
    }
    if (other.array && other.array->compressed && other.array->compressed->blocks != blocks) {
        fail("copy: the source holds block_format::{} and the destination block_format::{}.\nTo keep the bits and "
             "change their meaning, copy through a buffer.",
             block_name(blocks), block_name(other.array->compressed->blocks));
    }
}

bool may_share_memory(const side& a, const side& b) {
    if (a.kind != side::layout::array && b.kind != side::layout::array) {
        return true;
    }
    return a.kind == b.kind &&
           (a.array == b.array || (a.array->native != nullptr && a.array->native == b.array->native));
}

} // namespace

bool expect_device_variables() noexcept {
    return expects_device_variables = true;
}

extent3 common_extent(const char* what, const operand& from, const operand& to) {
    const bool comparing = std::string_view{what} == "first_difference";
    const char* first = comparing ? "first side" : "source";
    const char* second = comparing ? "second" : "destination";
    checked_extent(what, from.extent, from.texel.size_bytes());
    checked_extent(what, to.extent, to.texel.size_bytes());
    if (from.kind != operand::layout::flat && to.kind != operand::layout::flat) {
        if (from.extent != to.extent && !(from.extent.empty() && to.extent.empty())) {
            fail("{}: the {} is {} texels and the {} {} (width x height x depth).\n{}", what, first, text(from.extent),
                 second, text(to.extent), extent_hint(from, to));
        }
        return to.extent;
    }
    const extent3 extent = to.kind == operand::layout::flat ? from.extent : to.extent;
    if (from.extent.count() != to.extent.count()) {
        fail("{}: the {} holds {} texels and the {} {}.\nResize the range to hold all of {} (width x height x depth), "
             "or take a part of the other side with box({{origin, extent}}).",
             what, first, from.extent.count(), second, to.extent.count(), text(extent));
    }
    return extent;
}

side resolve(const char* what, const char* role, const operand& described, extent3 extent, const stream* in) {
    if (described.array) {
        check_readable(what, *described.array);
    }
    const std::int64_t size = described.texel.size_bytes();
    side texels{.texel = described.texel, .first = described.first, .strides = described.strides};
    if (described.kind == operand::layout::rows) {
        texels.kind = side::layout::rows;
        texels.first = reinterpret_cast<std::byte*>(const_cast<std::byte**>(described.row_pointers.data()));
        texels.strides = {bytes{size}, bytes{sizeof(void*)}, bytes{sizeof(void*) * extent.height}};
        if (locate(texels.row(0, 0), texels.row(0, 0) + size, false).space == memory_space::device) {
            fail("{}: the {}'s rows are in device memory.\nSeparate rows must be in host memory; copy each by itself.",
                 what, role);
        }
    } else if (described.kind != operand::layout::array) {
        texels.strides = described.kind == operand::layout::flat ? dense_strides(extent, size) : described.strides;
        place(what, role, texels, extent, described.space, in);
    } else if (array_storage& array = *described.array; array.owner->gpu() == nullptr) {
        texels.strides = dense_strides(array.extent, size);
        texels.first = array.host + offset_of(described.origin, texels.strides);
    } else {
        texels.kind = side::layout::array;
        texels.array = &array;
        texels.origin = described.origin;
        texels.space = memory_space::device;
        texels.owner = array.owner->gpu();
        texels.open_to_kernels = array.has_surface;
    }
    return texels;
}

side resolve_destination(const char* what, const operand& to, extent3 extent, const stream* in) {
    if (to.read_only) {
        fail("{}: the destination is a view of const memory.", what);
    }
    if (to.array) {
        check_writable(what, *to.array);
    }
    const side texels = resolve(what, "destination", to, extent, in);
    if (overlaps_itself(texels, extent)) {
        if (texels.kind == side::layout::rows) {
            fail("{}: two of the destination's rows of {} texels overlap.\nGive each row memory of its own.", what,
                 extent.width);
        }
        fail("{}: the destination's texels overlap each other: {} texels of {} bytes have strides of {}, {} and {} "
             "bytes.\nA stride counts bytes, and is at least the size of what it steps over.",
             what, text(extent), texels.texel.size_bytes(), texels.strides.x.count(), texels.strides.y.count(),
             texels.strides.z.count());
    }
    return texels;
}

std::optional<transfer> validate_copy(const converted_operand& from, const operand& to, const stream* in) {
    check_blocks(from.side, to);
    check_blocks(to, from.side);
    const extent3 extent = common_extent("copy", from.side, to);
    const std::optional<conversion> change = checked_change(from.side.texel, to.texel, from.change);
    if (extent.empty()) {
        return std::nullopt;
    }
    const transfer job{resolve("copy", "source", from.side, extent, in), resolve_destination("copy", to, extent, in),
                       extent, change};
    if (may_share_memory(job.from, job.to) && sides_overlap(job)) {
        const std::string starts = to.kind == operand::layout::array && from.side.kind == to.kind
                                       ? fmt::format("{} and {}", text(from.side.origin), text(to.origin))
                                       : fmt::format("{} and {}", static_cast<void*>(job.from.row(0, 0)),
                                                     static_cast<void*>(job.to.row(0, 0)));
        fail("copy: the source and the destination overlap: {} texels, starting at {}.\nCopy through a buffer.",
             text(extent), starts);
    }
    return job;
}

void check_fill_range(const void* value, scalar from, scalar to) {
    std::uint64_t given = 0;
    std::memcpy(&given, value, size_of(from));
    const std::uint64_t stored = convert_channel(given, from, to, {});
    const double number = channel_value(given, from);
    // Conversions saturate, so an integer outside the range does not come back.
    const bool holds = is_integer(to)
                           ? ((convert_channel(stored, to, from, {}) ^ given) << (64 - 8 * size_of(from))) == 0
                           : std::isinf(number) || !std::isinf(channel_value(stored, to));
    // As in C, -1 and 0xdeadbeef are ways to write bits.
    const bool is_bits = is_integer(to) && (number == -1 || (!is_signed(from) && size_of(from) == size_of(to)));
    if (!holds && !is_bits) {
        fail("fill: the value is {}, which is outside the range of {}.\nPass one that the destination holds.", number,
             to_string(to));
    }
}

std::optional<transfer> validate_fill(const void* value, format texel, const operand& to, const stream* in) {
    if (texel != to.texel) {
        fail("fill: the value is {} and the destination holds {}.\nPass a value of the destination's type.",
             to_string(texel), to_string(to.texel));
    }
    if (checked_extent("fill", to.extent, texel.size_bytes()).empty()) {
        return std::nullopt;
    }
    const side constant{.kind = side::layout::constant,
                        .texel = texel,
                        .first = static_cast<std::byte*>(const_cast<void*>(value)),
                        .open_to_kernels = true};
    return transfer{constant, resolve_destination("fill", to, to.extent, in), to.extent};
}

} // namespace texspan::detail

#pragma once

// What a checked program did, as plain values: no CUDA type appears here, and every event can be copied as bytes.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

namespace texspan::check {

using u64 = std::uint64_t;

/// Names a call stack of one process. Zero is none.
using site_id = std::uint32_t;

/// Text of fixed capacity, cut short when it does not fit.
template <std::size_t Capacity>
struct short_text {
    std::array<char, Capacity> letters{};

    short_text() = default;
    short_text(std::string_view text) { text.copy(letters.data(), Capacity - 1); }
    std::string_view view() const { return {letters.begin(), std::ranges::find(letters, '\0')}; }
    bool operator==(const short_text&) const = default;
};

struct xyz {
    u64 x = 0;
    u64 y = 0;
    u64 z = 0;
    bool operator==(const xyz&) const = default;
};

/// The error codes that rules tell apart. The runtime and the driver give them the same numbers.
namespace status {
inline constexpr int invalid_value = 1;
inline constexpr int invalid_configuration = 9;
inline constexpr int invalid_pitch = 12;
inline constexpr int invalid_symbol = 13;
inline constexpr int invalid_texture = 18;
inline constexpr int invalid_channel_descriptor = 20;
inline constexpr int invalid_direction = 21;
inline constexpr int invalid_filter_setting = 26;
inline constexpr int invalid_norm_setting = 27;
inline constexpr int invalid_surface = 37;
inline constexpr int invalid_device_function = 98;
inline constexpr int already_mapped = 208;
inline constexpr int no_kernel_image = 209;
inline constexpr int not_mapped = 211;
inline constexpr int not_mapped_as_array = 212;
inline constexpr int not_mapped_as_pointer = 213;
inline constexpr int invalid_handle = 400;
inline constexpr int not_found = 500;
inline constexpr int launch_out_of_resources = 701;
inline constexpr int cooperative_launch_too_large = 720;
} // namespace status

struct api_call {
    short_text<48> name;
    site_id site = 0;
    u64 context = 0;
    int status = 0;
};

enum class memory_space { unspecified, pageable, pinned, device, managed };

/// The piece of ordinary host memory that a pointer lies in.
struct host_block {
    enum class kind { unknown, heap, static_data, stack_frame, variable, mapping, unmapped };
    kind type = kind::unknown;
    u64 begin = 0;
    u64 size = 0;
    /// Where a heap block was allocated, or a place in the function that owns a stack frame.
    site_id site = 0;
    short_text<40> name;
    bool operator==(const host_block&) const = default;
};

struct texel_format {
    /// `other` covers block-compressed, planar and packed formats, whose geometry is not checked.
    enum class kind { other, integer, floating, normalized, invalid };
    kind type = kind::other;
    std::array<int, 4> bits{};
    /// Of integers.
    bool is_signed = false;

    u64 size() const { return type == kind::other ? 0 : static_cast<u64>(bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
    bool operator==(const texel_format&) const = default;
};

struct array_shape {
    /// In texels, with zero for an axis that the array lacks.
    xyz extent;
    texel_format format;
    bool layered = false;
    bool cubemap = false;
    bool surface = false;
    bool operator==(const array_shape&) const = default;
};

struct memory_allocated {
    u64 pointer = 0;
    memory_space space = memory_space::device;
    /// Bytes, rows and slices as asked for.
    xyz extent;
    /// Zero unless CUDA chose one.
    u64 pitch = 0;
};

struct array_created {
    u64 handle = 0;
    array_shape shape;
    /// Nonzero for a mipmapped array.
    unsigned levels = 0;
};

/// A level or plane of `whole`.
struct array_part_got {
    u64 handle = 0;
    u64 whole = 0;
    array_shape shape;
};

/// Memory of another API, such as Vulkan.
struct memory_imported {
    u64 handle = 0;
    u64 size = 0;
};

/// Precedes a mapping, which crashes if the import has been destroyed.
struct import_used {
    u64 handle = 0;
};

/// A buffer or a mipmapped array over imported memory.
struct import_mapped {
    u64 imported = 0;
    u64 handle = 0;
    u64 offset = 0;
    /// Of a buffer.
    u64 size = 0;
    array_shape shape;
    /// Zero for a buffer.
    unsigned levels = 0;
};

/// An accessor is a texture or a surface, and a binding is a reference's.
enum class object_kind { memory, array, accessor, registration, imported, binding };

struct released {
    object_kind object = object_kind::memory;
    u64 handle = 0;
};

struct copy_side {
    u64 pointer = 0;
    u64 array = 0;
    xyz position;
    u64 pitch = 0;
    /// The rows from one slice to the next: cudaPitchedPtr's ysize.
    u64 slice_rows = 0;
    /// cudaPitchedPtr's xsize, which CUDA ignores. Programs often give it in elements.
    u64 stated_width = 0;
    /// What the call says the pointer is: unspecified, pageable (any host memory) or device.
    memory_space declared = memory_space::unspecified;
    /// What the driver says it is.
    memory_space found = memory_space::unspecified;
    host_block block;
    /// What is pointed at begins with the address of a heap block, as a `float**` does.
    bool holds_pointer = false;
    bool operator==(const copy_side&) const = default;
};

/// A copy or a memset.
struct transfer {
    /// Of the call: a count of bytes is 1, even where it wraps around the rows of an array.
    int dimensions = 1;
    copy_side from;
    copy_side to;
    xyz extent;
    bool is_memset = false;
    /// cudaMemcpy3D with an array: the width and both x positions count texels, whatever the manual says of a
    /// pointer's.
    bool in_texels = false;
    /// The kind, a memory type or a reserved field holds a value that CUDA does not define.
    bool has_garbage = false;
    /// Put into a graph, so it runs later or never.
    bool deferred = false;
};

/// A copy to or from a __device__ or __constant__ variable that the runtime refused. If the driver saw it, its
/// transfer has come first.
struct symbol_copy_refused {
    /// The variable's stand-in on the host, which has its name and its size.
    copy_side symbol;
    u64 offset = 0;
    u64 size = 0;
};

struct texture_source {
    enum class kind { invalid, array, linear, pitched };
    kind type = kind::invalid;
    /// The array, or the pointer.
    u64 handle = 0;
    texel_format format;
    /// Bytes for linear memory, texels for pitched.
    u64 width = 0;
    u64 height = 0;
    u64 pitch = 0;
    /// What the driver says the pointer is.
    memory_space found = memory_space::unspecified;
    bool operator==(const texture_source&) const = default;
};

enum class address_mode : int { wrap, clamp, mirror, border };

/// A texture object, or a texture reference as it stands.
struct texture_created {
    u64 handle = 0;
    bool is_reference = false;
    texture_source source;
    std::array<address_mode, 3> address{};
    /// 0 is point and 1 linear.
    int filter = 0;
    /// The driver's default, which normalizes the formats that allow it.
    static constexpr int default_read_mode = -2;
    /// 0 reads the element type and 1 a normalized float.
    int read_mode = 0;
    bool normalized_coordinates = false;
    bool has_view = false;
    bool reaches_coarser_levels = false;
    /// Wrap is zero, so only the source text tells a choice from a zeroed descriptor.
    bool source_names_wrap = false;
    bool operator==(const texture_created&) const = default;
};

struct surface_created {
    u64 handle = 0;
    bool is_reference = false;
    texture_source source;
};

/// A bind of texspan::legacy. The settings count only at a launch, and may change until then.
struct reference_bound {
    texture_created texture;
    bool is_surface = false;
    /// Empty if what was given is no reference.
    short_text<64> name;
    /// The format that the reference is declared with. That of the bind is the source's.
    texel_format declared;
    /// The program takes the bytes by which its pointer misses the alignment.
    bool returns_offset = false;
    short_text<160> reason;
};

/// Precedes a launch, for each of texspan::legacy's references that the kernel uses or that stops the launch.
struct reference_used {
    /// With no source.
    texture_created texture;
    short_text<64> name;
    short_text<64> kernel;
    /// False if the kernel's code could not be read.
    bool is_certain = false;
    bool is_bound = false;
    short_text<160> reason;
};

/// Any other call that texspan::legacy refuses.
struct call_refused {
    short_text<240> reason;
};

/// A kernel's argument that has the value of a texture or surface.
struct handle_argument {
    u64 value = 0;
    /// The parameter is known to have a handle's type. Handles are small numbers, so any other match may be chance.
    bool typed = false;
    bool operator==(const handle_argument&) const = default;
};

struct launched {
    short_text<64> kernel;
    /// Unused entries are zero.
    std::array<handle_argument, 16> handles{};
};

struct launch_shape {
    xyz grid;
    xyz block;
    u64 threads = 0;
    u64 shared_bytes = 0;
    bool operator==(const launch_shape&) const = default;
};

struct launch_refused {
    short_text<64> kernel;
    launch_shape asked;
    launch_shape most;
    /// What any kernel may have of `most.shared_bytes` without asking.
    u64 plain_shared_bytes = 0;
};

/// A graph launch, a batch of copies, an export to another process: anything may have been written.
struct unseen_writes {};
/// The program waited for the GPU, or asked whether it had finished.
struct synchronized {};
struct context_destroyed {};
/// The program is exiting normally.
struct exiting {};

/// Precedes the event of a refused array or texture.
struct device_limits {
    xyz array1d, array2d, array3d, layered1d, layered2d, cubemap, layered_cubemap;
    u64 linear_texels = 0;
    /// Width and height in texels, then the pitch.
    xyz pitched;
    u64 base_alignment = 0;
    u64 pitch_alignment = 0;
};

struct registered {
    u64 resource = 0;
    bool is_buffer = false;
    bool read_only = false;
    bool surface = false;
    /// What OpenGL says, asked only after a refusal. With no current context the vendor is empty.
    short_text<48> vendor;
    short_text<64> renderer;
    bool lacks_storage = false;
    unsigned internal_format = 0;
};

struct map_flags_set {
    u64 resource = 0;
    bool read_only = false;
};

struct mapping_changed {
    u64 resource = 0;
    bool mapped = false;
};

/// A pointer, array or mipmapped array got from a mapped resource.
struct mapped_part_got {
    u64 resource = 0;
    u64 handle = 0;
    /// Of a pointer, in bytes; zero for an array.
    u64 size = 0;
    array_shape shape;
    /// For a sub-resource: which layer it is, and how many the texture has.
    u64 layer = 0;
    u64 layers = 0;
};

/// A call that makes something gives one event when it returns. A transfer, a release or an unmap can crash or race
/// with another thread, so it gives one before it runs, and the same again with its status if it is refused.
struct event {
    api_call call;
    std::variant<memory_allocated, array_created, array_part_got, released, transfer, texture_created, surface_created,
                 launched, unseen_writes, synchronized, context_destroyed, exiting, device_limits, registered,
                 map_flags_set, mapping_changed, mapped_part_got, memory_imported, import_mapped, symbol_copy_refused,
                 reference_bound, reference_used, call_refused, launch_refused, import_used>
        what;
};

} // namespace texspan::check

#pragma once

// What the events so far tell about one process.

#include "check/rules/coverage.hpp"
#include "check/rules/finding.hpp"

#include <fmt/core.h>

#include <map>
#include <memory>
#include <set>

namespace texspan::check {

/// A record outlives its release until CUDA gives out the same handle again.
struct lifetime {
    api_call made;
    std::optional<api_call> freed;
    bool freed_twice = false;
};

struct registration : lifetime {
    registered settings;
    std::optional<api_call> maps_read_only;
    bool mapped = false;
    std::optional<api_call> last_change;
    /// A buffer's memory as last mapped, which ends with the registration.
    std::weak_ptr<lifetime> memory;
    bool other_layers_got = false;
    /// Raised at the end, unless another layer has been got by then.
    std::optional<finding> first_layer_only;
};

struct imported_memory : lifetime {
    u64 size = 0;
};

struct storage : lifetime {
    /// Bytes of a row, rows and slices, none of them zero. For an array of an unknown format, x is zero.
    xyz size;
    coverage content;
    /// How many unseen writes could reach storage of this kind when `content` began.
    u64 epoch = 0;
    bool copied_into = false;
    bool set = false;
    std::optional<api_call> last_write;
    /// Whether that call's size, or else its width, is in bytes and is what kept it from filling more.
    bool last_write_is_narrow = false;
    /// A guess that a later write withdraws. It is raised when the storage or the process ends.
    std::optional<finding> suspicion;

    /// Set where the storage is OpenGL's.
    std::shared_ptr<registration> owner;
    /// Set where it is mapped onto another API's memory.
    std::shared_ptr<imported_memory> imported;
};

struct allocation : storage {
    u64 begin = 0;
    memory_space space = memory_space::device;
    /// Zero for memory that is one run of bytes.
    u64 pitch = 0;
    /// Whether a copy or a memset may have reached past the width of its rows.
    bool padding_written = false;
    u64 unseen_writes_at_free = 0;
    /// Raised at the end, unless some texture has covered more or another part.
    std::optional<finding> short_texture;
    bool has_other_textures = false;

    u64 bytes() const { return pitch == 0 ? size.x : pitch * size.y * size.z; }
    /// Whether rows `row` bytes wide and `given` apart look like those that were allocated, at another pitch. A
    /// multiple of the pitch steps over rows, and narrower rows are a diagonal, a channel or a smaller image.
    bool is_mistaken_pitch(u64 given, u64 row) const {
        return given % pitch != 0 && (row == size.x || given == size.x);
    }
};

struct array : storage {
    array_shape shape;
    unsigned levels = 0;
    /// Whether the program has to free it: false for a level, a plane and OpenGL's array.
    bool owned = false;
    std::shared_ptr<array> whole;
    /// For one layer of an OpenGL texture, how many that has.
    u64 sibling_layers = 0;

    u64 texel_size() const { return shape.format.size(); }
};

/// A texture or surface, as an object or a reference.
struct accessor : lifetime {
    bool is_surface = false;
    bool is_reference = false;
    std::shared_ptr<array> over_array;
    std::shared_ptr<allocation> over_memory;
    /// The part of `over_memory` that it covers, where that is a box.
    std::optional<box> part;
    texture_source source;
    /// Of texspan::legacy's references: a refused bind has had its finding, so what follows from it gets none.
    bool last_bind_was_refused = false;
    /// A guess from the settings at the bind, raised at the end unless a launch has shown those that count.
    std::optional<finding> suspicion;
    std::optional<api_call> last_launch;
    short_text<64> last_kernel;
    u64 waits_at_launch = 0;

    storage* data() const { return over_array ? static_cast<storage*>(over_array.get()) : over_memory.get(); }
    const char* kind() const { return is_surface ? "surface" : "texture"; }
};

/// Textures and surfaces share one run of handles, from 1 in each context, so the key is (handle, context).
using accessor_table = std::map<std::pair<u64, u64>, std::shared_ptr<accessor>>;

struct state {
    std::map<u64, std::shared_ptr<allocation>> allocations;
    std::map<u64, std::shared_ptr<array>> arrays;
    accessor_table accessors;
    std::map<u64, std::shared_ptr<registration>> registrations;
    std::map<u64, std::shared_ptr<imported_memory>> imports;
    /// Surfaces made since the last launch.
    std::vector<std::weak_ptr<accessor>> new_surfaces;
    /// Arrays that a kernel may have sampled unwritten, until a graph that may have written them runs.
    std::set<std::shared_ptr<array>> suspected_arrays;
    device_limits limits;
    u64 launches = 0;
    u64 unseen_writes = 0;
    u64 waits = 0;
    bool exiting = false;

    /// Live or freed.
    std::shared_ptr<allocation> allocation_at(u64 pointer) const;

    /// Any kernel may write any linear memory, but an array only through a surface.
    u64 epoch_of(const allocation&) const { return launches + unseen_writes; }
    u64 epoch_of(const array&) const { return unseen_writes; }

    template <class Storage>
    const coverage& content_of(const Storage& held) const {
        static const coverage unknown;
        return held.epoch == epoch_of(held) ? held.content : unknown;
    }
};

template <class Table>
Table::mapped_type find(const Table& table, u64 handle) {
    const auto found = table.find(handle);
    return found != table.end() ? found->second : nullptr;
}

/// A thread that has not used CUDA yet has no context, and then any context's handle will do.
std::shared_ptr<accessor> find(const accessor_table& table, u64 handle, u64 context);

/// Arithmetic on a program's numbers, which may be garbage: it stops at the largest value.
u64 sum(u64 first, u64 second);
u64 product(u64 first, u64 second);

/// "7 x 5 x 3", without the axes that are zero at the end.
std::string text(const xyz& extent);
/// "The source, an array of 7 x 5 texels of 4 bytes, comes from cudaMallocArray"
note origin(std::string_view role, const array& held);
note origin(std::string_view role, const allocation& held);
note origin(std::string_view role, const host_block& block);
note origin(const imported_memory& memory);
/// "It was freed by cudaFree"
note done_by(std::string_view what, const api_call& call);

} // namespace texspan::check

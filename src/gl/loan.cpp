#include "gl/loan.hpp"

#include "core/text.hpp"
#include "gl/relay.hpp"

#include <algorithm>

namespace texspan::gl::detail {

namespace {

/// Unmapping with no context fails, and leaves CUDA unable to share anything with OpenGL again.
void unmap_at_its_end(registration& mapped, device gpu) {
    if (!mapped) {
        return;
    }
    mapped = {mapped.get(), [registered = mapped, gpu](cudaGraphicsResource* ending) {
                  try {
                      if (has_context()) {
                          unmap_objects({&ending, 1}, stream::default_of(gpu));
                      }
                  } catch (const error&) { // NOLINT(bugprone-empty-catch): the mapping's failure is on record
                  }
              }};
}

} // namespace

loan::loan(const char* what, const std::vector<request>& requests, const stream* in) : what_(what) {
    if (in != nullptr) {
        stream_device_ = in->device();
        stream_ = in->native_handle();
    }
    for (const request& wanted : requests) {
        if (wanted.wrapped->lent != nullptr) {
            fail("{}: {} is already mapped.\nEnd that mapping first, or use it.", what,
                 name_of(wanted.wrapped->object));
        }
        check(*wanted.wrapped);
        items_.push_back({wanted});
        if (wanted.wrapped->registered) {
            mapped_.push_back(wanted.wrapped->registered.get());
            gpu_ = wanted.wrapped->on;
        }
    }
    // One call for all of them, since each call synchronizes with OpenGL.
    if (gpu_) {
        map_objects(mapped_, stream_on(*gpu_));
    }
    try {
        for (item& wanted : items_) {
            take(wanted);
        }
    } catch (...) {
        release_items();
        unmap();
        throw;
    }
}

loan::~loan() {
    release_items();
    try {
        unmap();
    } catch (const std::exception& failure) {
        record_failure(failure.what());
    }
}

stream loan::stream_on(device on) const {
    stream fallback = stream::default_of(on);
    return stream_device_ == on && stream_ != fallback.native_handle() ? stream{stream_} : std::move(fallback);
}

void loan::check(const resource& wrapped) const {
    if (gpu_backend* gpu = backend::of(wrapped.on).gpu()) {
        if (stream_device_ && stream_device_ != wrapped.on) {
            fail("{}: the stream is {}'s, and {} was wrapped for {}.\nPass a stream of that device.", what_,
                 stream_device_->name(), name_of(wrapped.object), wrapped.on.name());
        }
        if (gpu->is_capturing(stream_on(wrapped.on).native_handle())) {
            fail("{}: {} cannot be mapped or unmapped during graph capture.\nCapture work on a buffer or an array, "
                 "and copy that to OpenGL after each launch of the graph.",
                 what_, name_of(wrapped.object));
        }
    }
    check_unchanged(what_, wrapped);
}

void loan::take(item& wanted) const {
    resource& wrapped = *wanted.wrapped;
    const description& object = wrapped.object;
    if (wrapped.way == route::shared && object.kind == object_kind::buffer) {
        std::byte* first = mapped_memory(wrapped.on, wrapped.registered.get());
        wanted.texels = operand_of(any_view{first, object.texel, object.extent, memory_space::device});
    } else if (wrapped.way == route::shared) {
        wanted.texels = operand_of(mapped_array(wrapped.on, wrapped.registered.get(), object), wanted.part);
    } else if (object.kind == object_kind::buffer) {
        allocation copy = allocate(wrapped.on, memory_kind::device, object.texel, object.extent);
        wanted.texels = operand_of(copy.texels);
        wanted.memory = std::move(copy.memory);
    } else {
        // Some of a cubemap's faces are no cubemap.
        const bool partial_cubemap = is_cubemap(object.shape) && wanted.part != wrapped.whole();
        const any_array copy{wrapped.on, partial_cubemap ? array_shape::layered2d : object.shape, object.texel,
                             wanted.part.extent};
        wanted.texels = operand_of(access::storage(copy), {{}, wanted.part.extent});
    }
    if (wrapped.way != route::shared && wanted.reads) {
        relay_from_opengl(wrapped, wanted.part, wanted.texels);
    }
    if (wrapped.read_only && wanted.texels.array) {
        wanted.texels.array->why_read_only =
            "the array is an OpenGL image that was wrapped as read-only.\nTo write, wrap it without that.";
    }
    wrapped.lent = &wanted.texels;
}

void loan::settle() {
    for (const item& held : items_) {
        check(*held.wrapped);
    }
    for (const item& held : items_) {
        if (held.wrapped->way != route::shared && held.writes) {
            stream_on(held.wrapped->on).synchronize();
            relay_to_opengl(held.texels, *held.wrapped, held.part);
        }
    }
    release_items();
    unmap();
}

void loan::record_failure(const char* reason) {
    for (const item& held : items_) {
        if (held.wrapped->failure.empty()) {
            held.wrapped->failure = reason;
        }
    }
}

void loan::tie_to(const stream& in) {
    for (const item& held : items_) {
        if (held.texels.array) {
            any_array{held.texels.array}.tie_to(in);
        }
        tie_memory(held.memory, held.wrapped->on, in);
    }
}

bool loan::holds(const resource& wrapped) const {
    return std::ranges::any_of(items_, [&](const item& held) { return wrapped.lent == &held.texels; });
}

void loan::release_items() noexcept {
    for (item& held : items_) {
        if (held.texels.array) {
            held.texels.array->why_gone = "the array is an OpenGL image whose mapping has ended.\n"
                                          "Map the image again, and take the array from the new mapping.";
        }
        held.texels = {};
        held.memory = {};
        held.wrapped->lent = nullptr;
    }
}

void loan::unmap() {
    const std::optional<device> gpu = std::exchange(gpu_, std::nullopt);
    if (gpu && !has_context()) {
        for (const item& held : items_) {
            unmap_at_its_end(held.wrapped->registered, *gpu);
        }
    } else if (gpu) {
        const stream in = stream_on(*gpu);
        // Unmapping in a stream that is being captured would spoil the capture.
        gpu_backend& owner = *backend::of(*gpu).gpu();
        const auto aside = owner.is_capturing(in.native_handle()) ? owner.make_stream(true) : nullptr;
        aside ? unmap_objects(mapped_, aside.get()) : unmap_objects(mapped_, in);
    }
}

} // namespace texspan::gl::detail

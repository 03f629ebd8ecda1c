#include "gl/relay.hpp"

#include "gl/pixels.hpp"

#include <texspan/copy.hpp>

namespace texspan::gl::detail {
namespace {

std::byte* host_memory_of(const operand& copy) {
    return copy.array ? copy.array->host : copy.first;
}

/// Dense memory that both OpenGL and a GPU reach: a buffer object, or else the host's.
class transit {
public:
    transit(const resource& wrapped, extent3 extent) : gpu_(wrapped.on), texel_(wrapped.object.texel), extent_(extent) {
        if (wrapped.way == route::pixel_buffer) {
            buffer_.emplace(extent.count() * texel_.size_bytes());
        } else {
            host_ = allocate(device::cpu(), memory_kind::host, texel_, extent);
        }
    }

    pixel_memory for_opengl() const {
        return {buffer_ ? buffer_->name() : 0, static_cast<std::byte*>(host_.texels.data())};
    }

    /// Calls `use(operand)`, which must be complete on return.
    template <class Use>
    void lend_to_gpu(const Use& use) const {
        if (!buffer_) {
            return use(operand_of(host_.texels));
        }
        const description buffer{{object_kind::buffer, buffer_->name()},
                                 {array_shape::array1d, texel_, {extent_.count(), 1, 1}}};
        const registration registered = register_object(gpu_, buffer, false);
        std::array objects{registered.get()};
        const stream in = stream::default_of(gpu_);
        map_objects(objects, in);
        use(operand_of(any_view{mapped_memory(gpu_, objects[0]), texel_, extent_, memory_space::device}));
        unmap_objects(objects, in);
    }

private:
    device gpu_;
    format texel_;
    extent3 extent_;
    std::optional<scratch_buffer> buffer_;
    allocation host_;
};

} // namespace

void relay_from_opengl(const resource& from, const box3& part, const operand& copy) {
    if (!from.on.is_cuda()) {
        return download(from.object, part, {.host = host_memory_of(copy)});
    }
    const transit between{from, part.extent};
    download(from.object, part, between.for_opengl());
    between.lend_to_gpu([&](const operand& texels) { run_copy({texels, std::nullopt}, copy, nullptr); });
}

void relay_to_opengl(const operand& copy, const resource& to, const box3& part) {
    if (!to.on.is_cuda()) {
        return upload({.host = host_memory_of(copy)}, to.object, part);
    }
    const transit between{to, part.extent};
    between.lend_to_gpu([&](const operand& texels) { run_copy({copy, std::nullopt}, texels, nullptr); });
    upload(between.for_opengl(), to.object, part);
}

} // namespace texspan::gl::detail

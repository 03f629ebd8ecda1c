#pragma once

#include <texspan/buffer.hpp>

namespace texspan::volume::detail {

/// Memory that is used for one box after another, and only ever grows.
class scratch {
public:
    explicit scratch(device on, memory_kind kind = memory_kind::device) : device_(on), kind_(kind) {}

    /// Dense and uninitialized. Earlier results are no longer valid.
    any_view shaped(format texel, extent3 extent) {
        const std::int64_t size = texel.size_bytes() * extent.count();
        if (size > held_.texels.extent().width) {
            held_ = {};
            held_ = texspan::detail::allocate(device_, kind_, {scalar::uint8}, {size});
        }
        return {held_.texels.data(), texel, extent, held_.texels.space()};
    }

private:
    device device_;
    memory_kind kind_;
    texspan::detail::allocation held_{};
};

} // namespace texspan::volume::detail

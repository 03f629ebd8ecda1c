#pragma once

#include "python/strided.hpp"

namespace texspan::python {

/// Where one call runs.
struct workplace {
    stream in;
    /// Memory on the stream's device, from the caller's library, that lasts until the call returns.
    std::function<std::byte*(std::int64_t)> allocate;
    /// Throws if the user has asked to stop.
    std::function<void()> poll;
    /// The call only asks for its memory, and touches none.
    bool rehearses = false;

    bool is_gpu() const { return in.device().is_cuda(); }
    memory_space space() const { return is_gpu() ? memory_space::device : memory_space::host; }

    strided scratch(scalar type, const indices& shape) const {
        std::byte* first = allocate(count_of(shape) * format{type}.size_bytes());
        return strided{first, type, false, space()}.dense(shape);
    }

    view<std::byte> workspace(bytes size) const {
        return {size.count() > 0 ? allocate(size.count()) : nullptr, {size.count()}, space()};
    }

    strided copy_of(const strided& array, scalar type) const {
        const strided result = scratch(type, array.shape);
        if (!rehearses) {
            copy_strided(array, result, in);
        }
        return result;
    }

    /// The array, or a copy of it if writing `output` could change it.
    strided apart_from(const strided& output, const strided& array) const {
        return !rehearses && may_overlap(array, output) ? copy_of(array, array.type) : array;
    }
};

} // namespace texspan::python

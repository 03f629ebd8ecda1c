#include <texspan/any_buffer.hpp>

#include "core/text.hpp"

namespace texspan {

format any_buffer::checked(texspan::format texel) {
    if (texel.channels < 1) {
        detail::fail("buffer: a texel has at least one channel, not {}.", texel.channels);
    }
    return texel;
}

} // namespace texspan

#include "core/text.hpp"

#include <array>

namespace texspan {

std::string to_string(scalar type) {
    if (type == scalar::opaque || type == scalar::bfloat16) {
        return type == scalar::opaque ? "opaque" : "bfloat16";
    }
    const char* kind = !detail::is_integer(type) ? "float" : detail::is_signed(type) ? "int" : "uint";
    return fmt::format("{}{}", kind, 8 * detail::size_of(type));
}

std::string to_string(format texel) {
    if (texel.type == scalar::opaque) {
        return fmt::format("a struct of {} bytes", texel.channels);
    }
    return texel.channels == 1 ? to_string(texel.type) : fmt::format("{} x {}", texel.channels, to_string(texel.type));
}

std::string detail::text(extent3 extent) {
    return fmt::format("{} x {} x {}", extent.width, extent.height, extent.depth);
}

std::string detail::text(index3 index) {
    return fmt::format("({}, {}, {})", index.x, index.y, index.z);
}

std::string detail::text(bytes size) {
    static constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (size.count() < 1024) {
        return fmt::format("{} bytes", size.count());
    }
    std::size_t unit = 0;
    double amount = static_cast<double>(size.count()) / 1024;
    while (amount >= 1024) {
        amount /= 1024;
        ++unit;
    }
    return fmt::format("{:.4g} {}", amount, units.at(unit));
}

} // namespace texspan

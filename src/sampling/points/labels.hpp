#pragma once

#include "core/copy/channel_conversion.hpp"

namespace texspan::volume::detail {

/// Labels of any type as their bits, which keeps every digit of 64.
class label_order {
public:
    TEXSPAN_INLINE explicit label_order(scalar type)
        : sign_(texspan::detail::is_integer(type) && !texspan::detail::is_signed(type)
                    ? 0
                    : std::uint64_t{1} << (8 * texspan::detail::size_of(type) - 1)),
          is_float_(!texspan::detail::is_integer(type)) {}

    /// Both zeros of a float are one label.
    template <class Word>
    TEXSPAN_INLINE Word label_of(Word bits) const {
        return is_float_ && bits == static_cast<Word>(sign_) ? 0 : bits;
    }

    TEXSPAN_INLINE bool operator()(std::uint64_t a, std::uint64_t b) const {
        const bool both_negative_floats = is_float_ && (a & b & sign_) != 0;
        return both_negative_floats ? a > b : (a ^ sign_) < (b ^ sign_);
    }

private:
    std::uint64_t sign_;
    bool is_float_;
};

} // namespace texspan::volume::detail

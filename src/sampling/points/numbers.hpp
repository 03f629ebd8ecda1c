#pragma once

// A batch_view as kernels take it. Its type is looked at for each number, so one kernel serves all.

#include "core/copy/channel_conversion.hpp"

#include <texspan/detail/tap_sums.hpp>
#include <texspan/volume/batch.hpp>

namespace texspan::volume::detail {

// NOLINTNEXTLINE(google-build-using-namespace): volume's internals continue the core's
using namespace texspan::detail;

struct numbers {
    std::byte* first = nullptr;
    scalar type = scalar::float32;
    strides3 strides{};
    std::int64_t channel_stride = 0;
    /// Zero if there is one item, which then serves for all.
    std::int64_t item_stride = 0;

    numbers() = default;

    explicit numbers(const batch_view& batch)
        : type(batch.type()), channel_stride(batch.channel_stride().count()),
          item_stride(batch.items() > 1 ? batch.item_stride().count() : 0) {
        if (!batch.empty()) {
            const any_view plane = batch.plane(0, 0);
            first = static_cast<std::byte*>(plane.data());
            strides = plane.strides();
        }
    }

    TEXSPAN_INLINE explicit operator bool() const { return first != nullptr; }

    TEXSPAN_INLINE std::byte* at(std::int64_t item, std::int64_t channel, index3 i) const {
        return first + item * item_stride + channel * channel_stride + offset_of(i, strides);
    }

    TEXSPAN_INLINE std::uint64_t bits_at(const std::byte* number) const {
        switch (size_of(type)) {
        case 1: return load<std::uint8_t>(number);
        case 2: return load<std::uint16_t>(number);
        case 4: return load<std::uint32_t>(number);
        default: return load<std::uint64_t>(number);
        }
    }

    TEXSPAN_INLINE void store(std::byte* number, std::uint64_t bits) const {
        switch (size_of(type)) {
        case 1: return put(number, static_cast<std::uint8_t>(bits));
        case 2: return put(number, static_cast<std::uint16_t>(bits));
        case 4: return put(number, static_cast<std::uint32_t>(bits));
        default: return put(number, bits);
        }
    }

    template <class Real>
    TEXSPAN_INLINE Real read(const std::byte* number) const {
        return type == scalar::float32 ? load<float>(number) : static_cast<Real>(channel_value(bits_at(number), type));
    }

    /// Rounds and saturates as a converting copy does.
    template <class Real>
    TEXSPAN_INLINE void write(std::byte* number, Real value) const {
        if (type == scalar::float32) {
            put(number, is_nan(value) ? NAN : static_cast<float>(value));
        } else {
            store(number, channel_bits(value, type));
        }
    }

    template <class T>
    TEXSPAN_INLINE static T load(const std::byte* number) {
        T value;
        std::memcpy(&value, __builtin_assume_aligned(number, sizeof(T)), sizeof value);
        return value;
    }

    template <class T>
    TEXSPAN_INLINE static void put(std::byte* number, T value) {
        std::memcpy(__builtin_assume_aligned(number, sizeof(T)), &value, sizeof value);
    }
};

} // namespace texspan::volume::detail

#pragma once

#include <texspan/float16.hpp>

#if !defined(__CUDACC_RTC__)
#include <array>
#include <string>
#endif

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, accepted without their headers
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace texspan {

/// The type of one channel. `opaque` is one byte of a struct that texspan only moves.
enum class scalar {
    uint8,
    int8,
    uint16,
    int16,
    uint32,
    int32,
    uint64,
    int64,
    float16,
    float32,
    float64,
    opaque,
    bfloat16
};

namespace detail {

#if !defined(__CUDACC_RTC__)
/// Every scalar but `opaque`.
inline constexpr std::array number_types{scalar::uint8,   scalar::int8,    scalar::uint16,  scalar::int16,
                                         scalar::uint32,  scalar::int32,   scalar::uint64,  scalar::int64,
                                         scalar::float16, scalar::float32, scalar::float64, scalar::bfloat16};
#endif

TEXSPAN_HOST_DEVICE constexpr int size_of(scalar type) {
    switch (type) {
    case scalar::uint16:
    case scalar::int16:
    case scalar::float16:
    case scalar::bfloat16: return 2;
    case scalar::uint32:
    case scalar::int32:
    case scalar::float32: return 4;
    case scalar::uint64:
    case scalar::int64:
    case scalar::float64: return 8;
    default: return 1;
    }
}

TEXSPAN_HOST_DEVICE constexpr bool is_signed(scalar type) {
    return type == scalar::int8 || type == scalar::int16 || type == scalar::int32 || type == scalar::int64;
}

TEXSPAN_HOST_DEVICE constexpr bool is_integer(scalar type) {
    return is_signed(type) || type == scalar::uint8 || type == scalar::uint16 || type == scalar::uint32 ||
           type == scalar::uint64;
}

/// Whether it can be a channel of an array or a texture.
TEXSPAN_HOST_DEVICE constexpr bool fits_arrays(scalar type) {
    return type != scalar::opaque && type != scalar::bfloat16 && size_of(type) <= 4;
}

} // namespace detail

/// What a texel holds, as a run-time value.
struct format {
    scalar type = scalar::float32;
    int channels = 1;

    /// The size of a texel.
    TEXSPAN_HOST_DEVICE constexpr std::int64_t size_bytes() const {
        return std::int64_t{detail::size_of(type)} * channels;
    }
    bool operator==(const format&) const = default;
};

#if !defined(__CUDACC_RTC__)
/// "uint8", "float32" and so on.
std::string to_string(scalar type);
/// "float32", or with channels "4 x uint8".
std::string to_string(format texel);
#endif

template <class T, int N>
struct vec;

namespace detail {

template <class T>
concept brain_float = std::is_same_v<T, bfloat16> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
concept scalar_type = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float16> ||
                      std::is_same_v<T, __half> || brain_float<T>;

template <scalar_type T>
TEXSPAN_HOST_DEVICE constexpr scalar scalar_of() {
    if (brain_float<T>) {
        return scalar::bfloat16;
    }
    for (auto type = scalar::uint8; type != scalar::opaque; type = static_cast<scalar>(static_cast<int>(type) + 1)) {
        if (size_of(type) == sizeof(T) && is_integer(type) == std::is_integral_v<T> &&
            is_signed(type) == (std::is_integral_v<T> && std::is_signed_v<T>)) {
            return type;
        }
    }
    return scalar::opaque;
}

template <class T>
inline constexpr int named_channels =
    requires(T t) { t.x; } + requires(T t) { t.y; } + requires(T t) { t.z; } + requires(T t) { t.w; };

/// CUDA's float4, uchar2 and the like, and any struct of the same shape.
template <class T>
concept cuda_vector = scalar_type<decltype(T::x)> && sizeof(T) == named_channels<T> * sizeof(T::x) &&
                      (named_channels<T> < 2 || std::is_same_v<decltype(T::x), decltype(T::y)>) &&
                      (named_channels<T> < 3 || std::is_same_v<decltype(T::x), decltype(T::z)>) &&
                      (named_channels<T> < 4 || std::is_same_v<decltype(T::x), decltype(T::w)>);

template <class Channel, std::size_t N>
struct channels_of {
    using channel = Channel;
    static constexpr format value{scalar_of<Channel>(), static_cast<int>(N)};
};

template <class T>
struct texel_traits {
    using channel = std::byte;
    static constexpr format value{scalar::opaque, static_cast<int>(sizeof(T))};
};
template <scalar_type T>
struct texel_traits<T> : channels_of<T, 1> {};
template <cuda_vector T>
struct texel_traits<T> : channels_of<decltype(T::x), named_channels<T>> {};
#if !defined(__CUDACC_RTC__)
template <scalar_type T, std::size_t N>
struct texel_traits<std::array<T, N>> : channels_of<T, N> {};
#endif

template <class T>
using channel_t = typename texel_traits<std::remove_cv_t<T>>::channel;

template <class T, int N>
struct vec_fields;
template <class T>
struct alignas(2 * sizeof(T)) vec_fields<T, 2> {
    T x, y;
};
template <class T>
struct vec_fields<T, 3> {
    T x, y, z;
};
template <class T>
struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) vec_fields<T, 4> {
    T x, y, z, w;
};

} // namespace detail

/// The format of a texel type: a number, a vec, a CUDA vector type, a std::array, or any other struct as opaque bytes.
template <class T>
TEXSPAN_UNEXPORTED inline constexpr format format_of = detail::texel_traits<std::remove_cv_t<T>>::value;

/// A texel of 2, 3 or 4 channels named x, y, z and w, laid out like CUDA's vector types and convertible to them.
/// `+`, `-`, `*` and `/` work on each channel, with another of its type or with a number.
template <class T, int N>
struct vec : detail::vec_fields<T, N> {
    vec() = default;
    template <class... Values>
        requires(sizeof...(Values) == N)
    TEXSPAN_HOST_DEVICE constexpr vec(Values... values) : detail::vec_fields<T, N>{static_cast<T>(values)...} {}

    /// From CUDA's vector type of the same shape.
    template <detail::cuda_vector Other>
        requires(std::is_same_v<decltype(Other::x), T> && detail::named_channels<Other> == N)
    TEXSPAN_HOST_DEVICE explicit vec(const Other& other) {
        std::memcpy(static_cast<void*>(this), &other, sizeof other);
    }

    template <detail::cuda_vector Other>
        requires(std::is_same_v<decltype(Other::x), T> && detail::named_channels<Other> == N &&
                 std::is_aggregate_v<Other> && !std::is_base_of_v<Other, vec>)
    TEXSPAN_HOST_DEVICE operator Other() const {
        Other other;
        std::memcpy(&other, this, sizeof other);
        return other;
    }

    TEXSPAN_HOST_DEVICE constexpr T& operator[](int channel) { return at(*this, channel); }
    TEXSPAN_HOST_DEVICE constexpr const T& operator[](int channel) const { return at(*this, channel); }

    TEXSPAN_HOST_DEVICE friend constexpr bool operator==(const vec& a, const vec& b) {
        bool equal = true;
        for (int channel = 0; channel < N; ++channel) {
            equal = equal && a[channel] == b[channel];
        }
        return equal;
    }

private:
    template <class Self>
    TEXSPAN_HOST_DEVICE static constexpr auto& at(Self& self, int channel) {
        if constexpr (N == 2) {
            return channel == 0 ? self.x : self.y;
        } else if constexpr (N == 3) {
            return channel == 0 ? self.x : channel == 1 ? self.y : self.z;
        } else {
            return channel == 0 ? self.x : channel == 1 ? self.y : channel == 2 ? self.z : self.w;
        }
    }
};

namespace detail {

/// What two operands of vec's arithmetic give. A fraction does not go with integer channels.
template <class A, class B>
struct vec_result {};
template <scalar_type T, int N>
struct vec_result<vec<T, N>, vec<T, N>> : std::type_identity<vec<T, N>> {};
template <scalar_type T, int N, class Number>
    requires(std::is_integral_v<Number> || (std::is_floating_point_v<Number> && !std::is_integral_v<T>))
struct vec_result<vec<T, N>, Number> : std::type_identity<vec<T, N>> {};
template <class Number, class T, int N>
    requires std::is_arithmetic_v<Number>
struct vec_result<Number, vec<T, N>> : vec_result<vec<T, N>, Number> {};

/// A channel of an operand, in the type that T computes in.
template <class T, class Operand>
TEXSPAN_HOST_DEVICE constexpr auto operand_channel(const Operand& operand, int channel) {
    using wide = std::conditional_t<std::is_arithmetic_v<T>,
                                    std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, std::int64_t, T>, float>;
    if constexpr (std::is_arithmetic_v<Operand>) {
        return static_cast<wide>(operand);
    } else {
        return static_cast<wide>(operand[channel]);
    }
}

// These are found through vec's base. They take any types, so an operator that a program has for vec is preferred.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TEXSPAN_VEC_OPERATOR(sign)                                                                                     \
    template <class A, class B, class Result = typename vec_result<A, B>::type>                                        \
    TEXSPAN_HOST_DEVICE constexpr Result operator sign(const A& a, const B& b) {                                       \
        using channel = decltype(Result::x);                                                                           \
        Result result{};                                                                                               \
        for (int c = 0; c < named_channels<Result>; ++c) {                                                             \
            result[c] = static_cast<channel>(operand_channel<channel>(a, c) sign operand_channel<channel>(b, c));      \
        }                                                                                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    template <class A, class B>                                                                                        \
        requires std::is_same_v<typename vec_result<A, B>::type, A>                                                    \
    TEXSPAN_HOST_DEVICE constexpr A& operator sign## = (A & a, const B& b) {                                           \
        return a = a sign b;                                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
TEXSPAN_VEC_OPERATOR(+)
TEXSPAN_VEC_OPERATOR(-)
TEXSPAN_VEC_OPERATOR(*)
TEXSPAN_VEC_OPERATOR(/)
#undef TEXSPAN_VEC_OPERATOR

template <class A, class Result = typename vec_result<A, A>::type>
TEXSPAN_HOST_DEVICE constexpr Result operator-(const A& a) {
    return a * -1;
}

} // namespace detail
} // namespace texspan

#pragma once

// The little of the standard library that device code uses. NVRTC has none of it.

#include <texspan/config.hpp>

#if !defined(__CUDACC_RTC__)

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// GCC exports an inline variable as a unique symbol, and dlclose never unloads a library that has one.
#define TEXSPAN_UNEXPORTED __attribute__((visibility("hidden")))

#else

#define TEXSPAN_UNEXPORTED

// Inside texspan this hides ::std, which CuPy and Jitify fill with stand-ins of their own.
namespace texspan::std {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = decltype(sizeof 0);
using ptrdiff_t = int64_t;
using size_t = uint64_t;
enum class byte : unsigned char {};

using ::memcpy;

template <class T, T Value>
struct integral_constant {
    static constexpr T value = Value;
    __device__ constexpr operator T() const { return Value; }
};

template <class T>
struct type_identity {
    using type = T;
};
template <class T>
using type_identity_t = typename type_identity<T>::type;

template <bool First, class A, class B>
struct conditional : type_identity<A> {};
template <class A, class B>
struct conditional<false, A, B> : type_identity<B> {};
template <bool First, class A, class B>
using conditional_t = typename conditional<First, A, B>::type;

template <class T>
struct remove_const : type_identity<T> {};
template <class T>
struct remove_const<const T> : type_identity<T> {};
template <class T>
using remove_const_t = typename remove_const<T>::type;

template <class T>
struct remove_volatile : type_identity<T> {};
template <class T>
struct remove_volatile<volatile T> : type_identity<T> {};
template <class T>
using remove_cv_t = typename remove_volatile<remove_const_t<T>>::type;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;

template <class T, class... Listed>
inline constexpr bool is_one_of = (is_same_v<remove_cv_t<T>, Listed> || ...);

template <class T>
inline constexpr bool is_const_v = is_same_v<T, const T>;
template <class T>
inline constexpr bool is_floating_point_v = is_one_of<T, float, double>;
template <class T>
inline constexpr bool is_integral_v = is_one_of<T, bool, char, signed char, unsigned char, short, unsigned short, int,
                                                unsigned, long, unsigned long, long long, unsigned long long>;
template <class T>
inline constexpr bool is_arithmetic_v = is_integral_v<T> || is_floating_point_v<T>;
template <class T>
inline constexpr bool is_signed_v = requires { requires is_arithmetic_v<T> && T(-1) < T(1); };
template <class T>
inline constexpr bool is_aggregate_v = __is_aggregate(T);
template <class T>
inline constexpr bool is_trivially_copyable_v = __is_trivially_copyable(T);
template <class Base, class Derived>
inline constexpr bool is_base_of_v = __is_base_of(Base, Derived);

} // namespace texspan::std

#endif

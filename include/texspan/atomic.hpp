#pragma once

#include <texspan/detail/standard.hpp>

namespace texspan {

/// Adds `value` to `sum` in one step that no other thread of the device can disturb, and returns the sum before. The
/// order of the terms varies, and with it the last bits of a float's sum; an accumulator's do not.
template <class T>
TEXSPAN_HOST_DEVICE T atomic_add(T& sum, std::type_identity_t<T> value) {
    static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8) && !std::is_const_v<T>,
                  "texspan: atomic_add writes a float, a double, or an integer of 32 or 64 bits. Add a vec's channels "
                  "one by one.");
#if defined(__CUDA_ARCH__)
    using bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    using word = std::conditional_t<std::is_integral_v<T>, bits, T>;
    return static_cast<T>(atomicAdd(reinterpret_cast<word*>(&sum), static_cast<word>(value)));
#else
    if constexpr (std::is_integral_v<T>) {
        return __atomic_fetch_add(&sum, value, __ATOMIC_RELAXED);
    } else {
        T before{};
        T after{};
        __atomic_load(&sum, &before, __ATOMIC_RELAXED);
        do {
            after = before + value;
        } while (!__atomic_compare_exchange(&sum, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
        return before;
    }
#endif
}

} // namespace texspan

// Device functions that left with compute capability 6 or with CUDA 12. Those that are templates for no other reason
// give way to a definition by the toolkit or the program.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700

// The old shuffles and votes involved whichever threads of the warp were active.
#define TEXSPAN_LEGACY_SHUFFLE(name, lane_type)                                                                        \
    template <class T>                                                                                                 \
    static __device__ __forceinline__ auto name(T value, lane_type lane, int width = 32)                               \
        -> decltype(name##_sync(0, value, lane, width)) {                                                              \
        return name##_sync(__activemask(), value, lane, width);                                                        \
    }
TEXSPAN_LEGACY_SHUFFLE(__shfl, int)
TEXSPAN_LEGACY_SHUFFLE(__shfl_up, unsigned int)
TEXSPAN_LEGACY_SHUFFLE(__shfl_down, unsigned int)
TEXSPAN_LEGACY_SHUFFLE(__shfl_xor, int)
#undef TEXSPAN_LEGACY_SHUFFLE

static __device__ inline int texspan_legacy_any(int vote, int) {
    return __any_sync(__activemask(), vote);
}
static __device__ inline int texspan_legacy_all(int vote, int) {
    return __all_sync(__activemask(), vote);
}
static __device__ inline unsigned int texspan_legacy_ballot(int vote, int) {
    return __ballot_sync(__activemask(), vote);
}

// The toolkit still declares these three as built-ins, which ptxas then refuses.
#define __any(vote) texspan_legacy_any(vote)
#define __all(vote) texspan_legacy_all(vote)
#define __ballot(vote) texspan_legacy_ballot(vote)

#endif

#define TEXSPAN_LEGACY_ALIAS(result, name, builtin, parameters, arguments)                                             \
    template <class = void>                                                                                            \
    static __device__ __forceinline__ result name parameters {                                                         \
        return builtin arguments;                                                                                      \
    }
TEXSPAN_LEGACY_ALIAS(float, saturate, __saturatef, (float x), (x))
TEXSPAN_LEGACY_ALIAS(int, mul24, __mul24, (int x, int y), (x, y))
TEXSPAN_LEGACY_ALIAS(unsigned int, umul24, __umul24, (unsigned int x, unsigned int y), (x, y))
TEXSPAN_LEGACY_ALIAS(int, float_as_int, __float_as_int, (float x), (x))
TEXSPAN_LEGACY_ALIAS(float, int_as_float, __int_as_float, (int x), (x))

namespace texspan_legacy_detail {

// An argument that reaches its parameter through a constructor matches worse than any that a program's own function of
// the same name could take.
template <class T>
struct converted {
    __device__ converted(T given) : value(given) {}
    T value;
};

// The same for one of several overloads: it takes the types that promote to T.
template <class T>
struct promoted {
    template <class Given, class = typename std::enable_if<std::is_same<decltype(+Given()), T>::value>::type>
    __device__ promoted(Given given) : value(given) {}
    T value;
};

} // namespace texspan_legacy_detail

TEXSPAN_LEGACY_ALIAS(unsigned int, float_as_uint, __float_as_uint, (texspan_legacy_detail::converted<float> x),
                     (x.value))
TEXSPAN_LEGACY_ALIAS(float, uint_as_float, __uint_as_float, (texspan_legacy_detail::converted<unsigned int> x),
                     (x.value))
TEXSPAN_LEGACY_ALIAS(void, syncthreads, __syncthreads, (), ())

// Signed only if both factors are.
#define TEXSPAN_LEGACY_PRODUCT(result, name, builtin, left, right)                                                     \
    TEXSPAN_LEGACY_ALIAS(result, name, builtin,                                                                        \
                         (texspan_legacy_detail::promoted<left> x, texspan_legacy_detail::promoted<right> y),          \
                         (static_cast<result>(x.value), static_cast<result>(y.value)))
#define TEXSPAN_LEGACY_PRODUCTS(name, type)                                                                            \
    TEXSPAN_LEGACY_PRODUCT(type, name, __##name, type, type)                                                           \
    TEXSPAN_LEGACY_PRODUCT(unsigned type, name, __u##name, unsigned type, type)                                        \
    TEXSPAN_LEGACY_PRODUCT(unsigned type, name, __u##name, type, unsigned type)                                        \
    TEXSPAN_LEGACY_PRODUCT(unsigned type, name, __u##name, unsigned type, unsigned type)
TEXSPAN_LEGACY_PRODUCTS(mulhi, int)
TEXSPAN_LEGACY_PRODUCTS(mul64hi, long long)
#undef TEXSPAN_LEGACY_PRODUCTS
#undef TEXSPAN_LEGACY_PRODUCT
#undef TEXSPAN_LEGACY_ALIAS

#define TEXSPAN_LEGACY_ROUNDED(result, name, from, usual)                                                              \
    template <class = void>                                                                                            \
    static __device__ __forceinline__ result name(texspan_legacy_detail::converted<from> x,                            \
                                                  cudaRoundMode mode = usual) {                                        \
        switch (mode) {                                                                                                \
        case cudaRoundNearest: return __##name##_rn(x.value);                                                          \
        case cudaRoundPosInf: return __##name##_ru(x.value);                                                           \
        case cudaRoundMinInf: return __##name##_rd(x.value);                                                           \
        default: return __##name##_rz(x.value);                                                                        \
        }                                                                                                              \
    }
TEXSPAN_LEGACY_ROUNDED(int, float2int, float, cudaRoundZero)
TEXSPAN_LEGACY_ROUNDED(unsigned int, float2uint, float, cudaRoundZero)
TEXSPAN_LEGACY_ROUNDED(float, int2float, int, cudaRoundNearest)
TEXSPAN_LEGACY_ROUNDED(float, uint2float, unsigned int, cudaRoundNearest)
#undef TEXSPAN_LEGACY_ROUNDED

template <class = void>
static __device__ __forceinline__ void threadfence(texspan_legacy_detail::converted<bool> whole_device = true) {
    whole_device.value ? __threadfence() : __threadfence_block();
}

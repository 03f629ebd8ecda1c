/* Some projects have a cuda.h of their own, which this must pass on untouched. */
#pragma GCC system_header

#include_next <cuda.h>

/* CUDA 13 gave cuCtxCreate a fourth argument. A macro serves C too, and an overload would make its address ambiguous.
 */
#if defined(cuCtxCreate) && CUDA_VERSION >= 13000 && !defined(cuCtxCreate_v4)
#define TEXSPAN_LEGACY_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define TEXSPAN_LEGACY_AS_GIVEN(...) __VA_ARGS__
#define TEXSPAN_LEGACY_NO_PARAMETERS(context, flags, device) context, NULL, flags, device
#define cuCtxCreate_v4(...)                                                                                            \
    cuCtxCreate_v4(TEXSPAN_LEGACY_NINTH(__VA_ARGS__, TEXSPAN_LEGACY_AS_GIVEN, TEXSPAN_LEGACY_AS_GIVEN,                 \
                                        TEXSPAN_LEGACY_AS_GIVEN, TEXSPAN_LEGACY_AS_GIVEN, TEXSPAN_LEGACY_AS_GIVEN,     \
                                        TEXSPAN_LEGACY_NO_PARAMETERS, TEXSPAN_LEGACY_AS_GIVEN,                         \
                                        TEXSPAN_LEGACY_AS_GIVEN, )(__VA_ARGS__))
#endif

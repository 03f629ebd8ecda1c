// For every program that starts Vulkan under LeakSanitizer.
#if defined(__SANITIZE_ADDRESS__)
#include <dlfcn.h>

#include <array>

// Both stay loaded to the end. Unloading loses Mesa's globals, and the name of the layer, whose leaks are its own.
[[maybe_unused]] static const std::array kept{::dlopen("libvulkan_lvp.so", RTLD_LAZY),
                                              ::dlopen("libVkLayer_khronos_validation.so", RTLD_LAZY)};

extern "C" const char* __lsan_default_suppressions() {
    return "leak:libVkLayer_khronos_validation.so\n";
}
#endif

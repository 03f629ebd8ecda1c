#pragma once

// Libraries that few files need. Linking them would slow every program's start: HDF5 alone brings over thirty others.

namespace texspan::io {

/// Stays loaded until the process ends. Failures are not a texspan::error, which a reader may take for a fault of the
/// file and go on without it.
class shared_library {
public:
    /// Looks for `soname` as the system does, and then in the `folder` where the build found it.
    shared_library(const char* soname, const char* folder);

    template <class T>
    T& find(const char* name) const {
        return *reinterpret_cast<T*>(address_of(name));
    }

private:
    void* address_of(const char* name) const;

    const char* soname_;
    void* handle_;
};

} // namespace texspan::io

/// Declares a member that refers to a function or variable of the earlier member `library`. `name` may be a macro.
#define TEXSPAN_SYMBOL(name) TEXSPAN_EXPANDED_SYMBOL(name)
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TEXSPAN_EXPANDED_SYMBOL(name) decltype(::name)& name = library.find<decltype(::name)>(#name)

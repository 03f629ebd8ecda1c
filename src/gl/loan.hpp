#pragma once

#include "gl/resource.hpp"

#include <texspan/stream.hpp>

namespace texspan::gl::detail {

struct request {
    std::shared_ptr<resource> wrapped;
    /// Not empty. A route that copies moves only these texels; a buffer's part is all of it.
    box3 part;
    bool reads = true;
    bool writes = true;
};

/// Objects that OpenGL has lent to their devices, for a mapping or for one copy.
class loan {
public:
    /// Each object appears once. With no stream, the default stream of each one's device.
    loan(const char* what, const std::vector<request>& requests, const stream* in);
    /// Without settle(), what was written to copies is dropped.
    ~loan();

    loan(const loan&) = delete;
    loan& operator=(const loan&) = delete;

    /// Hands the objects back with what was written. If it throws before that, it can be called again.
    void settle();
    /// Makes each later use of the objects throw.
    void record_failure(const char* reason);

    /// For the arrays and the memory that it lends.
    void tie_to(const stream& in);

    bool holds(const resource& wrapped) const;

private:
    struct item : request {
        operand texels{};
        std::shared_ptr<void> memory{};
    };

    stream stream_on(device on) const;
    void check(const resource& wrapped) const;
    void take(item& wanted) const;
    void release_items() noexcept;
    void unmap();

    const char* what_;
    std::optional<device> stream_device_;
    native_stream stream_ = nullptr;
    std::vector<item> items_;
    /// The objects that CUDA has mapped, and where.
    std::vector<cudaGraphicsResource*> mapped_;
    std::optional<device> gpu_;
};

} // namespace texspan::gl::detail

#pragma once

#include <texspan/vulkan/objects.hpp>
#include <texspan/vulkan/timeline.hpp>

#include <functional>

namespace texspan::vulkan {

namespace detail {
class loan;
}

/// A scope in which Vulkan objects belong to their device: `vulkan::mapping mapped{in, picture, vertices};`
///
/// Work that is queued in its stream meanwhile sees what was submitted to the context's queue before, and what is
/// submitted there afterward sees that work. With a handover, your semaphores and barriers say so instead. Unless an
/// object is staged, the host waits for neither side. The stream must outlive the mapping; without one, it is the
/// device's default stream.
class mapping {
public:
    using object_list = std::vector<std::reference_wrapper<const object>>;

    template <std::derived_from<object>... Objects>
    explicit mapping(const object& first, const Objects&... more)
        : mapping(nullptr, nullptr, object_list{first, more...}) {}
    template <std::derived_from<object>... Objects>
    mapping(const stream& in, const object& first, const Objects&... more)
        : mapping(&in, nullptr, object_list{first, more...}) {}
    template <std::derived_from<object>... Objects>
    mapping(const stream& in, const handover& order, const object& first, const Objects&... more)
        : mapping(&in, &order, object_list{first, more...}) {}
    mapping(const stream& in, const object_list& objects) : mapping(&in, nullptr, objects) {}
    mapping(const stream& in, const handover& order, const object_list& objects) : mapping(&in, &order, objects) {}

    /// Ends the mapping. If that fails, the next use of each of its objects throws the reason.
    ~mapping();

    mapping(const mapping&) = delete;
    mapping& operator=(const mapping&) = delete;

    /// Hands the objects back to Vulkan before the scope ends, and throws if that fails.
    void end();

private:
    mapping(const stream* in, const handover* order, const object_list& objects);

    std::unique_ptr<detail::loan> loan_;
};

} // namespace texspan::vulkan

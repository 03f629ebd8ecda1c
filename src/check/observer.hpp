#pragma once

#include "check/event.hpp"

#include <functional>
#include <memory>
#include <string>

namespace texspan::check {

struct location {
    /// The source file. With no debug information: the binary and the offset in it, and line 0.
    std::string file;
    int line = 0;
    std::string function;

    /// The source file, or the binary without the offset.
    std::string path() const { return line != 0 ? file : file.substr(0, file.rfind("+0x")); }
};

using site_locator = std::function<location(site_id)>;

/// Takes the events of one process, in order.
class observer {
public:
    virtual ~observer() = default;
    virtual void observe(const event& next) = 0;
    /// The process has ended, in whatever way.
    virtual void finish() = 0;
};

using observer_factory = std::function<std::unique_ptr<observer>(site_locator)>;

} // namespace texspan::check

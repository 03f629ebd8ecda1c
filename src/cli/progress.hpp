#pragma once

// What a subcommand says on standard error while it works.

#include <chrono>
#include <string>

namespace texspan::cli {

/// Writes "texspan: message" as a line of standard error, clear of any progress bar.
void say_error(std::string message);

/// The same for all but errors. After be_quiet(), only a message that starts with "warning: " is written.
void say(const std::string& message);

/// Ends progress bars too. Call it before any work starts.
void be_quiet();

/// A bar that appears once the work has taken a second, if standard error is a terminal, and leaves no trace.
class progress {
public:
    explicit progress(std::string label);
    progress(const progress&) = delete;
    progress& operator=(const progress&) = delete;
    ~progress();

    /// `done` runs from 0 to 1. Any thread may call, as often as it likes.
    void update(double done);

private:
    using clock = std::chrono::steady_clock;

    std::string label_;
    bool terminal_;
    clock::time_point start_ = clock::now();
    clock::time_point next_draw_ = start_ + std::chrono::seconds{1};
};

} // namespace texspan::cli

#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

namespace texspan::cli {
namespace {

constexpr std::size_t bar_width = 30;

std::mutex screen;
std::size_t columns_drawn = 0;
bool quiet = false;

void erase_bar() {
    if (columns_drawn > 0) {
        std::fprintf(stderr, "\r%*s\r", static_cast<int>(std::exchange(columns_drawn, 0)), "");
    }
}

} // namespace

void say_error(std::string message) {
    std::ranges::replace(message, '\n', ' ');
    const std::scoped_lock lock{screen};
    erase_bar();
    std::fprintf(stderr, "texspan: %s\n", message.c_str());
}

void say(const std::string& message) {
    if (!quiet || message.starts_with("warning: ")) {
        say_error(message);
    }
}

void be_quiet() {
    quiet = true;
}

progress::progress(std::string label) : label_(std::move(label)), terminal_(::isatty(STDERR_FILENO) != 0) {}

progress::~progress() {
    const std::scoped_lock lock{screen};
    erase_bar();
}

void progress::update(double done) {
    const std::scoped_lock lock{screen};
    const clock::time_point now = clock::now();
    if (quiet || !terminal_ || now < next_draw_ || !(done > 0)) {
        return;
    }
    next_draw_ = now + std::chrono::milliseconds{100};
    done = std::min(done, 1.0);
    const double seconds_left = std::chrono::duration<double>{now - start_}.count() * (1 - done) / done;
    const std::string bar(static_cast<std::size_t>(done * bar_width), '#');
    const std::string line =
        fmt::format("{} [{:<{}}] {:3.0f}%, {:.0f} s left", label_, bar, bar_width, 100 * done, seconds_left);
    columns_drawn = std::max(columns_drawn, line.size());
    std::fprintf(stderr, "\r%-*s", static_cast<int>(columns_drawn), line.c_str());
}

} // namespace texspan::cli

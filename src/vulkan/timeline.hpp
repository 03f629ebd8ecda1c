#pragma once

#include "vulkan/context.hpp"

namespace texspan::vulkan::detail {

struct timeline_state {
    timeline_state(std::shared_ptr<context_state> of, semaphore made) : home(std::move(of)), shared(std::move(made)) {}
    ~timeline_state() { home->drain(); }

    std::shared_ptr<context_state> home;
    semaphore shared;
};

} // namespace texspan::vulkan::detail

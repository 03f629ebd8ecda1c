#pragma once

#include "volume/render/survey.hpp"
#include "volume/render/textured_brick.hpp"

namespace texspan::volume {

struct renderer::state {
    device on;
    description about;
    detail::textured_brick brick;
    detail::value_survey found;
    /// For pictures that the device cannot write.
    std::optional<buffer<pixel>> canvas{};
    /// Changes only the time that a picture takes, as a test shows by turning it off.
    bool skips_empty_space = true;
};

} // namespace texspan::volume

#pragma once

#include "core/backend.hpp"

namespace texspan::cpu {

detail::backend& backend();

void convolve(const detail::any_convolution& job);

} // namespace texspan::cpu

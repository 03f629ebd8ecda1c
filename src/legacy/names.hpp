#pragma once

#include <string>

namespace texspan::legacy {

// A kernel or variable as its source spells it, from its symbol in device code.
std::string readable_name(std::string symbol);

} // namespace texspan::legacy

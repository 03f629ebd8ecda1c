#pragma once

#include <string_view>

namespace texspan::fuzz {

/// Hands any bytes to a parser, and says whether it accepted them. A fault ends the process.
using target = bool (*)(std::string_view input);

/// The target that --target=NAME names among a program's arguments.
target chosen_target(int count, char** arguments);

} // namespace texspan::fuzz

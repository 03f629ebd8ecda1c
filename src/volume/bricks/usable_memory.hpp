#pragma once

#include <texspan/volume/bricks.hpp>

#include <filesystem>

namespace texspan::volume::detail {

using volume::usable_memory;

/// The CPU does, and so does a GPU on the same chip, as on Jetson.
bool uses_host_memory(device on);

/// What the process's control groups, of either version, still allow it; the most an int64 holds if they set no
/// limit. `root` stands for /.
bytes room_in_container(const std::filesystem::path& root);

} // namespace texspan::volume::detail

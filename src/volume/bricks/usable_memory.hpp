#pragma once

#include <texspan/device.hpp>

#include <filesystem>

namespace texspan::volume::detail {

/// Three quarters of what is free on the device; on the host, within its container's limit.
bytes usable_memory(device on);

/// What the process's control groups, of either version, still allow it; the most an int64 holds if they set no
/// limit. `root` stands for /.
bytes room_in_container(const std::filesystem::path& root);

} // namespace texspan::volume::detail

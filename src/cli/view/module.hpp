#pragma once

#include <texspan/volume/planes.hpp>

#include <functional>
#include <string>

namespace texspan::cli {

/// The entry of the viewer's module, which returns once the user closes the window. It calls `choose_device` after the
/// window has opened. `overlay` may be null.
extern "C" void texspan_view(volume::source& file, const std::string& name,
                             const std::function<device()>& choose_device, volume::overlay* overlay,
                             const volume::overlay_look& look);

} // namespace texspan::cli

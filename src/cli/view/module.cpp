#include "cli/view/module.hpp"

#include "cli/view/viewer.hpp"
#include "cli/view/window.hpp"

namespace texspan::cli {

void texspan_view(volume::source& file, const std::string& name, const std::function<device()>& choose_device,
                  volume::overlay* overlay, const volume::overlay_look& look) {
    window frame;
    viewer contents{file, choose_device(), name, overlay, look};
    while (frame.begin_frame(contents.is_busy())) {
        contents.show();
        frame.end_frame(contents.title());
    }
}

} // namespace texspan::cli

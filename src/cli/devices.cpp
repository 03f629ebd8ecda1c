#include "cli/subcommand.hpp"
#include "cli/text.hpp"

#include <texspan/device.hpp>

namespace texspan::cli {
namespace {

void print(device on) {
    const device_limits& limits = on.limits();
    fmt::print("{}: {}, {} of {} free\n", on.name(), on.description(), text(on.free_memory()), text(on.total_memory()));
    for (const auto& [name, extent] :
         std::initializer_list<std::pair<const char*, extent3>>{{"1D", limits.array1d},
                                                                {"2D", limits.array2d},
                                                                {"3D", limits.array3d},
                                                                {"layered 1D", limits.layered1d},
                                                                {"layered 2D", limits.layered2d},
                                                                {"cubemap", limits.cubemap},
                                                                {"layered cubemap", limits.layered_cubemap},
                                                                {"linear memory", limits.linear_memory_texture},
                                                                {"pitched memory", limits.pitched_memory_texture}}) {
        fmt::print("  {:<16}{}\n", name, text(extent));
    }
    fmt::print("  {:<16}start {}, pitch {}\n", "alignment", text(limits.texture_alignment),
               text(limits.pitch_alignment));
}

int run() {
    for (const device on : device::all()) {
        print(on);
    }
    const std::vector<std::string> too_old = device::passed_over();
    for (const std::string& reason : too_old) {
        fmt::print("{}\n", reason);
    }
    try {
        if (too_old.empty()) {
            device::cuda();
        }
    } catch (const device_error& reason) {
        fmt::print("{}\n", reason.what());
    }
    return 0;
}

const subcommand devices{"devices", "List the back ends here, and the largest textures of each", [](CLI::App& command) {
                             command.footer("Example:\n  texspan devices");
                             return subcommand::action{run};
                         }};

} // namespace
} // namespace texspan::cli

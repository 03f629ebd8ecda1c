#include "cli/device_option.hpp"

#include "cli/progress.hpp"
#include "cli/subcommand.hpp"

#include <texspan/resources.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

namespace texspan::cli {
namespace {

/// About what loading the driver and making a context take.
constexpr double gpu_start_seconds = 0.5;
constexpr std::string_view numbered_gpu = "cuda:";

std::string check_name(const std::string& name) {
    const std::string number = name.starts_with(numbered_gpu) ? name.substr(numbered_gpu.size()) : "";
    const bool numbered =
        !number.empty() && number.size() < 6 && number.find_first_not_of("0123456789") == std::string::npos;
    return numbered || name == "auto" || name == "cpu" || name == "cuda"
               ? ""
               : fmt::format("'{}' is not auto, cpu, cuda or cuda:N", name);
}

std::string naming(const device& chosen, const char* reason) {
    return fmt::format("on {} ({}){}", chosen.name(), chosen.description(), reason);
}

} // namespace

device_option::device_option(CLI::App& command) {
    command.add_option("--device", *asked_, "Where to compute. Default auto: a GPU, if the job repays starting one")
        ->type_name("auto|cpu|cuda[:N]")
        ->transform([](const std::string& name) { return CLI::detail::to_lower(CLI::detail::trim_copy(name)); })
        ->check(check_name);
}

device_option::choice device_option::candidates(double core_seconds) const {
    const std::string& asked = *asked_;
    if (asked == "cpu") {
        return {{device::cpu()}};
    }
    if (asked.starts_with(numbered_gpu)) {
        return {{device::cuda(std::stoi(asked.substr(numbered_gpu.size())))}};
    }
    if (asked == "auto" && core_seconds < gpu_start_seconds * thread_count()) {
        return {{device::cpu()}, ": the job is too small to repay starting a GPU"};
    }
    std::ranges::for_each(device::passed_over(), say_when_done);
    std::vector<device> gpus = device::all();
    std::erase(gpus, device::cpu());
    if (!gpus.empty()) {
        return {gpus};
    }
    // device::cuda throws with the reason that there is none.
    return asked == "cuda" ? choice{{device::cuda()}} : choice{{device::cpu()}, ": there is no GPU"};
}

device device_option::choose(double core_seconds) const {
    const choice made = candidates(core_seconds);
    say_when_done("ran " + naming(made.devices.front(), made.reason));
    return made.devices.front();
}

std::vector<device> device_option::choose_all(double core_seconds) const {
    const choice made = candidates(core_seconds);
    for (const device& each : made.devices) {
        say_when_done("ran " + naming(each, made.reason));
    }
    return made.devices;
}

device device_option::choose_for(int process, double core_seconds) const {
    const choice made = candidates(core_seconds);
    const device chosen = made.devices[static_cast<std::size_t>(process) % made.devices.size()];
    say("running " + naming(chosen, made.reason));
    return chosen;
}

} // namespace texspan::cli

#pragma once

#include <texspan/device.hpp>

#include <CLI/CLI.hpp>

#include <memory>
#include <string>
#include <vector>

namespace texspan::cli {

/// The flag --device auto|cpu|cuda[:N]. Copies share what the flag was given.
class device_option {
public:
    explicit device_option(CLI::App& command);

    /// The device for a job that would take one CPU core about `core_seconds`. Names it when the job is done. Under
    /// `auto`, a job that the CPU ends before a GPU would have started leaves CUDA untouched.
    device choose(double core_seconds) const;

    /// The same for a job that several GPUs can share: `auto` and `cuda` mean all of them.
    std::vector<device> choose_all(double core_seconds) const;

    /// The same for one of a machine's processes, numbered from 0, which take its GPUs in turn. Each is named at once.
    device choose_for(int process, double core_seconds) const;

    /// What choose_all() would return, for a run that computes nothing.
    std::vector<device> would_choose(double core_seconds) const { return candidates(core_seconds).devices; }

private:
    struct choice {
        std::vector<device> devices;
        const char* reason = "";
    };

    choice candidates(double core_seconds) const;

    std::shared_ptr<std::string> asked_ = std::make_shared<std::string>("auto");
};

} // namespace texspan::cli

#include "cli/sampling_flags.hpp"

#include "cli/progress.hpp"

#include <texspan/resources.hpp>
#include <texspan/volume/defaults.hpp>

#include <algorithm>
#include <map>

namespace texspan::cli {

CLI::Option* add_memory_flag(CLI::App& command, const std::function<void(bytes)>& use) {
    std::map<std::string, double> units{{"b", 1}};
    double factor = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
        factor *= 1024;
        units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = factor;
    }
    const auto read = [use](double count) {
        // NOLINTNEXTLINE(readability-simplify-boolean-expr): NaN fails both comparisons
        if (!(count >= 1 && count < 0x1p62)) {
            throw CLI::ValidationError("--memory", "give a size such as 64M or 8G");
        }
        use(bytes{count});
    };
    return command.add_option_function<double>("--memory", read, "A cap on working memory, such as 64M or 8G")
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->type_name("SIZE");
}

CLI::Option* add_choice(CLI::App& command, const char* flag, const std::vector<std::string>& names, const char* help,
                        const std::function<void(int)>& use) {
    const auto read = [names, use](const std::string& name) {
        use(static_cast<int>(std::ranges::find(names, name) - names.begin()));
    };
    const auto plain = [](const std::string& name) { return CLI::detail::to_lower(CLI::detail::trim_copy(name)); };
    return command.add_option_function<std::string>(flag, read, help)
        ->transform(plain)
        ->check(CLI::IsMember(names).description(""))
        ->type_name(CLI::detail::join(names, "|"));
}

std::shared_ptr<sampling_flags> add_sampling_flags(CLI::App& command) {
    using enum volume::address_mode;
    static constexpr std::array filters{filter_mode::nearest, filter_mode::linear, filter_mode::cubic,
                                        filter_mode::label};
    static constexpr std::array addresses{inside, clamp, wrap, mirror, border};
    static constexpr std::array precisions{precision_mode::hardware, precision_mode::exact};
    auto flags = std::make_shared<sampling_flags>();
    for (CLI::Option* flag :
         {add_choice(command, "--filter", {"nearest", "linear", "cubic", "label"},
                     "Default linear, and nearest for labels; label gives them smooth borders",
                     [flags](int choice) { flags->filter = filters.at(choice); }),
          add_choice(command, "--address", {"inside", "clamp", "wrap", "mirror", "border"},
                     "What lies beyond the edges. Default inside: the fill value, from half a voxel out",
                     [flags](int choice) { flags->rest.address = addresses.at(choice); }),
          command.add_option("--fill", flags->rest.fill, "The value outside. Default 0")->type_name("V"),
          add_choice(command, "--precision", {"hardware", "exact"},
                     "The texture unit's 8-bit weights, or float32 weights (default)",
                     [flags](int choice) { flags->rest.precision = precisions.at(choice); })}) {
        flag->group("Sampling");
    }
    add_memory_flag(command, [flags](bytes cap) { flags->memory = cap; });
    return flags;
}

volume::interpolation sampling_flags::for_input(const volume::description& input, bool speaks) const {
    volume::interpolation how = rest;
    how.filter = filter.value_or(default_filter(input));
    if (!filter && input.labels && speaks) {
        say("the input is marked as labels, so the filter is nearest; --filter chooses another");
    }
    return how;
}

double core_seconds(const volume::description& input, const volume::interpolation& how, double outputs, int warps) {
    const bool cubic = how.filter == filter_mode::cubic;
    const bool emulated = how.precision == precision_mode::hardware && blends(how.filter);
    const double per_output = (emulated || how.filter == filter_mode::label ? 80 : 4) * (cubic ? 5 : 1) + 30 * warps;
    const double per_input = (cubic ? 4 : 0) + how.smoothing[0] + how.smoothing[1] + how.smoothing[2];
    const double nanoseconds = per_output * outputs + per_input * static_cast<double>(input.grid.extent.count());
    return 1e-9 * nanoseconds * static_cast<double>(input.frames) * input.stored.channels;
}

void limit_staging(const std::optional<bytes>& memory) {
    if (memory) {
        const std::int64_t usual = resource_limits{}.staging.count();
        set_resource_limits({.staging = bytes{std::clamp<std::int64_t>(memory->count() / 16, 1 << 20, usual)}});
    }
}

} // namespace texspan::cli

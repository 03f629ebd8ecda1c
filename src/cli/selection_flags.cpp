#include "cli/selection_flags.hpp"

#include "cli/numbers.hpp"

#include <fmt/core.h>

#include <charconv>

namespace texspan::cli {
namespace {

using range = selection_flags::range;

CLI::Option* add_ranges(CLI::App& command, const char* flag, const char* form, const char* help,
                        std::vector<range>& into, std::size_t least, std::size_t most) {
    const auto wrong = [=] {
        return CLI::ValidationError(
            flag, fmt::format("give {}, in whole numbers from 0; each range ends before its second number", form));
    };
    const auto bound = [=](const std::string& text) -> std::optional<std::int64_t> {
        const std::string digits = CLI::detail::trim_copy(text);
        if (digits.empty()) {
            return std::nullopt;
        }
        std::int64_t number = 0;
        const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
        if (problem != std::errc{} || *end != '\0' || number < 0) {
            throw wrong();
        }
        return number;
    };
    const auto read = [=, &into](const std::string& text) {
        for (const std::string& part : CLI::detail::split(text, ',')) {
            const std::size_t colon = part.find(':');
            if (colon == std::string::npos) {
                throw wrong();
            }
            into.push_back({bound(part.substr(0, colon)).value_or(0), bound(part.substr(colon + 1))});
        }
        if (into.size() < least || into.size() > most) {
            throw wrong();
        }
    };
    return command.add_option_function<std::string>(flag, read, help)->type_name(form);
}

std::int64_t length_of(const range& part, std::int64_t size, const char* flag, const char* things) {
    const std::int64_t end = part.end.value_or(size);
    if (part.first >= end || end > size) {
        throw CLI::ValidationError(flag, fmt::format("{}:{} is {}: the input's {} are 0:{}", part.first, end,
                                                     end > size ? "too long" : "empty", things, size));
    }
    return end - part.first;
}

} // namespace

selection_flags::selection_flags(CLI::App& command) {
    CLI::Option* frames =
        add_ranges(command, "--frames", "A:B", "Only the frames from A up to, and without, B. Either may be left out",
                   frames_, 1, 1);
    CLI::Option* crop =
        add_ranges(command, "--crop", "X0:X1,Y0:Y1,Z0:Z1", "Only these voxels, counted in the same way", crop_, 2, 3);
    CLI::Option* bin = add_numbers(command, "--bin", "N[,N,N]", "The means of blocks of this many voxels", bin_, 1,
                                   is_size, "a whole number above 0");
    crop->excludes("--matrix");
    bin->excludes("--matrix");
    for (CLI::Option* flag : {frames, crop, bin}) {
        flag->group("A part of the input");
    }
}

volume::selection selection_flags::for_input(const volume::description& input) const {
    const extent3 size = input.grid.extent;
    const bool images = size.depth == 1 || input.image_stack;
    if ((crop_.size() == 2 || bin_.size() == 2) && !images) {
        throw CLI::ValidationError(crop_.size() == 2 ? "--crop" : "--bin", "a volume has three axes, and z is missing");
    }
    volume::selection part;
    box3 box{{}, size};
    for (int a = 0; a < std::ssize(crop_); ++a) {
        box.origin[a] = crop_[a].first;
        box.extent[a] = length_of(crop_[a], size[a], "--crop", std::array{"x", "y", "z"}[a]);
    }
    part.box = box;
    for (int a = 0; a < (bin_.size() == 1 ? (images ? 2 : 3) : std::ssize(bin_)); ++a) {
        part.bin[a] = static_cast<std::int64_t>(bin_[bin_.size() == 1 ? 0 : a]);
    }
    if (!frames_.empty()) {
        part.first_frame = frames_.front().first;
        part.frames = length_of(frames_.front(), input.frames, "--frames", "frames");
    }
    return part;
}

} // namespace texspan::cli

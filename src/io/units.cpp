#include <texspan/io/units.hpp>

#include "io/words.hpp"

#include <algorithm>

namespace texspan::io {
namespace {

struct unit_names {
    double size;
    std::string_view names;
};

// ImageJ escapes the micro sign, and Unicode has two of it and two signs for the angstrom.
constexpr std::array length_units{
    unit_names{1, "mm millimeter millimetre"},
    unit_names{1e-3, "um micron micrometer micrometre µm μm \xb5m \\u00b5m"},
    unit_names{1e-6, "nm nanometer nanometre"},
    unit_names{1e-7, "angstrom a \u00c5 \u00e5 \u212b \xc5 \\u00c5 \\u212b"},
    unit_names{1e-9, "pm picometer picometre"},
    unit_names{10, "cm centimeter centimetre"},
    unit_names{100, "dm decimeter decimetre"},
    unit_names{25.4, "inch in inches"},
    unit_names{1e3, "m meter metre"},
    unit_names{1e6, "km kilometer kilometre"},
};

constexpr std::array time_units{unit_names{1, "s sec second"},
                                unit_names{1e-3, "ms msec millisecond"},
                                unit_names{1e-6, "us µs μs usec microsecond"},
                                unit_names{1e-9, "ns nanosecond"},
                                unit_names{60, "min minute"},
                                unit_names{3600, "h hr hour"},
                                unit_names{86400, "d day"}};

double find_unit(std::span<const unit_names> units, std::string_view name) {
    const std::string word = lower(trimmed(name));
    for (const unit_names& unit : units) {
        for (const std::string_view known : split(unit.names)) {
            if (word == known || (known.size() > 2 && word == std::string{known} + 's')) {
                return unit.size;
            }
        }
    }
    return 0;
}

} // namespace

std::optional<double> length_unit(std::string_view name) {
    if (const double size = find_unit(length_units, name); size > 0) {
        return size;
    }
    const std::string word = lower(trimmed(name));
    if (!word.empty() && !word.starts_with("pixel") && !word.starts_with("voxel") && word != "px" &&
        word != "reference frame") {
        fail("the unit of length \"{}\" is not known", name.substr(0, 40));
    }
    return {};
}

std::string length_unit_name(double millimeters) {
    const auto found = std::ranges::find(length_units, millimeters, &unit_names::size);
    if (found == length_units.end()) {
        fail("no unit of length is {} mm", millimeters);
    }
    return std::string{split(found->names).front()};
}

double time_unit(std::string_view name) {
    return find_unit(time_units, name);
}

} // namespace texspan::io

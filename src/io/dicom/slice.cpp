#include "io/dicom/slice.hpp"

#include "io/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace texspan::io {
namespace {

namespace tag = dicom_tag;

constexpr std::array<std::string_view, 4> components{"magnitude", "phase", "real", "imaginary"};

/// None if the element is absent.
std::vector<double> numbers(const dicom_file& file, std::int64_t frame, std::uint32_t number, std::size_t least) {
    return naming(file.name, [&] {
        const std::string name = fmt::format("element ({:04X},{:04X})", number >> 16, number & 0xffff);
        std::vector<double> values;
        for (const std::string_view word : split(file.word(number, frame), "\\")) {
            values.push_back(parse_number(word, name));
        }
        if ((!values.empty() && values.size() < least) ||
            !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
            fail("{} holds {}, and needs {} finite numbers", name, join(values).substr(0, 200), least);
        }
        return values;
    });
}

/// A number that only orders slices, from its classic element or else its enhanced one, which is a binary `Number`.
/// Anonymizers overwrite such elements, so what is no number counts as absent.
template <class Number = double>
double ordinal(const dicom_slice& of, std::uint32_t classic, std::uint32_t enhanced = 0) {
    const std::string_view word = of.file->word(classic, of.frame);
    const std::vector<Number> binary = of.file->binaries<Number>(enhanced, of.frame);
    double value = binary.empty() ? 0 : binary[0];
    std::from_chars(word.begin(), word.end(), value);
    return std::isfinite(value) ? value : 0;
}

int component_of(const dicom_slice& slice) {
    const std::string_view stated = slice.file->word(tag::complex_component, slice.frame);
    const std::string type = lower(stated.empty() ? slice.file->word(tag::image_type) : stated);
    const std::vector<std::string_view> words = split(type, "\\ ");
    for (int component = 1; slice.file->word(tag::modality) == "MR" && component < 4; ++component) {
        const std::string_view name = components.at(static_cast<std::size_t>(component));
        if (std::ranges::count(words, name) + std::ranges::count(words, name.substr(0, 1)) > 0) {
            return component;
        }
    }
    return 0;
}

void read_timing(dicom_slice& slice) {
    const auto word = [&](std::uint32_t number) { return std::string{slice.file->word(number, slice.frame)}; };
    slice.contrast = {component_of(slice), ordinal(slice, tag::echo_time, tag::effective_echo_time),
                      ordinal(slice, tag::echo_number)};
    slice.dimension_indices = slice.file->binaries<std::uint32_t>(tag::dimension_indices, slice.frame);
    slice.temporal_position = ordinal<std::uint32_t>(slice, tag::temporal_position, tag::temporal_index);
    slice.clock = !word(tag::frame_date_time).empty() ? word(tag::frame_date_time)
                  : !word(tag::acquisition_date_time).empty()
                      ? word(tag::acquisition_date_time)
                      : word(tag::acquisition_date) + word(tag::acquisition_time);
    slice.trigger_time = ordinal(slice, tag::trigger_time, tag::cardiac_delay);
    slice.reference_time = ordinal(slice, tag::frame_reference_time);
    slice.acquisition = ordinal(slice, tag::acquisition_number);
    slice.instance = dicom_number(*slice.file, slice.frame, tag::instance_number, 0);
}

void read_place(dicom_slice& slice) {
    const dicom_file& file = *slice.file;
    std::vector<double> spacing = numbers(file, slice.frame, tag::pixel_spacing, 2);
    spacing = spacing.empty() ? numbers(file, slice.frame, tag::imager_spacing, 2) : spacing;
    const std::vector<double> axes = numbers(file, slice.frame, tag::orientation, 6);
    const std::vector<double> position = numbers(file, slice.frame, tag::position, 3);
    if (!axes.empty() && !position.empty()) {
        slice.placement = placement::world;
        set_column(slice.place, 0, {axes[0], axes[1], axes[2]});
        set_column(slice.place, 1, {axes[3], axes[4], axes[5]});
        set_column(slice.place, 3, {position[0], position[1], position[2]});
        complete_image_affine(slice.place);
    }
    if (!spacing.empty() && spacing[0] > 0 && spacing[1] > 0) {
        slice.placement = slice.placement == placement::none ? placement::spacing : slice.placement;
        // The first number is the distance between rows.
        slice.place = slice.place * scaling({spacing[1], spacing[0], 1});
    }
}

} // namespace

double dicom_number(const dicom_file& file, std::int64_t frame, std::uint32_t tag, double absent) {
    const std::vector<double> values = numbers(file, frame, tag, 1);
    return values.empty() ? absent : values[0];
}

std::string text(const dicom_contrast& contrast) {
    std::string words{components.at(static_cast<std::size_t>(contrast.component))};
    words += contrast.echo_number != 0 ? fmt::format(" of echo {:g}", contrast.echo_number) : "";
    return words + (contrast.echo_time != 0 ? fmt::format(" at TE {:g} ms", contrast.echo_time) : "");
}

std::string dicom_slice::name() const {
    const std::string stem = file->name.filename().string();
    return file->size.depth == 1 ? stem : fmt::format("frame {} of {}", frame + 1, stem);
}

std::vector<dicom_slice> slices_of(const dicom_file& file) {
    const auto count = static_cast<std::size_t>(file.size.depth);
    // A dose grid gives each frame's distance, and a gated reconstruction each frame's slice and time slot.
    const std::vector<double> offsets = numbers(file, 0, tag::frame_offsets, count);
    const std::vector<std::uint16_t> slice_numbers = file.binaries<std::uint16_t>(tag::slice_numbers);
    const std::vector<std::uint16_t> time_slots = file.binaries<std::uint16_t>(tag::time_slots);
    std::vector<dicom_slice> slices;
    for (std::size_t i = 0; i < count; ++i) {
        dicom_slice& slice = slices.emplace_back(dicom_slice{&file, static_cast<std::int64_t>(i)});
        const auto number = [&](std::uint32_t element, double absent) {
            return dicom_number(file, slice.frame, element, absent);
        };
        slice.slope = number(tag::dose_scaling, number(tag::slope, 1));
        slice.intercept = number(tag::intercept, 0);
        const double gap = number(tag::slice_spacing, number(tag::slice_thickness, 0));
        slice.nominal_gap = std::abs(gap);
        read_place(slice);
        read_timing(slice);
        if (time_slots.size() == count) {
            slice.temporal_position = time_slots[i];
        }
        if (i < file.frame_elements.size() && file.frame_elements[i].contains(tag::position)) {
            continue;
        }
        // Only nuclear medicine gives the gap's sign a meaning.
        if (gap < 0 && file.word(tag::modality) == "NM") {
            slice.place = slice.place * scaling({1, 1, -1});
        }
        const bool numbered = slice.placement == placement::world && slice_numbers.size() == count;
        const double steps = numbered ? slice_numbers[i] - slice_numbers[0] : static_cast<double>(i);
        const double height = offsets.empty() ? steps * (gap != 0 ? slice.nominal_gap : 1) : offsets[i] - offsets[0];
        set_column(slice.place, 3, slice.place({0, 0, height}));
    }
    return slices;
}

} // namespace texspan::io

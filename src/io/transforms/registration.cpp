#include <texspan/io/transforms.hpp>

#include "io/transforms/spaces.hpp"

#include <texspan/volume/bricks.hpp>

#include <cmath>

namespace texspan::io {
namespace {

using offset = vec<float, 3>;

std::vector<offset> read_whole(reader& field) {
    const extent3 size = field.about.grid.extent;
    const bytes needed{size.count() * std::int64_t{sizeof(offset)}};
    if (needed.count() > volume::usable_memory(device::cpu()).count()) {
        fail<out_of_memory>(
            "{}: a displacement field is held whole, and its {} do not fit in memory. Give it on a coarser grid.",
            field.file.string(), text(needed));
    }
    std::vector<offset> offsets(static_cast<std::size_t>(size.count()));
    field.read(0, {}, view{offsets, size});
    field.verify();
    const auto broken = std::ranges::count_if(offsets, [](const offset& d) { return !std::isfinite(d.x + d.y + d.z); });
    if (broken > 0) {
        throw file_error{about_file(field.file, fmt::format("{} of its displacements are NaN or infinite", broken))};
    }
    return offsets;
}

/// The spacing that ITK reads from a file, if that is not the file's own in any unit.
std::optional<vector3> other_spacing(const description& about) {
    if (!about.header || !about.header->itk_grid || about.placement == placement::none) {
        return {};
    }
    const vector3 spacing = volume::grid{{}, *about.header->itk_grid}.spacing();
    const bool own =
        places_alike({{}, scaling(about.header->grid.spacing())}, scaling(about.header->itk_unit) * scaling(spacing));
    return own ? std::nullopt : std::optional{spacing};
}

} // namespace

registration::registration(description input, description reference, read_options options)
    : input_(std::move(input)), reached_(std::move(reference)), options_(std::move(options)) {}

void registration::add(const affine& map) {
    chain_.then(map);
}

void registration::add_itk(const path& file, bool inverse) {
    const affine map = read_transform(file);
    enter_itk(file);
    chain_.then(inverse ? map.inverse() : map);
    leave_itk();
}

void registration::add_flirt(const path& file) {
    chain_.then(read_flirt_between(file, input_, reached_));
    reached_ = input_;
}

void registration::add_warp(const path& file) {
    const opened_field opened = open_field(file, options_);
    const volume::grid& grid = opened.offsets->about.grid;
    const auto offsets = std::make_shared<const std::vector<offset>>(read_whole(*opened.offsets));
    fields_.push_back(offsets);
    const volume::displacement_field field{grid.to_world, view{*offsets, grid.extent}};
    if (opened.to_itk) {
        enter_itk(file);
        chain_.then(opened.to_itk->inverse()).then(field).then(*opened.to_itk);
        leave_itk();
    } else {
        chain_.then(field);
        reached_ = input_;
    }
}

void registration::enter_itk(const path& file) {
    for (const auto& [which, about] : {std::pair{"input", &input_}, std::pair{"reference", &reached_}}) {
        if (const auto spacing = other_spacing(*about); spacing && !std::exchange(spoke_of_spacing_, true)) {
            warn(options_.warn, file,
                 fmt::format(
                     "it acts in ITK's space, where the {}'s spacing is {:g} x {:g} x {:g} and not the file's own; "
                     "--input-spacing gives the input another",
                     which, (*spacing)[0], (*spacing)[1], (*spacing)[2]));
        }
    }
    chain_.then(to_itk(reached_));
}

void registration::leave_itk() {
    chain_.then(to_itk(input_).inverse());
    reached_ = input_;
}

} // namespace texspan::io

// tifffile's description: the shape of the array that was saved, and perhaps a letter for each of its axes.

#include "io/tiff/stack.hpp"

namespace texspan::io {
namespace {

/// What follows a key of the JSON, up to one of `ends`. Empty if there is no such key.
std::string_view value_of(std::string_view comment, std::string_view key, std::string_view ends) {
    const std::size_t found = comment.find(key);
    const std::size_t start = comment.find_first_not_of(": \"[(", std::min(found, comment.size()) + key.size());
    const std::string_view rest = comment.substr(std::min(start, comment.size()));
    return rest.substr(0, rest.find_first_of(ends));
}

/// Turns each letter into c, z or t, or fails. Others take the axes that are left, the fastest first.
bool assign_axes(std::string& letters) {
    std::ranges::replace(letters, 's', 'c');
    std::string left = "ztc";
    std::erase_if(left, [&](char axis) { return letters.find(axis) != std::string::npos; });
    for (std::size_t i = letters.size(); i-- > 0 && !left.empty();) {
        if (std::string_view{"cztxy"}.find(letters[i]) == std::string_view::npos) {
            letters[i] = left[0];
            left.erase(0, 1);
        }
    }
    return std::ranges::is_permutation(letters + left, std::string_view{"czt"});
}

} // namespace

void read_shape(const tiff_pages& pages, const read_options& options, tiff_stack& planes) {
    const std::string_view comment = pages.comment;
    if (!comment.starts_with('{') && !comment.starts_with("shape=")) {
        return;
    }
    std::vector<std::int64_t> shape;
    const std::string_view sides = value_of(comment, comment.starts_with('{') ? "\"shape\":" : "shape=", "])");
    if (sides.find_first_not_of("0123456789-, ") != std::string_view::npos) {
        return;
    }
    for (const std::string_view side : split(sides, ", ")) {
        shape.push_back(parse_integer(side, "the shape"));
    }
    const std::string_view stated = value_of(comment, "\"axes\":", "\"");
    const std::string axes = stated.size() == shape.size() ? lower(stated) : "";
    const int samples = pages.shape.pixel.channels;
    std::int64_t left = pages.shape.width * pages.shape.height * samples;
    for (; left > 1 && !shape.empty() && shape.back() > 0 && left % shape.back() == 0; shape.pop_back()) {
        left /= shape.back();
    }
    if (left != 1) {
        return;
    }
    tiff_stack shaped = planes;
    // Unless it is told otherwise, tifffile stores any 3 or 4 planes as the samples of one page.
    shaped.splits_samples = pages.planar && (axes.substr(std::min(shape.size(), axes.size())) == "zyx" ||
                                             axes.substr(std::min(shape.size(), axes.size())) == "tyx");
    if (shaped.splits_samples) {
        shape.push_back(samples);
    }

    if (axes.empty() && shape.size() > 3 && std::ssize(shape) - std::ranges::count(shape, 1) <= 1) {
        std::erase(shape, 1);
    }
    // With no letters, the axes before a page's own are those of a .npy file.
    std::string letters = std::array{"", "z", "tz", "tcz"}.at(shape.size() <= 3 ? shape.size() : 0);
    bool guessed = false;
    if (!axes.empty()) {
        letters.clear();
        for (std::size_t i = 0; i < shape.size(); ++i) {
            letters += shape[i] != 1 ? axes.substr(i, 1) : "";
        }
        std::erase(shape, 1);
        guessed = letters.find_first_not_of("cztsiq") != std::string::npos;
    }
    if (letters.size() != shape.size() || !assign_axes(letters) || axes.find('x') < axes.find('y')) {
        warn(options.warn, planes.files[0],
             fmt::format("its shape ({}){} is not applied: each page is a slice", sides.substr(0, 80),
                         axes.empty() ? "" : fmt::format(" with the axes {}", stated.substr(0, 20))));
        return;
    }
    const auto count = [&](char axis) { return letters.find(axis) < shape.size() ? shape[letters.find(axis)] : 1; };
    shaped.groups = count('c');
    shaped.about.grid.extent.depth = count('z');
    shaped.about.frames = count('t');
    std::ranges::sort(shaped.order, std::greater{}, [&](char axis) { return letters.find(axis); });
    // Pages appended one at a time each have a shape of their own.
    if (shaped.plane_count() < pages.count() * (shaped.splits_samples ? samples : 1)) {
        return;
    }
    if (guessed) {
        warn(options.warn, planes.files[0],
             fmt::format("its axes {} are read as {} slices, {} frames and {} channels", stated, count('z'), count('t'),
                         count('c') * (shaped.splits_samples ? 1 : samples)));
    }
    planes = std::move(shaped);
}

} // namespace texspan::io

#include "cli/input.hpp"

#include "cli/progress.hpp"

#include <cmath>

namespace texspan::cli {
namespace {

std::vector<std::filesystem::path> opened;

void warn(const std::string& message) {
    say("warning: " + message);
}

template <class Number>
void check_sides(const char* flag, const std::vector<Number>& numbers) {
    for (const Number number : numbers) {
        if (number <= 0 || !std::isfinite(static_cast<double>(number))) {
            throw CLI::ValidationError(flag, "each number must be above 0");
        }
    }
    if (numbers.size() != 2 && numbers.size() != 3) {
        throw CLI::ValidationError(flag, "give X,Y,Z, or X,Y for an image");
    }
}

template <class Number, class Use>
CLI::Option* add_sides(CLI::App& command, const char* flag, const char* help, const Use& use) {
    const auto read = [flag, use](const std::vector<Number>& numbers) {
        check_sides(flag, numbers);
        use(numbers[0], numbers[1], numbers.size() == 3 ? numbers[2] : Number{1});
    };
    return command.add_option_function<std::vector<Number>>(flag, read, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("X,Y,Z");
}

} // namespace

io::read_options default_reading() {
    return {.warn = warn};
}

std::shared_ptr<io::read_options> add_reading_flags(CLI::App& command) {
    auto options = std::make_shared<io::read_options>(default_reading());
    const auto set_size = [options](auto x, auto y, auto z) { options->raw_extent = extent3{x, y, z}; };
    const auto set_type = [options](const std::string& name) { options->raw_type = type_named(name); };
    const auto set_spacing = [options](auto x, auto y, auto z) { options->spacing = volume::vector3{x, y, z}; };
    const auto set_xform = [options](const std::string& name) {
        options->xform = name == "sform" ? io::xform::sform : io::xform::qform;
    };
    CLI::Option* size = add_sides<std::int64_t>(command, "--raw-size", "The size of a .raw input, in voxels", set_size);
    CLI::Option* type = command.add_option_function<std::string>("--raw-type", set_type, "The type of a .raw input")
                            ->check(CLI::IsMember(type_names()));
    size->needs(type);
    type->needs(size);
    CLI::Option* spacing =
        add_sides<double>(command, "--input-spacing", "A spacing that the input lacks, in millimeters", set_spacing);
    CLI::Option* xform =
        command.add_option_function<std::string>("--xform", set_xform, "Which matrix places a NIfTI input")
            ->check(CLI::IsMember({"sform", "qform"}));
    for (CLI::Option* flag : {size, type, spacing, xform}) {
        flag->group("Reading");
    }
    return options;
}

std::unique_ptr<volume::source> open_input(const std::string& file, const io::read_options& options) {
    opened.emplace_back(file);
    return io::open(file, options);
}

std::unique_ptr<volume::sink> create_output(const std::string& file, const volume::description& about) {
    clean_up_on_signals();
    return io::create(file, about, {.inputs = opened, .warn = warn});
}

std::vector<std::string> type_names() {
    std::vector<std::string> names(static_cast<std::size_t>(scalar::opaque));
    for (std::size_t type = 0; type < names.size(); ++type) {
        names[type] = to_string(static_cast<scalar>(type));
    }
    return names;
}

scalar type_named(const std::string& name) {
    const std::vector<std::string> names = type_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw CLI::ValidationError(name + " is not a type: use uint8 to int64, float16, float32 or float64");
    }
    return static_cast<scalar>(found - names.begin());
}

} // namespace texspan::cli

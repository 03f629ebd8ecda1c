#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/mpi.hpp"
#include "cli/progress.hpp"
#include "cli/resample_geometry.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/text.hpp"
#include "io/words.hpp"
#include "volume/mapping.hpp"

#include <algorithm>

namespace texspan::cli {
namespace {

struct arguments {
    explicit arguments(CLI::App& command) : where(command), placing(command) {}

    std::string input;
    std::string output;
    std::optional<scalar> type;
    bool same_type = false;
    bool antialias = false;
    bool dry_run = false;
    bool mpi = false;
    device_option where;
    geometry_flags placing;
    std::shared_ptr<sampling_flags> sampling;
    std::shared_ptr<io::read_options> reading;
};

void choose_values(const arguments& given, const volume::interpolation& how, volume::description& output) {
    const bool nearest = how.filter == filter_mode::nearest;
    if (!given.same_type && (given.type || !nearest)) {
        output.stored.type = given.type.value_or(scalar::float32);
        output.slope = 1;
        output.intercept = 0;
    }
    if (output.labels && !nearest) {
        output.labels = false;
        output.intent_code = 0;
    }
}

void choose_smoothing(const arguments& given, const volume::transform& map, extent3 input, bool speaks,
                      volume::interpolation& how) {
    if (given.antialias && how.filter == filter_mode::nearest) {
        throw CLI::ValidationError("--antialias", "it blends values, and the filter is nearest: add --filter linear");
    }
    const volume::vector3 smoothing = antialias_smoothing(map);
    double largest = 0;
    for (int a = 0; a < 3; ++a) {
        how.smoothing[a] = given.antialias && input[a] > 1 ? smoothing[a] : 0;
        largest = std::max(largest, input[a] > 1 ? 2 * smoothing[a] + 1 : 0);
    }
    if (largest > 1.9999 && !given.antialias && how.filter != filter_mode::nearest && speaks) {
        say(fmt::format(
            "hint: this shrinks the input by {:.3g}, so fine detail will alias; --antialias smooths it first",
            largest));
    }
}

void print_output(const volume::description& output) {
    const volume::grid& grid = output.grid;
    const volume::vector3 spacing = grid.spacing();
    fmt::print("size      {}\nframes    {}\nchannels  {}\ntype      {}\nbytes     {}\nspacing   {:.9g} {:.9g} {:.9g}\n",
               detail::text(grid.extent), output.frames, output.stored.channels, to_string(output.stored.type),
               grid.extent.count() * output.frames * output.stored.size_bytes(), spacing[0], spacing[1], spacing[2]);
    const char* label = "affine";
    for (const auto& row : grid.to_world.rows) {
        fmt::print("{:10}{:.9g} {:.9g} {:.9g} {:.9g}\n", std::exchange(label, ""), row[0] + 0, row[1] + 0, row[2] + 0,
                   row[3] + 0);
    }
}

void run(const arguments& given, mpi_job* ranks) {
    const bool speaks = ranks == nullptr || ranks->rank() == 0;
    io::read_options reading = *given.reading;
    reading.warn = speaks ? reading.warn : nullptr;
    const std::unique_ptr<volume::source> input = open_input(given.input, reading);
    const volume::description& about = input->describe();
    geometry placed = given.placing.resolve(about, reading, !given.dry_run);
    volume::description& output = placed.output;
    volume::detail::check_axes("the output", output.grid.extent);
    detail::checked_extent("the output", output.grid.extent, std::int64_t{8} * output.stored.channels * output.frames);
    // Bare arrays have no geometry to lose, and need no warning about it.
    if (about.placement == volume::placement::none &&
        (io::has_extension(given.output, ".npy") || io::has_extension(given.output, ".raw"))) {
        output.placement = volume::placement::none;
    }
    volume::interpolation how = given.sampling->for_input(about, speaks);
    choose_values(given, how, output);
    choose_smoothing(given, placed.output_to_input, about.grid.extent, speaks, how);
    if (given.dry_run) {
        if (speaks) {
            print_output(output);
        }
        return;
    }

    const std::unique_ptr<volume::sink> sink = ranks != nullptr
                                                   ? ranks->create_output(given.output, output, given.input)
                                                   : create_output(given.output, output);
    limit_staging(given.sampling->memory);
    const double seconds = core_seconds(about, how, static_cast<double>(output.grid.extent.count()),
                                        static_cast<int>(placed.offsets.size()));
    volume::work_options work{.memory = given.sampling->memory};
    if (ranks != nullptr) {
        work.devices = {given.where.choose_for(ranks->rank_on_machine(), seconds / ranks->size())};
        ranks->share(work);
    } else {
        work.devices = given.where.choose_all(seconds);
    }
    progress bar{"resample"};
    if (speaks) {
        work.progress = [&](double done) { bar.update(done); };
    }
    std::int64_t clipped = volume::resample(*input, *sink, output, placed.output_to_input, how, work).clipped;
    sink->commit();
    clipped = ranks != nullptr ? ranks->sum(clipped) : clipped;
    if (clipped > 0 && speaks) {
        say(fmt::format("warning: {} {} clipped to the range of {}", clipped,
                        clipped == 1 ? "value was" : "values were", to_string(output.stored.type)));
    }
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>(command);
    command.add_option("IN", given->input, "A volume file, or a folder of slices")->required();
    command.add_option("OUT", given->output, "The extension names the format")->required();
    given->sampling = add_sampling_flags(command);
    command.add_flag("--antialias", given->antialias, "Smooth the input before shrinking it")->group("Sampling");
    std::vector<std::string> types = type_names();
    types.emplace_back("same");
    add_choice(command, "--type", types,
               "uint8 to int64, float16 to float64. Default float32, and for nearest the stored type",
               [&flags = *given](int choice) {
                   flags.same_type = static_cast<scalar>(choice) == scalar::opaque;
                   flags.type = static_cast<scalar>(choice);
               })
        ->type_name("T|same");
    command.add_flag("--mpi", given->mpi, "Share the work among the ranks of mpirun or srun");
    command.add_flag("--dry-run", given->dry_run, "Print the output's grid, type and size, and write nothing");
    given->reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan resample head.nii.gz turned.nii.gz --rotate 30 --axis 1,2,3 --fit\n"
                   "  texspan resample ct.nrrd small.nrrd --spacing 2 --antialias --type same\n"
                   "  texspan resample t1.nii.gz in_mni.nii.gz --like mni.nii.gz --filter cubic \\\n"
                   "      --warp 1Warp.nii.gz --transform 0GenericAffine.mat\n"
                   "  texspan resample huge.tif shifted.tif --matrix \"1 0 0 0.5  0 1 0 0  0 0 1 0\" --memory 8G");
    return [given] {
        if (given->mpi) {
            mpi_job::run([&](mpi_job& ranks) { run(*given, &ranks); });
        } else {
            run(*given, nullptr);
        }
        return 0;
    };
}

const subcommand registered{"resample", "Put a volume on another grid, through any chain of transforms", define};

} // namespace
} // namespace texspan::cli

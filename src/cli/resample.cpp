#include "cli/device_option.hpp"
#include "cli/input.hpp"
#include "cli/mpi.hpp"
#include "cli/progress.hpp"
#include "cli/reading_flags.hpp"
#include "cli/resample_geometry.hpp"
#include "cli/resample_hints.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/selection_flags.hpp"
#include "cli/subcommand.hpp"
#include "cli/text.hpp"
#include "cli/type_names.hpp"

#include <texspan/volume/defaults.hpp>

#include <algorithm>

namespace texspan::cli {
namespace {

struct arguments {
    explicit arguments(CLI::App& command) : where(command), placing(command), selecting(command) {}

    /// The inputs, and last the output. The first two have names of their own in the help.
    std::array<std::string, 2> first_files;
    std::vector<std::string> more_files;
    std::vector<std::filesystem::path> inputs;
    std::string output;
    std::optional<scalar> type;
    bool same_type = false;
    bool antialias = false;
    bool dry_run = false;
    bool mpi = false;
    device_option where;
    geometry_flags placing;
    selection_flags selecting;
    std::shared_ptr<sampling_flags> sampling;
    std::shared_ptr<io::read_options> reading;
};

void part_inputs_from_output(arguments& given) {
    given.inputs.assign(given.first_files.begin(), given.first_files.end());
    given.inputs.insert(given.inputs.end(), given.more_files.begin(), given.more_files.end());
    const std::filesystem::path last = given.inputs.back();
    given.inputs.pop_back();
    given.output = last;
    if (double number = 0; !given.more_files.empty() && CLI::detail::lexical_cast(given.output, number)) {
        throw CLI::ValidationError(given.output,
                                   "a number stands where the output should; join a flag's numbers with commas");
    }
}

/// A pattern such as vol*.nii, with the output forgotten, would lose its last file.
void refuse_an_input_as_output(const arguments& given) {
    io::read_options quietly = *given.reading;
    quietly.warn = {};
    const auto shape_of = [&](const std::filesystem::path& file) {
        const volume::description about = io::open(file, quietly)->describe();
        return std::pair{about.grid.extent, about.frames};
    };
    try {
        if (shape_of(given.output) != shape_of(given.inputs.back())) {
            return;
        }
    } catch (const io::file_error&) {
        return;
    }
    throw CLI::ValidationError(given.output, "the last file is the output, and this looks like one more input: name "
                                             "a new file after it, or remove it first");
}

volume::description describe_output(const arguments& given, const volume::description& input,
                                    const volume::description& part, const geometry& placed, filter_mode filter) {
    volume::description output = resampled(part, placed.place, placed.output_to_input, filter);
    if (given.type || given.same_type) {
        output.stored.type = given.type.value_or(input.stored.type);
        output.slope = given.same_type ? input.slope : 1;
        output.intercept = given.same_type ? input.intercept : 0;
    }
    // Bare arrays have no geometry to lose, and need no warning about it.
    const std::string extension = CLI::detail::to_lower(std::filesystem::path{given.output}.extension());
    if (input.placement == volume::placement::none && (extension == ".npy" || extension == ".raw")) {
        output.placement = volume::placement::none;
        output.grid.to_world = {};
    }
    return output;
}

/// Stands for both files in a dry run, and ends the job at its first voxel: by then it has refused all that it will.
class rehearsal final : public volume::source, public volume::sink {
public:
    struct ended : std::exception {};

    rehearsal(const volume::source& from, const volume::sink& to) : from_(from), to_(to) {}

    const volume::description& describe() const override { return from_.describe(); }
    bool reads_regions() const override { return from_.reads_regions(); }
    bool writes_regions() const override { return to_.writes_regions(); }
    void read(std::int64_t, index3, const any_view&) override { throw ended{}; }
    void write(std::int64_t, index3, const any_view&) override { throw ended{}; }
    void commit() override {}

private:
    const volume::source& from_;
    const volume::sink& to_;
};

void print_output(const volume::description& output) {
    const volume::grid& grid = output.grid;
    const volume::vector3 spacing = grid.spacing();
    fmt::print("size      {}\nframes    {}\nchannels  {}\ntype      {}\nbytes     {}\nspacing   {:.9g} {:.9g} {:.9g}\n",
               text(grid.extent), output.frames, output.stored.channels, to_string(output.stored.type),
               grid.extent.count() * output.frames * output.stored.size_bytes(), spacing[0], spacing[1], spacing[2]);
    const char* label = "affine";
    for (const auto& row : grid.to_world.rows) {
        fmt::print("{:10}{:.9g} {:.9g} {:.9g} {:.9g}\n", std::exchange(label, ""), row[0] + 0, row[1] + 0, row[2] + 0,
                   row[3] + 0);
    }
}

/// Throws whatever the run would before it reads a voxel.
void rehearse(const volume::source& input, const volume::sink& sink, const volume::description& output,
              std::span<const volume::transform> maps, const volume::interpolation& how,
              const volume::work_options& work) {
    rehearsal files{input, sink};
    try {
        resample_frames(files, files, output, maps, how, work);
    } catch (const rehearsal::ended&) { // NOLINT(bugprone-empty-catch): that is its good end
    }
}

volume::work_options work_for(const arguments& given, const mpi_job* ranks, double core_seconds) {
    volume::work_options work{.memory = given.sampling->memory};
    if (ranks != nullptr) {
        work.devices = {given.where.choose_for(ranks->rank_on_machine(), core_seconds / ranks->size())};
        ranks->share(work);
    } else {
        work.devices = given.dry_run ? given.where.would_choose(core_seconds) : given.where.choose_all(core_seconds);
    }
    return work;
}

void run(const arguments& given, mpi_job* ranks) {
    const bool speaks = ranks == nullptr || ranks->rank() == 0;
    io::read_options reading = *given.reading;
    if (!speaks) {
        reading.warn = [](const std::string&) {};
    }
    const bool joins = given.inputs.size() > 1;
    if (joins) {
        refuse_an_input_as_output(given);
    }
    const std::unique_ptr<volume::source> whole = open_inputs(given.inputs, reading);
    const volume::selection part = given.selecting.for_input(whole->describe());
    const std::unique_ptr<volume::source> input = selected(*whole, part);
    const volume::description& about = input->describe();
    const geometry placed = given.placing.resolve(whole->describe(), about, part.first_frame, reading);
    const std::span<const volume::transform> maps = placed.output_to_input;
    const volume::transform& map = maps.front();
    const bool moves = given.placing.only_moves() && (given.placing.reorders() || given.selecting.any() || joins);
    volume::interpolation how = given.sampling->for_input(about, speaks && !moves);
    how.filter = moves ? given.sampling->filter.value_or(filter_mode::nearest) : how.filter;
    const volume::description output = describe_output(given, whole->describe(), about, placed, how.filter);
    if (given.antialias) {
        if (!blends(how.filter)) {
            throw CLI::ValidationError("--antialias",
                                       "it blends values, and the filter is nearest or label: give --filter linear");
        }
        how.smoothing = smoothing_for(about, output, map);
    }
    if (speaks) {
        say_doubts(about, output, map, how);
    }
    if (given.dry_run && speaks) {
        print_output(output);
    }

    const std::unique_ptr<volume::sink> sink = ranks != nullptr
                                                   ? ranks->create_output(given.output, output, given.inputs)
                                                   : create_output(given.output, output);
    limit_staging(given.sampling->memory);
    volume::work_options work =
        work_for(given, ranks,
                 core_seconds(about, how, static_cast<double>(output.grid.extent.count()), given.placing.warp_count()));
    if (given.dry_run) {
        rehearse(*input, *sink, output, maps, how, work);
        return;
    }
    progress bar{"resample"};
    if (speaks) {
        work.progress = [&](double done) { bar.update(done); };
    }
    label_watch watched{*input};
    const bool may_blend_labels = speaks && !about.labels && blends(how.filter);
    std::int64_t clipped = resample_frames(may_blend_labels ? watched : *input, *sink, output, maps, how, work).clipped;
    sink->commit();
    watched.say_if_blended(map);
    clipped = ranks != nullptr ? ranks->sum(clipped) : clipped;
    if (clipped > 0 && speaks) {
        say(fmt::format("warning: {} {} clipped to the range of {}", clipped,
                        clipped == 1 ? "value was" : "values were", to_string(output.stored.type)));
    }
}

subcommand::action define(CLI::App& command) {
    const auto given = std::make_shared<arguments>(command);
    command
        .add_option("IN", given->first_files[0], "A volume file, or a folder of slices. Several are joined as frames")
        ->required();
    command.add_option("OUT", given->first_files[1], "The extension names the format")->required();
    command.add_option("MORE", given->more_files)->group("");
    given->sampling = add_sampling_flags(command);
    command.add_flag("--antialias", given->antialias, "Smooth the input before shrinking it")->group("Sampling");
    std::vector<std::string> types = type_names();
    types.emplace_back("same");
    add_choice(command, "--type", types,
               "uint8 to int64, float16 to float64. Default float32, and for nearest or label the stored type",
               [&flags = *given](int choice) {
                   flags.same_type = choice == std::ssize(file_types);
                   flags.type = flags.same_type ? std::nullopt : std::optional{file_types.at(choice)};
               })
        ->type_name("T|same");
    command.add_flag("--mpi", given->mpi, "Share the work among the ranks of mpirun or srun");
    command.add_flag("--dry-run", given->dry_run,
                     "Print the output's grid, type and size, refuse what a run would, and write nothing");
    given->reading = add_reading_flags(command);
    command.footer("Examples:\n"
                   "  texspan resample head.nii.gz turned.nii.gz --rotate 30 --axis 1,2,3 --fit\n"
                   "  texspan resample ct.nrrd small.nrrd --spacing 2 --antialias --type same\n"
                   "  texspan resample t1.nii.gz in_mni.nii.gz --like mni.nii.gz --filter cubic \\\n"
                   "      --warp 1Warp.nii.gz --transform 0GenericAffine.mat\n"
                   "  texspan resample ct.nii.gz upright.nii.gz --square --orient RAS --spacing 1\n"
                   "  texspan resample vol*.nii run.nii.gz --frames 4: --crop 8:56,4:60,:\n"
                   "  texspan resample huge.tif shifted.tif --matrix \"1 0 0 0.5  0 1 0 0  0 0 1 0\" --memory 8G");
    return [given] {
        part_inputs_from_output(*given);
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

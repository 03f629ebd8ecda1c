#include "cli/mpi.hpp"

#include "core/text.hpp"

#if defined(TEXSPAN_WITH_MPI)

#include "cli/input.hpp"
#include "cli/progress.hpp"
#include "io/flat/output.hpp"
#include "volume/bricks/usable_memory.hpp"

#include <mpi.h>

namespace texspan::cli {
namespace {

void check(int status) {
    if (status != MPI_SUCCESS) {
        char reason[MPI_MAX_ERROR_STRING]{};
        int length = 0;
        MPI_Error_string(status, reason, &length);
        detail::fail<error>("{}", static_cast<const char*>(reason));
    }
}

std::int64_t reduced(std::int64_t own, MPI_Op operation) {
    check(MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, operation, MPI_COMM_WORLD));
    return own;
}

std::string from_first_rank(std::string text) {
    text.resize(static_cast<std::size_t>(reduced(std::ssize(text), MPI_MAX)));
    check(MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, MPI_COMM_WORLD));
    return text;
}

/// The first rank stages the file and writes its header, and every rank writes its own boxes through MPI-IO.
class shared_sink final : public volume::sink {
public:
    shared_sink(const std::string& file, const volume::description& about, const io::write_options& options, bool first)
        : plan_(io::plan_output(file, about, options)) {
        if (plan_.gzip) {
            detail::fail("ranks cannot share a compressed file: write an uncompressed one, and convert it afterward");
        }
        if (first) {
            staged_.emplace(plan_);
        }
        payload_ =
            from_first_rank(first ? std::filesystem::absolute(staged_->payload().temporary_name()).string() : "");
        check(MPI_File_open(MPI_COMM_WORLD, payload_.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file_));
    }

    /// Closing is collective, so a failed rank leaves the file open. The first rank may be killed before it cleans up.
    ~shared_sink() override {
        if (file_ != MPI_FILE_NULL) {
            std::error_code already_gone;
            std::filesystem::remove(payload_, already_gone);
        }
    }

    bool writes_regions() const override { return true; }

    void write(std::int64_t frame, index3 origin, const any_view& from) override {
        io::naming(plan_.file, [&] {
            plan_.encode(frame, origin, from, [&](std::int64_t offset, std::byte* memory, std::int64_t count) {
                put(plan_.payload_offset() + offset, memory, count);
            });
        });
    }

    void commit() override {
        io::naming(plan_.file, [&] {
            check(MPI_File_close(&file_));
            check(MPI_Barrier(MPI_COMM_WORLD));
            if (staged_) {
                staged_->commit();
            }
        });
    }

private:
    void put(std::int64_t offset, const std::byte* memory, std::int64_t count) const {
        constexpr std::int64_t most = 1 << 30;
        for (std::int64_t done = 0; done < count; done += most) {
            const int asked = static_cast<int>(std::min(most, count - done));
            MPI_Status status;
            int written = 0;
            check(MPI_File_write_at(file_, offset + done, memory + done, asked, MPI_BYTE, &status));
            check(MPI_Get_count(&status, MPI_BYTE, &written));
            if (written != asked) {
                detail::fail<error>("only {} of {} bytes could be written: the disk may be full", written, asked);
            }
        }
    }

    io::flat_plan plan_;
    std::optional<io::flat_output> staged_;
    std::string payload_;
    MPI_File file_ = MPI_FILE_NULL;
};

class world final : public mpi_job {
public:
    world() {
        // The workers take turns at the sink, each on its own thread.
        int granted = 0;
        check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted));
        if (granted < MPI_THREAD_SERIALIZED) {
            detail::fail<error>("--mpi needs an MPI library with MPI_THREAD_SERIALIZED");
        }
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm machine = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
        MPI_Comm_rank(machine, &rank_on_machine_);
        MPI_Comm_size(machine, &ranks_on_machine_);
        MPI_Comm_free(&machine);
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    int rank_on_machine() const override { return rank_on_machine_; }

    std::unique_ptr<volume::sink> create_output(const std::string& file, const volume::description& about,
                                                const std::string& input) override {
        clean_up_on_signals();
        const io::write_options options{{input}, rank_ == 0 ? default_reading().warn : nullptr};
        return io::naming(file, [&] { return std::make_unique<shared_sink>(file, about, options, rank_ == 0); });
    }

    void share(volume::work_options& work) const override {
        const device on = work.devices.front();
        const std::int64_t gpus = on.is_cuda() ? std::ssize(device::all()) - 1 : 1;
        const std::int64_t on_host = volume::detail::usable_memory(device::cpu()).count() / ranks_on_machine_;
        const std::int64_t on_device =
            volume::detail::usable_memory(on).count() / ((ranks_on_machine_ + gpus - 1) / gpus);
        work.memory =
            bytes{reduced(std::min({on_host, on_device, work.memory.value_or(bytes{on_host}).count()}), MPI_MIN)};
        work.process = rank_;
        work.processes = size_;
    }

    std::int64_t sum(std::int64_t own) const override { return reduced(own, MPI_SUM); }

private:
    int rank_ = 0;
    int size_ = 1;
    int rank_on_machine_ = 0;
    int ranks_on_machine_ = 1;
};

} // namespace

void mpi_job::run(const std::function<void(mpi_job&)>& work) {
    world ranks;
    try {
        work(ranks);
    } catch (const std::exception& problem) {
        say(fmt::format("rank {}: {}", ranks.rank(), problem.what()));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}

} // namespace texspan::cli

#else

void texspan::cli::mpi_job::run(const std::function<void(mpi_job&)>& /*work*/) {
    detail::fail<error>("--mpi: this texspan was built without MPI. Install it (libopenmpi-dev), and build again.");
}

#endif

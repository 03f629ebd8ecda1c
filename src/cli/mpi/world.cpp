// The module behind --mpi.

#include "cli/input.hpp"
#include "cli/mpi.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "cli/text.hpp"

#include <texspan/io/outputs.hpp>

#include <mpi.h>

namespace texspan::cli {
namespace {

void check(int status) {
    if (status != MPI_SUCCESS) {
        char reason[MPI_MAX_ERROR_STRING]{};
        int length = 0;
        MPI_Error_string(status, reason, &length);
        fail<error>("{}", static_cast<const char*>(reason));
    }
}

std::int64_t reduced(std::int64_t own, MPI_Op operation) {
    check(MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, operation, MPI_COMM_WORLD));
    return own;
}

/// Closing is collective, so a failed rank leaves the file open.
class mpi_file final : public io::shared_file {
public:
    explicit mpi_file(int rank) : rank_(rank) {}

    bool is_first() const override { return rank_ == 0; }

    std::string broadcast(const std::string& text) override {
        std::string first = text;
        first.resize(static_cast<std::size_t>(reduced(is_first() ? std::ssize(text) : 0, MPI_MAX)));
        check(MPI_Bcast(first.data(), static_cast<int>(first.size()), MPI_CHAR, 0, MPI_COMM_WORLD));
        return first;
    }

    void open(const std::filesystem::path& file) override {
        check(MPI_File_open(MPI_COMM_WORLD, file.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file_));
    }

    void close() override {
        check(MPI_File_close(&file_));
        check(MPI_Barrier(MPI_COMM_WORLD));
    }

    void write(std::int64_t offset, const std::byte* memory, std::int64_t count) override {
        constexpr std::int64_t most = 1 << 30;
        for (std::int64_t done = 0; done < count; done += most) {
            const int asked = static_cast<int>(std::min(most, count - done));
            MPI_Status status;
            int written = 0;
            check(MPI_File_write_at(file_, offset + done, memory + done, asked, MPI_BYTE, &status));
            check(MPI_Get_count(&status, MPI_BYTE, &written));
            if (written != asked) {
                fail<error>("only {} of {} bytes could be written: the disk may be full", written, asked);
            }
        }
    }

private:
    int rank_;
    MPI_File file_ = MPI_FILE_NULL;
};

class world final : public mpi_job {
public:
    world() {
        // The workers take turns at the sink, each on its own thread.
        int granted = 0;
        check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted));
        if (granted < MPI_THREAD_SERIALIZED) {
            fail<error>("--mpi needs an MPI library with MPI_THREAD_SERIALIZED");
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
                                                const std::vector<std::filesystem::path>& inputs) override {
        clean_up_on_signals();
        const io::write_options options{inputs, rank_ == 0 ? default_reading().warn : nullptr};
        return io::create_shared(file, about, std::make_unique<mpi_file>(rank_), options);
    }

    void share(volume::work_options& work) const override {
        const device on = work.devices.front();
        const std::int64_t gpus = on.is_cuda() ? std::ssize(device::all()) - 1 : 1;
        const std::int64_t on_host = volume::usable_memory(device::cpu()).count() / ranks_on_machine_;
        const std::int64_t on_device = volume::usable_memory(on).count() / ((ranks_on_machine_ + gpus - 1) / gpus);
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

void texspan_mpi(const std::function<void(mpi_job&)>& work) {
    world ranks;
    try {
        work(ranks);
    } catch (const std::exception& problem) {
        say_error(fmt::format("rank {}: {}", ranks.rank(), problem.what()));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
}

} // namespace texspan::cli

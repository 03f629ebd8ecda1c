#pragma once

#include <texspan/volume/bricks.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace texspan::cli {

/// This process's part in a job of MPI ranks. Every rank makes the same calls, in the same order.
class mpi_job {
public:
    /// Calls `work` while MPI runs. If it throws, the message is printed and all ranks end with status 1. Throws if
    /// there is no MPI.
    static void run(const std::function<void(mpi_job&)>& work);

    virtual ~mpi_job() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    virtual int rank_on_machine() const = 0;

    /// One file for all ranks, which takes its name once all have called commit().
    virtual std::unique_ptr<volume::sink> create_output(const std::string& file, const volume::description& about,
                                                        const std::vector<std::filesystem::path>& inputs) = 0;

    /// Gives this rank its share of the work, and a memory cap that suits every rank's device.
    virtual void share(volume::work_options& work) const = 0;

    virtual std::int64_t sum(std::int64_t own) const = 0;
};

/// The entry of the module that links MPI, which mpi_job::run loads.
extern "C" void texspan_mpi(const std::function<void(mpi_job&)>& work);

} // namespace texspan::cli

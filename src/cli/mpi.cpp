#include "cli/mpi.hpp"

#include "cli/module.hpp"
#include "cli/text.hpp"

namespace texspan::cli {

void mpi_job::run(const std::function<void(mpi_job&)>& work) {
    if (TEXSPAN_WITH_MPI == 0) {
        fail<error>("--mpi: this texspan was built without MPI. Install it (libopenmpi-dev), and build again.");
    }
    void* const entry = load_module("mpi", "--mpi", "the MPI library that texspan was built with");
    reinterpret_cast<decltype(&texspan_mpi)>(entry)(work);
}

} // namespace texspan::cli

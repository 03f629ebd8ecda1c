#pragma once

#include <sched.h>

#include <optional>

namespace texspan::detail {

/// Under OMP_PROC_BIND, OpenMP pins the program's first thread to one core, and new threads inherit that. These are
/// then the cores that the process started with. Nothing if no OpenMP binds threads.
std::optional<cpu_set_t> cores_behind_openmp();

/// How many those are, or else the size of this thread's affinity mask.
int core_count();

} // namespace texspan::detail

#include "core/threads/cores.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace texspan::detail {
namespace {

template <class Function>
Function* loaded(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

} // namespace

std::optional<cpu_set_t> cores_behind_openmp() {
    const auto binding = loaded<int()>("omp_get_proc_bind");
    const auto places = loaded<int()>("omp_get_num_places");
    const auto size_of = loaded<int(int)>("omp_get_place_num_procs");
    const auto cores_of = loaded<void(int, int*)>("omp_get_place_proc_ids");
    if (binding == nullptr || places == nullptr || size_of == nullptr || cores_of == nullptr || binding() == 0) {
        return {};
    }
    cpu_set_t all{};
    for (int place = 0; place < places(); ++place) {
        std::vector<int> cores(static_cast<std::size_t>(size_of(place)));
        cores_of(place, cores.data());
        for (const int core : cores) {
            CPU_SET(core, &all);
        }
    }
    return CPU_COUNT(&all) > 0 ? std::optional{all} : std::nullopt;
}

int core_count() {
    if (const std::optional<cpu_set_t> cores = cores_behind_openmp()) {
        return CPU_COUNT(&*cores);
    }
    cpu_set_t mask;
    return ::sched_getaffinity(0, sizeof mask, &mask) == 0
               ? CPU_COUNT(&mask)
               : static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

} // namespace texspan::detail

// A program that uses OpenMP, whose runtime pins its first thread before main. CTest sets OMP_PROC_BIND.

#include <texspan/texspan.hpp>

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

// NOLINTNEXTLINE(readability-identifier-naming): OpenMP's name, whose header clang-tidy may lack
extern "C" int omp_get_num_procs();

namespace {

int cores_of(pid_t thread) {
    cpu_set_t mask;
    EXPECT_EQ(::sched_getaffinity(thread, sizeof mask, &mask), 0);
    return CPU_COUNT(&mask);
}

TEST(openmp, binding_the_first_thread_leaves_the_pool_all_of_the_processes_cores) {
    const int cores = omp_get_num_procs();
    if (cores == cores_of(0)) {
        GTEST_SKIP() << "needs two cores, and an OpenMP that binds when it is loaded";
    }
    EXPECT_EQ(texspan::thread_count(), cores);

    texspan::for_each(texspan::device::cpu(), {1001, 301, 7}, [](texspan::index3) {});
    const auto unbound = std::ranges::count_if(std::filesystem::directory_iterator{"/proc/self/task"}, [&](auto& task) {
        return cores_of(std::stoi(task.path().filename())) == cores;
    });
    EXPECT_GT(unbound, 0);
    EXPECT_EQ(cores_of(0), 1);
}

} // namespace

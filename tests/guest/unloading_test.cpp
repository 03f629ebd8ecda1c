// This program links no texspan: only the plug-in does.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace {

std::ptrdiff_t thread_count() {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
}

/// A thread that has been joined stays in /proc for a moment.
std::ptrdiff_t threads_once_settled(std::ptrdiff_t expected) {
    for (int tries = 0; tries < 1000 && thread_count() > expected; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return thread_count();
}

std::int64_t resident_pages() {
    std::int64_t size = 0;
    std::ifstream{"/proc/self/statm"} >> size >> size;
    return size;
}

int load_copy_and_unload(bool on_gpu) {
    void* plug_in = ::dlopen(TEXSPAN_PLUG_IN, RTLD_NOW);
    if (plug_in == nullptr) {
        throw std::runtime_error{::dlerror()};
    }
    const int result = reinterpret_cast<int (*)(bool)>(::dlsym(plug_in, "round_trip"))(on_gpu);
    EXPECT_TRUE(result < 0 || thread_count() >= 4);
    ::dlclose(plug_in);
    EXPECT_EQ(::dlopen(TEXSPAN_PLUG_IN, RTLD_NOW | RTLD_NOLOAD), nullptr);
    return result;
}

void expect_nothing_left_by_100_loads(bool on_gpu, std::ptrdiff_t threads) {
    const std::int64_t pages = resident_pages();
    for (int round = 0; round < 100; ++round) {
        ASSERT_EQ(load_copy_and_unload(on_gpu), 1);
    }
    EXPECT_LE(threads_once_settled(threads), threads);
    // A tenth of what staging blocks would hold.
    EXPECT_LT(resident_pages() - pages, 80'000);
}

TEST(unloading, a_plug_in_that_copies_on_the_cpu_leaves_no_thread) {
    expect_nothing_left_by_100_loads(false, thread_count());
}

TEST(unloading, a_plug_in_that_copies_on_a_gpu_leaves_no_thread_and_no_staging_memory) {
    if (load_copy_and_unload(true) < 0) {
        GTEST_SKIP() << "needs a GPU";
    }
    // The driver keeps threads of its own.
    expect_nothing_left_by_100_loads(true, thread_count());
}

} // namespace

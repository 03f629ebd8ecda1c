// What texspan promises to the program around it, as far as a fake GPU can show it.

#include "core/copy/copy_all.hpp"
#include "core/fake_gpu.hpp"
#include "core/gpu_roster.hpp"
#include "core/threads/parallel.hpp"
#include "support/devices.hpp"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <thread>

namespace {

using namespace std::chrono_literals;

constexpr ts::extent3 large{131, 127, 61};

class embedding : public testing::Test {
protected:
    void SetUp() override { ts::set_resource_limits({.staging = ts::bytes{1 << 20}, .threads = 4}); }
    void TearDown() override { ts::set_resource_limits({}); }

    ts::device gpu = fake_gpu::device(0);
    std::vector<float> values = numbered<float>(large);
};

std::ptrdiff_t running_threads() {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
}

/// A thread that has been joined can stay listed for a moment.
bool threads_fall_to(std::ptrdiff_t count) {
    for (int tries = 0; tries < 500 && running_threads() > count; ++tries) {
        std::this_thread::sleep_for(10ms);
    }
    return running_threads() <= count;
}

TEST_F(embedding, copy_follows_the_default_streams_earlier_work) {
    for (const ts::memory_kind kind : {ts::memory_kind::device, ts::memory_kind::pinned}) {
        for (const ts::extent3 extent : {ts::extent3{3}, large}) {
            ts::buffer<float> memory{gpu, extent, kind};
            fake_gpu::queue(gpu, nullptr, [&] { std::fill_n(memory.data(), extent.count(), 5.0F); });
            EXPECT_TRUE(downloaded<float>(memory) == std::vector(extent.count(), 5.0F));
        }
    }
}

TEST_F(embedding, copy_async_only_queues_when_no_side_is_pageable) {
    ts::buffer<float> pinned{gpu, large, ts::memory_kind::pinned};
    ts::array3d<float> array{gpu, large};
    const ts::stream in{gpu};
    ts::fill_async(array, 2, in);
    ts::copy_async(array, pinned, in);
    ts::event copied{gpu};
    copied.record(in);
    EXPECT_FALSE(in.is_idle() || copied.is_reached());
    copied.synchronize();
    EXPECT_EQ(pinned.data()[large.count() - 1], 2);
}

TEST_F(embedding, copy_async_has_finished_with_pageable_memory_on_return) {
    for (const ts::extent3 extent : {ts::extent3{3}, large}) {
        ts::array3d<float> array{gpu, extent};
        const ts::stream in{gpu};
        std::vector<float> pageable(extent.count(), 7);
        ts::fill_async(array, 1, in);
        ts::copy_async(pageable, array, in);
        std::ranges::fill(pageable, 0.0F);
        ts::fill_async(array.box({}), 8, in);
        ts::copy_async(array, pageable, in);
        EXPECT_EQ(pageable.front(), 8);
        EXPECT_EQ(std::ranges::count(pageable, 7.0F), extent.count() - 1);
    }
}

TEST_F(embedding, uploads_of_any_sizes_share_the_pipeline_and_follow_the_streams_earlier_work) {
    ts::buffer<float> memory{gpu, large};
    const ts::stream in{gpu};
    ts::fill_async(memory, -1, in);
    std::vector<float> expected(values.size(), -1);
    std::vector<ts::detail::copy_request> requests;
    for (const ts::box3& part : {ts::box3{{3, 0, 0}, {127, 127, 20}},
                                 {{0, 5, 20}, {7, 113, 9}},
                                 {{1, 1, 29}, {}},
                                 {{0, 0, 29}, {0, 1, 1}},
                                 {{60, 2, 30}, {71, 125, 31}}}) {
        const ts::view from = ts::view{values, large}.box(part);
        requests.push_back({ts::converted(from), ts::detail::describe_destination(memory.box(part))});
        ts::copy(from, ts::view{expected, large}.box(part));
    }
    ts::detail::copy_all_async(requests, in);
    in.synchronize();
    EXPECT_TRUE(downloaded<float>(memory) == expected);
}

TEST_F(embedding, staging_is_not_held_while_waiting_for_a_users_stream) {
    ts::array3d<float> held_up{gpu, large};
    ts::array3d<float> other{gpu, large};
    const ts::stream slow{gpu};
    std::promise<void> waiting;
    std::promise<void> go_on;
    fake_gpu::queue(gpu, slow.native_handle(), [&] {
        waiting.set_value();
        go_on.get_future().wait();
    });
    auto blocked = std::async(std::launch::async, [&] { ts::copy_async(values, held_up, slow); });
    waiting.get_future().wait();
    auto free_to_run = std::async(std::launch::async, [&] { ts::copy(values, other); });
    EXPECT_EQ(free_to_run.wait_for(60s), std::future_status::ready);
    go_on.set_value();
    blocked.get();
}

TEST_F(embedding, staging_and_threads_start_on_first_use_stay_bounded_and_are_released) {
    ts::array3d<float> array{gpu, large};
#if defined(__SANITIZE_THREAD__)
    std::jthread{[] {}}.join(); // the sanitizer starts a thread of its own beside the first
#endif
    const std::ptrdiff_t before = running_threads();
    EXPECT_EQ(ts::staging_in_use().count(), 0);
    ts::copy(values, array);
    {
        std::vector<std::jthread> callers(5);
        for (std::jthread& caller : callers) {
            caller = std::jthread{[&] {
                EXPECT_TRUE(downloaded<float>(array) == values);
                EXPECT_EQ(ts::staging_in_use().count(), 1 << 20);
            }};
        }
    }
    EXPECT_TRUE(threads_fall_to(before + 3));
    const std::ptrdiff_t with_workers = running_threads();
    ts::release_resources();
    EXPECT_EQ(ts::staging_in_use().count(), 0);
    EXPECT_TRUE(threads_fall_to(with_workers - 3));
    EXPECT_REFUSED("at least 1 MiB", ts::set_resource_limits({.staging = ts::bytes{5}}));
}

TEST_F(embedding, a_failure_at_each_back_end_call_in_turn_throws_leaks_nothing_and_hangs_nobody) {
    const int before = fake_gpu::live_objects();
    int call = 0;
    for (bool failed = true; failed; ++call) {
        fake_gpu::fail_after(call);
        bool threw = false;
        try {
            constexpr ts::extent3 extent{131, 127, 21};
            const auto some = ts::view{values, large}.box({{}, extent});
            ts::array3d<float> first{gpu, extent};
            ts::any_array closed = fake_gpu::array_without_surface(gpu, ts::array_shape::array3d, {}, extent);
            ts::buffer<double> second{fake_gpu::device(1), extent};
            ts::copy(some, first);
            ts::copy(ts::converted(first, {.scale = 2}), closed);
            ts::copy(ts::converted(closed, {.scale = 0.5}), second);
            std::vector<float> back(extent.count());
            ts::copy(ts::converted(second), back);
            EXPECT_EQ(ts::first_difference(back, some), std::nullopt);
        } catch (const ts::device_error&) {
            threw = true;
        }
        failed = fake_gpu::fail_after(-1);
        ASSERT_EQ(threw, failed) << call;
        ts::release_resources();
        ASSERT_EQ(fake_gpu::live_objects(), before) << call;
    }
    EXPECT_GT(call, 60);
}

TEST_F(embedding, a_forked_child_copies_while_the_parents_threads_are_busy) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    GTEST_SKIP() << "a sanitizer's own locks do not survive a fork";
#endif
    ts::array3d<float> array{ts::device::cpu(), large};
    ts::array3d<float> other{ts::device::cpu(), large};
    const std::jthread busy{[&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            ts::copy(values, other);
        }
    }};
    for (int round = 0; round < 10; ++round) {
        const pid_t child = ::fork();
        if (child == 0) {
            ::alarm(60);
            ts::copy(values, array);
            ts::release_resources();
            ::_exit(downloaded<float>(array) == values ? 0 : 1);
        }
        int status = -1;
        ::waitpid(child, &status, 0);
        ASSERT_EQ(status, 0);
    }
}

TEST_F(embedding, the_pool_is_sized_by_the_affinity_mask) {
    std::jthread{[] {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(::sched_getcpu(), &one);
        ::sched_setaffinity(0, sizeof one, &one);
        ts::set_resource_limits({});
    }}.join();
    EXPECT_EQ(ts::device::cpu().description(), "1 thread");
}

TEST(gpu_roster, a_gpu_older_than_the_build_is_passed_over_alone_or_among_others) {
    const ts::detail::gpu_roster mixed{.capabilities = {61, 75, 70, 120}, .oldest_built = 75};
    EXPECT_EQ(mixed.choose(0), 1);
    EXPECT_EQ(mixed.choose(2), 1);
    EXPECT_EQ(mixed.choose(3), 3);
    EXPECT_THAT(mixed.why_not(2), testing::ContainsRegex("cuda:2 .* is 7.0, .* built for 7.5"));
    EXPECT_EQ((ts::detail::gpu_roster{{61}, 75}.choose(0)), std::nullopt);
}

TEST_F(embedding, for_each_may_nest_and_passes_on_an_exception) {
    std::atomic<int> calls{0};
    const ts::device cpu = ts::device::cpu();
    ts::for_each(cpu, {301, 3}, [&](ts::index3) { ts::for_each(cpu, {257, 2}, [&](ts::index3) { ++calls; }); });
    EXPECT_EQ(calls, 301 * 3 * 257 * 2);
    const auto fails_once = [](ts::index3 i) {
        if (i == ts::index3{5, 100, 30}) {
            throw std::range_error{"from the body"};
        }
    };
    EXPECT_THROW(ts::for_each(cpu, large, fails_once), std::range_error);
}

TEST_F(embedding, cpu_streams_and_events_work_as_a_gpus_do) {
    const ts::stream in{ts::device::cpu()};
    ts::event start{in.device()};
    ts::event end{in.device()};
    EXPECT_REFUSED("record both", end.seconds_since(start));
    start.record(in);
    ts::fill_async(values, 1, in);
    end.record(in);
    in.wait(end);
    EXPECT_TRUE(end.is_reached() && in.is_idle());
    EXPECT_GT(end.seconds_since(start), 0);
    EXPECT_EQ(values.back(), 1);
}

} // namespace

// Streams, ties and allocators, as far as both back ends have them.

#include "support/devices.hpp"

#include <map>

namespace {

ON_EACH_DEVICE(in_a_stream);

constexpr ts::extent3 size{13, 7, 1};

TEST(null_stream, is_the_best_devices_and_takes_a_copy_on_the_cpu) {
    const ts::stream in{nullptr};
    EXPECT_EQ(in.device(), ts::device::best());
    ts::array2d<float> array{ts::device::cpu(), size};
    array.tie_to(in);
    ts::copy_async(numbered<float>(size), array, nullptr);
    EXPECT_EQ(downloaded<float>(array), numbered<float>(size));
}

TEST_P(in_a_stream, levels_are_means) {
    const ts::stream in = ts::stream::non_blocking(dev);
    ts::mipmapped<ts::array2d<float>> levels{dev, {4, 2}};
    levels.tie_to(in);
    ts::copy_async(std::vector<float>{1, 3, 5, 7, 3, 5, 7, 9}, levels.level(0), in);
    levels.generate_levels_async(in);
    in.synchronize();
    EXPECT_THAT(downloaded<float>(levels.level(1)), testing::ElementsAre(3, 7));
    EXPECT_THAT(downloaded<float>(levels.level(2)), testing::ElementsAre(5));
}

TEST_P(in_a_stream, a_spline_of_the_prefilter_passes_through_the_values) {
    const ts::stream in = ts::stream::non_blocking(dev);
    const std::vector<float> values = numbered<float>({31});
    ts::buffer<float> coefficients{in, {31}};
    ts::prefilter_async(values, coefficients, ts::address::wrap, 0, in);
    in.synchronize();
    const std::vector<float> c = downloaded<float>(coefficients);
    for (std::size_t i = 0; i < 31; ++i) {
        EXPECT_NEAR((c[(i + 30) % 31] + 4 * c[i] + c[(i + 1) % 31]) / 6, values[i], 1e-3);
    }
}

TEST(allocator, gives_aligned_buffers_and_scratch_and_gets_each_block_back) {
    const ts::device cpu = ts::device::cpu();
    std::map<void*, std::vector<std::byte>> blocks;
    int calls = 0;
    ts::set_allocator(cpu, {[&](std::size_t count, CUstream_st*) -> void* {
                                std::vector<std::byte> block(count + 1);
                                void* odd = block.data() + 1;
                                blocks[odd] = std::move(block);
                                ++calls;
                                return odd;
                            },
                            [&](void* memory, std::size_t count, CUstream_st*) {
                                EXPECT_EQ(blocks.at(memory).size(), count + 1);
                                blocks.erase(memory);
                            }});
    {
        ts::buffer<float> rows{cpu, size, ts::memory_kind::pitched};
        ts::fill(rows, 1);
        EXPECT_NO_THROW(ts::texture2d<float>{rows});
        EXPECT_EQ(calls, 1);
        ts::prefilter(rows, rows, {});
        EXPECT_GT(calls, 1);
        ts::set_allocator(cpu, {});
        EXPECT_EQ(blocks.size(), 1U);
    }
    EXPECT_TRUE(blocks.empty());
}

TEST(allocator, that_has_no_memory_or_lacks_a_function_gives_an_error) {
    const ts::device cpu = ts::device::cpu();
    const auto nothing = [](std::size_t, CUstream_st*) -> void* { return nullptr; };
    EXPECT_REFUSED("only one of", ts::set_allocator(cpu, {.allocate = nothing}));
    ts::set_allocator(cpu, {nothing, [](void*, std::size_t, CUstream_st*) { ADD_FAILURE(); }});
    EXPECT_THAT(message_of<ts::out_of_memory>([&] { ts::buffer<float>{cpu, size}; }),
                testing::HasSubstr("returned null"));
    ts::set_allocator(cpu, {});
}

} // namespace

// Random copies and fills against a plain loop. TEXSPAN_COPY_CASES sets how many run on a GPU.

#include "core/fake_gpu.hpp"
#include "core/plain_conversion.hpp"
#include "core/random_side.hpp"
#include "core/text.hpp"

#if TEXSPAN_WITH_CUDA
#include "cuda/backend.hpp"
#endif

#include <mutex>
#include <thread>

namespace {

using route_counts = std::map<std::string, int>;

ts::format random_format(random_bits& random) {
    using enum ts::scalar;
    if (one_in(random, 12)) {
        return {opaque, static_cast<int>(between(random, 1, 40))};
    }
    const ts::scalar type = one_in(random, 2) ? std::array{uint8, int16, float32}[between(random, 0, 2)]
                                              : ts::detail::number_types[between(random, 0, 11)];
    return {type, std::array{1, 1, 1, 1, 2, 3, 4, 4, 5}[between(random, 0, 8)]};
}

ts::extent3 random_extent(random_bits& random, std::int64_t texel_size) {
    ts::extent3 extent{between(random, 1, 70), between(random, 1, 19), between(random, 1, 9)};
    for (int a = 0; a < 3; ++a) {
        extent[a] = one_in(random, 6) ? 1 : extent[a];
    }
    extent.width = one_in(random, 5) ? 16 * between(random, 1, 9) : extent.width;
    if (one_in(random, 60)) {
        // Enough to go round the staging ring, by any one axis.
        const int a = static_cast<int>(between(random, 0, 2));
        extent[a] = std::min<std::int64_t>(extent[a] * (1'500'000 / (extent.count() * texel_size) + 1),
                                           a == 0 ? 400'000 : 4000);
    }
    return extent;
}

std::optional<ts::conversion> random_change(random_bits& random, ts::format from, ts::format& to) {
    if (from.type == ts::scalar::opaque || !one_in(random, 3)) {
        return std::nullopt;
    }
    to.type = one_in(random, 4) ? from.type : ts::detail::number_types[between(random, 0, 11)];
    to.channels = (from.channels == 3 || from.channels == 4) && one_in(random, 2) ? 7 - from.channels : from.channels;
    const auto order = [&] { return one_in(random, 4) ? std::endian::big : std::endian::little; };
    const bool rescales = one_in(random, 2);
    return ts::conversion{rescales ? static_cast<double>(between(random, -9, 9)) / 6 : 1,
                          rescales ? static_cast<double>(between(random, -9, 9)) / 2 : 0,
                          static_cast<double>(between(random, -2, 300)), order(), order()};
}

/// Returns the route that the case took.
std::string run_case(side_maker& sides, std::uint64_t seed) {
    random_bits random{seed};
    const ts::format in = random_format(random);
    ts::format out = in;
    const bool fills = one_in(random, 8);
    const std::optional<ts::conversion> change = fills ? std::nullopt : random_change(random, in, out);
    const ts::extent3 extent = random_extent(random, std::max(in.size_bytes(), out.size_bytes()));
    random_side from = sides.make(random, in, extent, 0);
    random_side to = sides.make(random, out, extent, 1);
    const std::string route = fills ? "fill" : ts::detail::explain_copy({from.operand, change}, to.operand);
    SCOPED_TRACE(fmt::format("seed {}: {}\n  {}\n  {}\n  {}", seed, ts::detail::text(extent), from.description,
                             to.description, route));

    for (ts::index3 i; i.z < extent.depth; ++i.z) {
        for (i.y = 0; i.y < extent.height; ++i.y) {
            for (i.x = 0; i.x < extent.width; ++i.x) {
                if (change) {
                    plain::convert(from.texel(i), in, to.texel(i), out, *change);
                } else {
                    std::memcpy(to.texel(i), from.texel(fills ? ts::index3{} : i),
                                static_cast<std::size_t>(in.size_bytes()));
                }
            }
        }
    }

    std::optional<ts::stream> queue;
    if (one_in(random, 3)) {
        queue.emplace(from.on_device && !fills && (!to.on_device || one_in(random, 2)) ? from.device : to.device);
    }
    try {
        if (fills) {
            ts::detail::run_fill(from.texel({}), in, to.operand, queue ? &*queue : nullptr);
        } else {
            ts::detail::run_copy({from.operand, change}, to.operand, queue ? &*queue : nullptr);
        }
        if (queue) {
            queue->synchronize();
        }
        const std::vector<std::byte> found = to.read_back();
        if (found != to.image) {
            ADD_FAILURE() << "byte " << std::ranges::mismatch(found, to.image).in1 - found.begin()
                          << " of the destination is wrong";
        }
        EXPECT_TRUE(from.read_back() == from.image) << "the source has changed";
    } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
    }
    return route.substr(0, route.find(';'));
}

route_counts run_cases(const std::vector<ts::device>& devices, int count) {
    ts::set_resource_limits({.staging = ts::bytes{1 << 20}, .threads = 4});
    route_counts routes;
    std::mutex mutex;
    std::atomic<int> next{0};
    const auto work = [&] {
        side_maker sides{devices};
        for (int seed = next++; seed < count && !testing::Test::HasFailure(); seed = next++) {
            const std::string route = run_case(sides, static_cast<std::uint64_t>(seed));
            const std::scoped_lock lock{mutex};
            ++routes[route];
        }
    };
    {
        const std::array threads{std::jthread{work}, std::jthread{work}, std::jthread{work}};
    }
    ts::set_resource_limits({});
    for (const auto& [route, cases] : routes) {
        fmt::print("{:>7} {}\n", cases, route);
    }
    return routes;
}

/// Fill, host, runtime, kernel, bounce, relay, and two kinds each of upload and download.
constexpr std::size_t every_route = 10;

TEST(random_copies, match_a_plain_loop_on_the_cpu) {
    EXPECT_EQ(run_cases({ts::device::cpu()}, 600).size(), 2);
}

TEST(random_copies, match_a_plain_loop_on_two_fake_gpus_by_every_route) {
    const ts::device first = fake_gpu::device(0);
    EXPECT_EQ(run_cases({ts::device::cpu(), first, first, first, fake_gpu::device(1)}, 2000).size(), every_route);
}

#if TEXSPAN_WITH_CUDA
using random_copies_on_gpu = on_gpu;

TEST_F(random_copies_on_gpu, match_a_plain_loop_by_every_route) {
    static ts::detail::gpu_backend* const second = ts::cuda::make_backend(0).release();
    const char* asked = std::getenv("TEXSPAN_COPY_CASES");
    const std::vector devices{ts::device::cpu(), dev, dev, dev, dev, dev, dev, second->as_device()};
    EXPECT_EQ(run_cases(devices, asked != nullptr ? std::stoi(asked) : 20'000).size(), every_route);
}
#endif

} // namespace

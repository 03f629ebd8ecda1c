// Each job runs once for each call that it makes into a back end, with that call failing. It must throw or give the
// right result, and leave no object and no file behind.

#include "failures/injection.hpp"
#include "support/devices.hpp"
#include "support/least_cap.hpp"

#include <texspan/io/io.hpp>

#include <unistd.h>

namespace {

namespace fs = std::filesystem;
namespace vol = ts::volume;

constexpr ts::extent3 sides{251, 21, 15};

class a_failed_call : public on_each_device {
protected:
    void SetUp() override {
        on_each_device::SetUp();
        dev = dev.is_cuda() ? dev : injection::failing_cpu();
        ts::set_resource_limits({.staging = ts::bytes{1 << 20}, .threads = 3});
        fs::create_directories(outputs);
        const auto sink = ts::io::create(folder / "in.nii", {.grid = {sides}});
        sink->write(0, {}, ts::view{values, sides});
        sink->commit();
        input = ts::io::open(folder / "in.nii");
    }

    void TearDown() override {
        ts::set_resource_limits({});
        fs::remove_all(folder);
    }

    /// `job` returns its result.
    template <class Job>
    void at_each_call(const Job& job) {
        const auto right = job();
        int thrown = 0;
        for (int call = 0;; ++call) {
            fs::remove(outputs / "out.nii");
            ts::release_resources();
            const int before = injection::live_objects;
            injection::calls_until_failure = call;
            try {
                ASSERT_TRUE(job() == right) << "call " << call;
            } catch (const ts::error&) {
                ++thrown;
                ASSERT_TRUE(fs::is_empty(outputs)) << "call " << call;
            }
            const bool reached = injection::calls_until_failure.exchange(-1) < 0;
            ts::release_resources();
            ASSERT_EQ(injection::live_objects, before) << "call " << call;
            if (!reached) {
                EXPECT_GT(thrown, 0);
                EXPECT_TRUE(job() == right);
                RecordProperty("calls", call);
                return;
            }
        }
    }

    /// What `work` writes to a file, and its number of bricks.
    template <class Work>
    std::pair<std::vector<float>, std::int64_t> written(const Work& work) {
        const auto sink = ts::io::create(outputs / "out.nii", input->describe());
        const vol::work_report report = work(*sink);
        sink->commit();
        std::vector<float> result(values.size());
        ts::io::open(outputs / "out.nii")->read(0, {}, ts::view{result, sides});
        return {result, report.bricks};
    }

    /// `job` takes the options, and returns its result and its number of bricks.
    template <class Job>
    void at_each_call_in_bricks(const Job& job) {
        const auto capped = [&](ts::bytes cap) { return job(vol::work_options{.devices = {dev}, .memory = cap}); };
        ts::bytes cap = least_cap(capped);
        while (capped(cap).second > 16) {
            cap = ts::bytes{cap.count() * 9 / 8};
        }
        EXPECT_GT(capped(cap).second, 1);
        at_each_call([&] { return capped(cap).first; });
    }

    void resample(const vol::interpolation& how) {
        const vol::affine turn = vol::rotation(input->describe().grid, 20);
        at_each_call_in_bricks([&](const vol::work_options& options) {
            return written(
                [&](vol::sink& to) { return vol::resample(*input, to, input->describe(), turn, how, options); });
        });
    }

    fs::path folder = fs::path{testing::TempDir()} / ("texspan_failures_" + std::to_string(::getpid()));
    fs::path outputs = folder / "outputs";
    std::vector<float> values = numbered<float>(sides);
    std::unique_ptr<vol::source> input;
};

INSTANTIATE_TEST_SUITE_P(, a_failed_call, testing::Values("cpu", "cuda"),
                         [](const auto& named) { return named.param; });

TEST_P(a_failed_call, spoils_no_copy) {
    constexpr ts::extent3 staged{131, 127, 21};
    const std::vector<float> many = numbered<float>(staged);
    at_each_call([&] {
        const ts::stream in{dev};
        ts::array3d<float> array{dev, staged};
        ts::buffer<double> pitched{dev, staged, ts::memory_kind::pitched};
        ts::buffer<double> pinned{dev, staged, ts::memory_kind::pinned};
        ts::copy(many, array);
        ts::fill(array.layer(3), 1);
        ts::copy_async(ts::converted(array), pitched, in);
        ts::copy_async(pitched, pinned, in);
        in.synchronize();
        return std::pair{downloaded<double>(pinned), downloaded<float>(array)};
    });
}

TEST_P(a_failed_call, spoils_no_texture) {
    at_each_call([&] {
        ts::mipmapped<ts::array3d<float>> levels{dev, sides, 3};
        ts::texture3d<float> field{levels.level(0), {.address = ts::address::mirror}};
        ts::prefilter(values, field);
        field.sampler(ts::filter::cubic, ts::precision::hardware);
        levels.generate_levels();
        return downloaded<float>(levels.level(2));
    });
}

TEST_P(a_failed_call, spoils_no_linear_resampling) {
    resample({});
}

TEST_P(a_failed_call, spoils_no_cubic_resampling_through_a_texture) {
    resample({.filter = ts::filter::cubic, .precision = ts::precision::hardware});
}

TEST_P(a_failed_call, spoils_no_sampling) {
    const std::vector<vol::vector3> points{{1, 2, 3}, {235.5, 17, 11}};
    at_each_call([&] { return vol::sample(*input, points, {.filter = ts::filter::cubic}, {.devices = {dev}}); });
}

TEST_P(a_failed_call, spoils_no_work_for_each_brick) {
    const auto pass_on = [](const vol::brick& brick, const ts::stream& in) {
        ts::copy_async(brick.input.box({brick.offset, brick.box.extent}), brick.output, in);
    };
    at_each_call_in_bricks([&](const vol::work_options& options) {
        return written([&](vol::sink& to) { return vol::for_each_brick(*input, &to, 1, pass_on, options); });
    });
}

TEST_P(a_failed_call, spoils_no_picture) {
    at_each_call_in_bricks([&](const vol::work_options& options) {
        std::vector<vol::pixel> picture(std::size_t{15} * 11);
        const vol::render_report report = vol::render(*input, 0, {}, {}, {picture, {15, 11}}, options);
        return std::pair{picture, report.bricks};
    });
}

} // namespace

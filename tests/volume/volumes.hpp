#pragma once

// What the tests of texspan::volume share.

#include <texspan/copy.hpp>
#include <texspan/error.hpp>
#include <texspan/volume/bricks.hpp>
#include <texspan/volume/resampler.hpp>

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace texspan::volume::test {

/// Runs each test on the CPU and on a GPU.
class on_each_device : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        if (GetParam() && !device::best().is_cuda()) {
            GTEST_SKIP() << "needs a GPU";
        }
    }

    static device dev() { return GetParam() ? device::cuda() : device::cpu(); }
};

inline std::string device_name(const testing::TestParamInfo<bool>& is_gpu) {
    return is_gpu.param ? "gpu" : "cpu";
}

template <class T>
struct host_volume {
    extent3 extent;
    std::vector<T> values = std::vector<T>(static_cast<std::size_t>(extent.count()));

    texspan::view<T> view() { return {values, extent}; }
    texspan::view<const T> view() const { return {values, extent}; }
};

inline host_volume<float> noise(extent3 extent) {
    host_volume<float> made{extent};
    std::mt19937 random{7};
    for (float& value : made.values) {
        value = std::uniform_real_distribution<float>{-1, 1}(random);
    }
    return made;
}

/// Turns and shears, and leaves a small volume on every side.
inline constexpr affine oblique{{{{0.83, -0.41, 0.27, 2.3}, {0.45, 0.86, -0.19, -7.6}, {-0.22, 0.33, 0.91, -3.2}}}};

inline affine shift(double x, double y, double z) {
    return {{{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}}};
}

/// Every filter, address mode and precision. Nearest has no weights, and so one precision.
inline std::vector<interpolation> every_interpolation() {
    std::vector<interpolation> all;
    for (const filter_mode filter : {filter_mode::nearest, filter_mode::linear, filter_mode::cubic}) {
        for (int address = 0; address <= static_cast<int>(address_mode::border); ++address) {
            all.push_back({filter, static_cast<address_mode>(address), 0.75, precision_mode::exact});
            if (filter != filter_mode::nearest) {
                all.push_back({filter, static_cast<address_mode>(address), 0.75, precision_mode::hardware});
            }
        }
    }
    return all;
}

inline std::string name_of(const interpolation& how) {
    return (testing::Message{} << "filter " << static_cast<int>(how.filter) << ", address "
                               << static_cast<int>(how.address) << ", precision " << static_cast<int>(how.precision))
        .GetString();
}

inline host_volume<float> resampled(device on, const any_view& input, const transform& map, extent3 size,
                                    const interpolation& how) {
    host_volume<float> output{size};
    fill(output.view(), -99.0F);
    resampler{on, input, how}.resample(map, output.view());
    return output;
}

inline testing::AssertionResult same_bits(view<const float> a, view<const float> b) {
    if (const std::optional<index3> at = first_difference(a, b)) {
        return testing::AssertionFailure()
               << a[*at] << " is not " << b[*at] << " at " << at->x << ", " << at->y << ", " << at->z;
    }
    return testing::AssertionSuccess();
}

/// What `work` throws; empty if it returns.
inline std::string refusal(const std::function<void()>& work) {
    try {
        work();
    } catch (const error& problem) {
        return problem.what();
    }
    return "";
}

/// Smooth offsets of up to `reach` voxels, on a grid that covers only a part of a test's volume.
class wavy_field {
public:
    explicit wavy_field(float reach) {
        for (std::size_t i = 0; i < offsets_.values.size(); ++i) {
            const auto phase = static_cast<float>(i);
            offsets_.values[i] = {reach * std::sin(phase), reach * std::cos(0.7F * phase),
                                  reach * std::sin(0.3F * phase)};
        }
    }

    displacement_field field() const { return {{{{{6, 1, 0, 2}, {0, 7, 0, 1}, {1, 0, 5, 3}}}}, offsets_.view()}; }

private:
    host_volume<vec<float, 3>> offsets_{{7, 5, 6}};
};

/// Frames that are each the same volume plus their number. With `in_order`, it insists on whole slices in order.
class memory_file final : public source, public sink {
public:
    memory_file(host_volume<float> first, std::int64_t count, bool in_order) : in_order_(in_order) {
        about_.grid.extent = first.extent;
        about_.frames = count;
        for (std::int64_t frame = 0; frame < count; ++frame) {
            frames.push_back(first);
            std::ranges::for_each(first.values, [](float& value) { value += 1; });
        }
    }

    const description& describe() const override { return about_; }
    bool reads_regions() const override { return !in_order_; }
    bool writes_regions() const override { return !in_order_; }
    void commit() override {}
    void read(std::int64_t frame, index3 origin, const any_view& to) override {
        copy(visit(frame, {origin, to.extent()}), to);
    }
    void write(std::int64_t frame, index3 origin, const any_view& from) override {
        copy(from, visit(frame, {origin, from.extent()}));
    }

    std::vector<host_volume<float>> frames;
    std::int64_t voxels_moved = 0;
    std::int64_t calls_before_failure = -1;

private:
    view<float> visit(std::int64_t frame, const box3& box) {
        if (calls_before_failure-- == 0) {
            throw error{"the disk is full"};
        }
        const extent3 size = about_.grid.extent;
        EXPECT_TRUE(!in_order_ || (box.extent.count() == size.width * size.height * box.extent.depth &&
                                   voxels_moved == (frame * size.depth + box.origin.z) * size.width * size.height));
        voxels_moved += box.extent.count();
        return frames.at(static_cast<std::size_t>(frame)).view().box(box);
    }

    description about_;
    bool in_order_;
};

} // namespace texspan::volume::test

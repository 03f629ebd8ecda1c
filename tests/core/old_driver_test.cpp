// A process that has loaded a driver older than the toolkit: see old_driver.cpp.

#include "support/devices.hpp"

#include <dlfcn.h>

namespace {

using testing::HasSubstr;

class old_driver : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(::dlopen(TEXSPAN_OLD_DRIVER, RTLD_NOW), nullptr); }

    /// A bare pointer does not say where it lies, so the driver is asked.
    void copy_as(const char* memory_type) {
        ::setenv("OLD_DRIVER_MEMORY_TYPE", memory_type, 1);
        ts::copy(ts::view{from.data(), size}, ts::view{to.data(), size});
    }

    ts::extent3 size{7, 5, 3};
    std::vector<float> from = numbered<float>(size);
    std::vector<float> to = std::vector<float>(from.size());
};

TEST_F(old_driver, the_cpu_copies_ordinary_and_pinned_memory) {
    for (const char* memory_type : {"0", "1"}) {
        std::ranges::fill(to, -1.0F);
        copy_as(memory_type);
        EXPECT_EQ(to, from);
    }
}

TEST_F(old_driver, the_gpu_and_its_memory_are_refused_with_both_versions) {
    const auto reason = testing::AllOf(HasSubstr("driver is for CUDA 11.4"), HasSubstr("built with CUDA 1"));
    EXPECT_EQ(ts::device::best(), ts::device::cpu());
    EXPECT_THAT(ts::device::all(), testing::ElementsAre(ts::device::cpu()));
    EXPECT_THAT([] { ts::device::cuda(); }, testing::ThrowsMessage<ts::device_error>(reason));
    EXPECT_THAT([&] { copy_as("2"); }, testing::ThrowsMessage<ts::device_error>(reason));
}

} // namespace

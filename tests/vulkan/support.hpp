#pragma once

#include "support/devices.hpp"
#include "vulkan/headless_device.hpp"

using bytes = std::vector<std::uint8_t>;

bytes noise(std::int64_t size, std::uint32_t seed);

/// An image or a buffer that plain Vulkan made, with all that wrapping it takes.
struct plain_object {
    VkImage image = nullptr;
    VkBuffer buffer = nullptr;
    VkImageCreateInfo image_info{}; // NOLINT(bugprone-invalid-enum-default-initialization)
    VkBufferCreateInfo buffer_info{};
    ts::vulkan::bound_memory memory{};
    /// If the host can see it.
    void* host = nullptr;
};

/// Tests with a Vulkan device, which fail if Khronos's validation layer reports anything.
class with_vulkan : public testing::Test {
public:
    enum class memory_use { local, host, exported, exported_at_an_offset };

    void SetUp() override;
    void TearDown() override;

    /// It and the next last until the test ends. The image is in the general layout.
    plain_object plain_image(VkImageCreateInfo info, memory_use use);
    plain_object plain_buffer(VkDeviceSize size, memory_use use, VkBufferUsageFlags usage = both_transfers);
    static VkImageCreateInfo image_info(VkFormat format, std::uint32_t width, std::uint32_t height);

    /// Plain Vulkan's copies of one level of an image in that layout. The upload is not waited for.
    void upload(const bytes& texels, VkImage image, const VkBufferImageCopy& level,
                VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL);
    bytes download(std::size_t size, VkImage image, const VkBufferImageCopy& level,
                   VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL);
    static VkBufferImageCopy level_of(ts::array_shape shape, ts::extent3 extent, int level = 0);
    /// Between all that comes before and all that follows, the host's reads included.
    static void barrier(VkCommandBuffer commands, VkImage image = nullptr, VkImageLayout from = VK_IMAGE_LAYOUT_GENERAL,
                        VkImageLayout to = VK_IMAGE_LAYOUT_GENERAL);

    static constexpr VkFlags both_transfers = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

    std::optional<headless_device> renderer;
    VkPhysicalDeviceProperties about{};
    bool validates = false;
    std::vector<std::string> complaints;
    std::optional<ts::vulkan::context> shared;

private:
    void allocate(plain_object& made, const VkMemoryRequirements& needs, memory_use use);
    /// The same region, at a free place of `staging_`.
    VkBufferImageCopy staged(VkBufferImageCopy level, std::size_t size);

    VkDebugUtilsMessengerEXT messenger_ = nullptr;
    std::vector<plain_object> made_;
    plain_object staging_;
    VkDeviceSize staged_ = 0;
};

/// Runs with the CPU, with the GPU that Vulkan runs on, and with a GPU that Vulkan seems not to run on.
class on_each_route : public with_vulkan, public testing::WithParamInterface<std::string> {
protected:
    void SetUp() override;

    /// What memory must be for wrapping on this route.
    memory_use wrappable(memory_use if_shared = memory_use::exported) const {
        return shared->is_staged() ? memory_use::local : if_shared;
    }

    ts::device dev = ts::device::cpu();
};

class with_shared_memory : public with_vulkan {
protected:
    void SetUp() override;
};

// A frame: a kernel writes a 1080p image, and hands it to Vulkan by a timeline semaphore, which hands it back. The
// baseline is the same in plain CUDA and Vulkan, with one submission a frame. With the argument `queue`, ours leaves
// the semaphore and the barriers to the mapping.

#include "../measure.hpp"
#include "vulkan/headless_device.hpp"

namespace ts = texspan;

constexpr int width = 1920;
constexpr int height = 1080;
constexpr int frames = 20;
constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkImageUsageFlags usage =
    VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

__host__ __device__ uchar4 color_of(unsigned x, unsigned y, unsigned frame) {
    return make_uchar4(x, y, frame, (x ^ y) >> 4);
}

__global__ void paint(cudaSurfaceObject_t picture, unsigned frame) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        surf2Dwrite(color_of(x, y, frame), picture, static_cast<int>(x * sizeof(uchar4)), static_cast<int>(y));
    }
}

void paint_through_texspan(const ts::vulkan::image& picture, unsigned frame, const ts::stream& in) {
    const auto surface = picture.array<ts::array2d<uchar4>>().surface();
    ts::for_each_async(in, {width, height},
                       [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { surface.write(i, color_of(i.x, i.y, frame)); });
}

/// The baseline's image and semaphore.
class by_hand {
public:
    explicit by_hand(const headless_device& renderer) : renderer_(renderer), device_(renderer.handles.device) {
        share_image();
        share_semaphore();
        loop_ = renderer.record([&](VkCommandBuffer commands) {
            barrier(commands, VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL, renderer.handles.queue_family);
            barrier(commands, VK_IMAGE_LAYOUT_GENERAL, renderer.handles.queue_family, VK_QUEUE_FAMILY_EXTERNAL);
        });
        renderer.submit(renderer.record([&](VkCommandBuffer commands) {
            barrier(commands, VK_IMAGE_LAYOUT_UNDEFINED, VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED);
            barrier(commands, VK_IMAGE_LAYOUT_GENERAL, renderer.handles.queue_family, VK_QUEUE_FAMILY_EXTERNAL);
        }),
                        semaphore_, 0, turn_);
    }

    ~by_hand() {
        vkDeviceWaitIdle(device_);
        cudaDestroySurfaceObject(surface_);
        cudaFreeMipmappedArray(levels_);
        cudaDestroyExternalMemory(imported_memory_);
        cudaDestroyExternalSemaphore(imported_semaphore_);
        vkDestroySemaphore(device_, semaphore_, nullptr);
        vkDestroyImage(device_, image_, nullptr);
        vkFreeMemory(device_, memory_, nullptr);
    }

    void run_frame(unsigned frame, cudaStream_t in) {
        cudaExternalSemaphoreWaitParams wait{};
        cudaExternalSemaphoreSignalParams signal{};
        wait.params.fence.value = turn_;
        signal.params.fence.value = turn_ + 1;
        bench::check(cudaWaitExternalSemaphoresAsync(&imported_semaphore_, &wait, 1, in));
        paint<<<dim3{width / 32, height / 8}, dim3{32, 8}, 0, in>>>(surface_, frame);
        bench::check(cudaSignalExternalSemaphoresAsync(&imported_semaphore_, &signal, 1, in));
        renderer_.submit(loop_, semaphore_, turn_ + 1, turn_ + 2);
        turn_ += 2;
    }

    /// Takes it back for good.
    VkImage acquire(VkCommandBuffer commands) const {
        barrier(commands, VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL, renderer_.handles.queue_family);
        return image_;
    }

private:
    void barrier(VkCommandBuffer commands, VkImageLayout from, std::uint32_t giver, std::uint32_t taker) const {
        const VkFlags made = giver == VK_QUEUE_FAMILY_EXTERNAL ? 0 : VK_ACCESS_MEMORY_WRITE_BIT;
        const VkFlags used =
            taker == VK_QUEUE_FAMILY_EXTERNAL ? 0 : VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
        const VkImageMemoryBarrier change{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          nullptr,
                                          made,
                                          used,
                                          from,
                                          VK_IMAGE_LAYOUT_GENERAL,
                                          giver,
                                          taker,
                                          image_,
                                          {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                             nullptr, 0, nullptr, 1, &change);
    }

    void share_image() {
        constexpr auto kind = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
        const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                       kind};
        const VkImageCreateInfo info{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     &external,
                                     0,
                                     VK_IMAGE_TYPE_2D,
                                     format,
                                     {width, height, 1},
                                     1,
                                     1,
                                     VK_SAMPLE_COUNT_1_BIT,
                                     VK_IMAGE_TILING_OPTIMAL,
                                     usage,
                                     VK_SHARING_MODE_EXCLUSIVE,
                                     0,
                                     nullptr,
                                     VK_IMAGE_LAYOUT_UNDEFINED};
        check(vkCreateImage(device_, &info, nullptr, &image_));
        VkMemoryRequirements needs{};
        vkGetImageMemoryRequirements(device_, image_, &needs);
        VkPhysicalDeviceMemoryProperties offered{};
        vkGetPhysicalDeviceMemoryProperties(renderer_.handles.physical_device, &offered);
        const VkMemoryDedicatedAllocateInfo dedicated{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr, image_,
                                                      nullptr};
        const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, &dedicated, kind};
        VkMemoryAllocateInfo wanted{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &exported, needs.size, 0};
        for (std::uint32_t& type = wanted.memoryTypeIndex;
             (needs.memoryTypeBits >> type & offered.memoryTypes[type].propertyFlags &
              VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0;) {
            ++type;
        }
        check(vkAllocateMemory(device_, &wanted, nullptr, &memory_));
        check(vkBindImageMemory(device_, image_, memory_, 0));

        const VkMemoryGetFdInfoKHR asked{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory_, kind};
        cudaExternalMemoryHandleDesc handle{}; // NOLINT(bugprone-invalid-enum-default-initialization): set below
        handle.type = cudaExternalMemoryHandleTypeOpaqueFd;
        handle.size = needs.size;
        handle.flags = cudaExternalMemoryDedicated;
        check(reinterpret_cast<PFN_vkGetMemoryFdKHR>(vkGetDeviceProcAddr(device_, "vkGetMemoryFdKHR"))(
            device_, &asked, &handle.handle.fd));
        bench::check(cudaImportExternalMemory(&imported_memory_, &handle));
        cudaExternalMemoryMipmappedArrayDesc array{};
        array.formatDesc = cudaCreateChannelDesc<uchar4>();
        array.extent = {width, height, 0};
        array.flags = cudaArraySurfaceLoadStore;
        array.numLevels = 1;
        bench::check(cudaExternalMemoryGetMappedMipmappedArray(&levels_, imported_memory_, &array));
        cudaResourceDesc level{};
        bench::check(cudaGetMipmappedArrayLevel(&level.res.array.array, levels_, 0));
        bench::check(cudaCreateSurfaceObject(&surface_, &level));
    }

    void share_semaphore() {
        constexpr auto kind = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
        const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr, kind};
        const VkSemaphoreTypeCreateInfo timeline{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, &exported,
                                                 VK_SEMAPHORE_TYPE_TIMELINE, 0};
        const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline, 0};
        check(vkCreateSemaphore(device_, &info, nullptr, &semaphore_));
        const VkSemaphoreGetFdInfoKHR asked{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, semaphore_, kind};
        cudaExternalSemaphoreHandleDesc handle{}; // NOLINT(bugprone-invalid-enum-default-initialization): set below
        handle.type = cudaExternalSemaphoreHandleTypeTimelineSemaphoreFd;
        check(reinterpret_cast<PFN_vkGetSemaphoreFdKHR>(vkGetDeviceProcAddr(device_, "vkGetSemaphoreFdKHR"))(
            device_, &asked, &handle.handle.fd));
        bench::check(cudaImportExternalSemaphore(&imported_semaphore_, &handle));
    }

    const headless_device& renderer_;
    VkDevice device_;
    VkImage image_ = nullptr;
    VkDeviceMemory memory_ = nullptr;
    VkSemaphore semaphore_ = nullptr;
    VkCommandBuffer loop_ = nullptr;
    cudaExternalMemory_t imported_memory_ = nullptr;
    cudaExternalSemaphore_t imported_semaphore_ = nullptr;
    cudaMipmappedArray_t levels_ = nullptr;
    cudaSurfaceObject_t surface_ = 0;
    std::uint64_t turn_ = 1;
};

/// Has Vulkan read the image that `acquire` gives, and expects the last frame.
void check_picture(const headless_device& renderer, const ts::vulkan::context& shared,
                   const std::function<VkImage(VkCommandBuffer)>& acquire) {
    const ts::vulkan::buffer<uchar4> read{shared, {width, height}, 0};
    renderer.submit(renderer.record([&](VkCommandBuffer commands) {
        const VkBufferImageCopy all{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {width, height, 1}};
        vkCmdCopyImageToBuffer(commands, acquire(commands), VK_IMAGE_LAYOUT_GENERAL, read.native_handle(), 1, &all);
    }));
    std::vector<uchar4> expected(read.extent().count());
    for (unsigned i = 0; i < expected.size(); ++i) {
        expected[i] = color_of(i % width, i / width, frames);
    }
    if (ts::first_difference(read, expected)) {
        throw std::runtime_error{"Vulkan does not see the last frame"};
    }
}

void compare(const headless_device& renderer, const ts::vulkan::context& shared, bool in_queue_order) {
    const ts::stream in = ts::stream::non_blocking(shared.device());
    const ts::vulkan::image picture{shared, {.format = format, .extent = {width, height}, .usage = usage}};
    const ts::vulkan::timeline turns{shared};
    std::uint64_t turn = 1;
    VkCommandBuffer loop = nullptr;
    if (!in_queue_order) {
        renderer.submit(renderer.record([&](VkCommandBuffer commands) { picture.record_release(commands); }),
                        turns.native_handle(), 0, turn);
        loop = renderer.record([&](VkCommandBuffer commands) {
            picture.record_acquire(commands);
            picture.record_release(commands);
        });
    }
    const auto our_frame = [&](unsigned frame) {
        if (in_queue_order) {
            const ts::vulkan::mapping mapped{in, picture};
            return paint_through_texspan(picture, frame, in);
        }
        ts::vulkan::mapping mapped{in, {turns.at(turn), turns.at(turn + 1)}, picture};
        paint_through_texspan(picture, frame, in);
        mapped.end();
        renderer.submit(loop, turns.native_handle(), turn + 1, turn + 2);
        turn += 2;
    };
    by_hand plain{renderer};
    const auto all_frames = [&](const auto& run_frame) {
        for (unsigned frame = 1; frame <= frames; ++frame) {
            run_frame(frame);
        }
        renderer.finish();
    };
    const bench::timing batch =
        bench::measure([&] { all_frames(our_frame); },
                       [&] { all_frames([&](unsigned frame) { plain.run_frame(frame, in.native_handle()); }); }, 0.1);
    check_picture(renderer, shared, [&](VkCommandBuffer commands) { return plain.acquire(commands); });
    check_picture(renderer, shared, [&](VkCommandBuffer commands) {
        if (!in_queue_order) {
            picture.record_acquire(commands);
        }
        return picture.native_handle();
    });
    bench::print({batch.ours / frames, batch.baseline / frames});
}

int main(int count, char** arguments) {
    std::optional<headless_device> renderer;
    try {
        const ts::vulkan::context shared{renderer.emplace().handles};
        if (shared.is_staged()) {
            throw ts::device_error{shared.why_staged()};
        }
        return bench::run_anywhere(
            [&] { compare(*renderer, shared, count > 1 && std::string_view{arguments[1]} == "queue"); });
    } catch (const ts::device_error& absent) {
        std::fprintf(stderr, "needs a GPU that Vulkan runs on: %s\n", absent.what());
        return 77;
    }
}

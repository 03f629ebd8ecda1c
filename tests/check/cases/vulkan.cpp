// Memory that Vulkan exports, imported by CUDA.

#include "cases.hpp"

#include <vulkan/vulkan.h>

#include <cstring>

namespace {

struct vulkan_device {
    VkPhysicalDevice gpu = nullptr;
    VkDevice device = nullptr;
};

/// Ends the program with status 77 where Vulkan does not have CUDA's device.
vulkan_device open_vulkan() {
    VkApplicationInfo application{};
    application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
    application.apiVersion = VK_API_VERSION_1_1;
    VkInstanceCreateInfo start{};
    start.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    start.pApplicationInfo = &application;
    VkInstance instance = nullptr;
    VkPhysicalDevice gpus[16];
    uint32_t count = 16;
    if (vkCreateInstance(&start, nullptr, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &count, gpus) != VK_SUCCESS) {
        std::exit(77);
    }
    cudaDeviceProp wanted{};
    ok(cudaGetDeviceProperties(&wanted, 0));
    for (uint32_t i = 0; i < count; ++i) {
        VkPhysicalDeviceIDProperties identity{};
        identity.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES;
        VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &identity, {}};
        vkGetPhysicalDeviceProperties2(gpus[i], &properties);
        if (std::memcmp(identity.deviceUUID, wanted.uuid.bytes, VK_UUID_SIZE) == 0) {
            const float priority = 1;
            const char* extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
            const VkDeviceQueueCreateInfo queue{
                VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
            const VkDeviceCreateInfo settings{
                VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue, 0, nullptr, 1, &extension, nullptr};
            VkDevice device = nullptr;
            ok(vkCreateDevice(gpus[i], &settings, nullptr, &device));
            return {gpus[i], device};
        }
    }
    std::exit(77);
}

constexpr size_t import_size = size_t{1} << 21;

cudaExternalMemory_t imported_memory() {
    static const vulkan_device vulkan = open_vulkan();
    VkPhysicalDeviceMemoryProperties kinds{};
    vkGetPhysicalDeviceMemoryProperties(vulkan.gpu, &kinds);
    uint32_t kind = 0;
    while ((kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0) {
        ++kind;
    }
    constexpr auto as_file = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr, as_file};
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &exported, import_size, kind};
    VkMemoryGetFdInfoKHR request{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, nullptr, as_file};
    ok(vkAllocateMemory(vulkan.device, &allocation, nullptr, &request.memory));

    cudaExternalMemoryHandleDesc file{};
    file.type = cudaExternalMemoryHandleTypeOpaqueFd;
    file.size = import_size;
    const auto get_file =
        reinterpret_cast<PFN_vkGetMemoryFdKHR>(vkGetDeviceProcAddr(vulkan.device, "vkGetMemoryFdKHR"));
    ok(get_file(vulkan.device, &request, &file.handle.fd));
    cudaExternalMemory_t memory = nullptr;
    ok(cudaImportExternalMemory(&memory, &file));
    return memory;
}

cudaExternalMemoryMipmappedArrayDesc image_of(cudaExtent extent, size_t offset = 0, unsigned levels = 1) {
    cudaExternalMemoryMipmappedArrayDesc image{};
    image.offset = offset;
    image.formatDesc = one_float;
    image.extent = extent;
    image.numLevels = levels;
    return image;
}

cudaExternalMemoryBufferDesc buffer_of(size_t offset, size_t size) {
    cudaExternalMemoryBufferDesc buffer{};
    buffer.offset = offset;
    buffer.size = size;
    return buffer;
}

void release(cudaExternalMemory_t memory, cudaMipmappedArray_t levels, void* buffer = nullptr) {
    ok(cudaFreeMipmappedArray(levels));
    ok(cudaFree(buffer));
    if (memory != nullptr) {
        ok(cudaDestroyExternalMemory(memory));
    }
}

} // namespace

CASE(array_past_the_import) {
    cudaExternalMemory_t memory = imported_memory();
    const auto image = image_of({1001, faulty ? 701U : 301U, 0});
    cudaMipmappedArray_t levels = nullptr;
    ok(cudaExternalMemoryGetMappedMipmappedArray(&levels, memory, &image)); // error: device_overrun
    release(memory, levels);
}

CASE(levels_past_the_import) {
    cudaExternalMemory_t memory = imported_memory();
    const auto image = image_of({512, 384, 0}, import_size - 786432, faulty ? 2 : 1);
    cudaMipmappedArray_t levels = nullptr;
    ok(cudaExternalMemoryGetMappedMipmappedArray(&levels, memory, &image)); // error: device_overrun
    release(memory, levels);
}

CASE(padded_array_past_the_import) {
    cudaExternalMemory_t memory = imported_memory();
    const auto image = image_of(faulty ? cudaExtent{1021, 513, 0} : cudaExtent{1021, 512, 0});
    cudaMipmappedArray_t levels = nullptr;
    ok(cudaExternalMemoryGetMappedMipmappedArray(&levels, memory, &image)); // error: failed_call
    release(memory, levels);
}

CASE(buffer_past_the_import) {
    cudaExternalMemory_t memory = imported_memory();
    const auto part = buffer_of(faulty ? 4096 : 0, import_size);
    void* buffer = nullptr;
    ok(cudaExternalMemoryGetMappedBuffer(&buffer, memory, &part)); // error: device_overrun
    release(memory, nullptr, buffer);
}

CASE(copy_past_a_mapped_buffer) {
    cudaExternalMemory_t memory = imported_memory();
    const auto part = buffer_of(0, 140);
    void* buffer = nullptr;
    ok(cudaExternalMemoryGetMappedBuffer(&buffer, memory, &part));
    ok(cudaMemcpy(buffer, ramp(36).data(), faulty ? 144 : 140, up)); // error: device_overrun
    release(memory, nullptr, buffer);
}

CASE_ALONE(array_used_after_its_import_is_destroyed) {
    cudaExternalMemory_t memory = imported_memory();
    const auto image = image_of({7, 5, 0});
    cudaMipmappedArray_t levels = nullptr;
    cudaArray_t level = nullptr;
    ok(cudaExternalMemoryGetMappedMipmappedArray(&levels, memory, &image));
    ok(cudaGetMipmappedArrayLevel(&level, levels, 0));
    release(faulty ? memory : nullptr, nullptr);
    ok(cudaMemcpy2DToArray(level, 0, 0, ramp(35).data(), 28, 28, 5, up)); // error: use_after_free
    release(faulty ? nullptr : memory, levels);
}

CASE_ALONE(buffer_used_after_its_import_is_destroyed) {
    cudaExternalMemory_t memory = imported_memory();
    const auto part = buffer_of(0, 140);
    void* buffer = nullptr;
    ok(cudaExternalMemoryGetMappedBuffer(&buffer, memory, &part));
    release(faulty ? memory : nullptr, nullptr);
    ok(cudaMemset(buffer, 0, 140)); // error: use_after_free
    release(faulty ? nullptr : memory, nullptr, buffer);
}

CASE_ALONE(mapping_of_a_destroyed_import) {
    cudaExternalMemory_t memory = imported_memory();
    const auto part = buffer_of(0, 140);
    void* buffer = nullptr;
    release(faulty ? memory : nullptr, nullptr);
    ok(cudaExternalMemoryGetMappedBuffer(&buffer, memory, &part)); // error: use_after_free
    release(faulty ? nullptr : memory, nullptr, buffer);
}

CASE(mapped_array_never_freed) {
    cudaExternalMemory_t memory = imported_memory();
    const auto image = image_of({7, 5, 0});
    cudaMipmappedArray_t levels = nullptr;
    ok(cudaExternalMemoryGetMappedMipmappedArray(&levels, memory, &image)); // warning: leak
    release(memory, faulty ? nullptr : levels);
}

IDIOM(mappings_that_overlap_and_are_freed_after_their_import) {
    cudaExternalMemory_t memory = imported_memory();
    const auto all = buffer_of(0, import_size);
    const auto start = buffer_of(0, 28);
    void* whole = nullptr;
    void* part = nullptr;
    ok(cudaExternalMemoryGetMappedBuffer(&whole, memory, &all));
    ok(cudaExternalMemoryGetMappedBuffer(&part, memory, &start));
    ok(cudaMemcpy(whole, ramp(35).data(), 140, up));
    expect(downloaded(part, 7) == ramp(7));
    ok(cudaDestroyExternalMemory(memory));
    ok(cudaFree(part));
    ok(cudaFree(whole));
}

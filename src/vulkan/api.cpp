#include "vulkan/api.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace texspan::vulkan {
namespace detail {
namespace {

void check_given(const char* what, bool is_given, const char* name) {
    if (!is_given) {
        fail("{}: the handle `{}` is null.\nSet `loader` to vkGetInstanceProcAddr, and the others to your own objects.",
             what, name);
    }
}

void check_physical_device(const char* what, const handles& vulkan) {
    check_given(what, vulkan.loader != nullptr, "loader");
    check_given(what, vulkan.instance != nullptr, "instance");
    check_given(what, vulkan.physical_device != nullptr, "physical_device");
}

PFN_vkVoidFunction required(PFN_vkVoidFunction found, const char* name) {
    if (found == nullptr) {
        fail(
            "vulkan::context: Vulkan has no {}.\nSet VkApplicationInfo::apiVersion to VK_API_VERSION_1_2 or later, and "
            "choose a physical device that has that version.",
            name);
    }
    return found;
}

} // namespace

api::api(const handles& vulkan) {
    check_physical_device("vulkan::context", vulkan);
    check_given("vulkan::context", vulkan.device != nullptr, "device");
    check_given("vulkan::context", vulkan.queue != nullptr, "queue");
    const auto of_instance = [&](const char* name) { return required(vulkan.loader(vulkan.instance, name), name); };
    const auto of_extension = [&](const char* name) { return vkGetDeviceProcAddr(vulkan.device, name); };
    const auto of_device = [&](const char* name) { return required(of_extension(name), name); };
#define TEXSPAN_LOAD(find, name) name = reinterpret_cast<PFN_##name>(find(#name)); // NOLINT(bugprone-macro-parentheses)
#define TEXSPAN_FROM_INSTANCE(name) TEXSPAN_LOAD(of_instance, name)
#define TEXSPAN_FROM_DEVICE(name) TEXSPAN_LOAD(of_device, name)
    TEXSPAN_INSTANCE_FUNCTIONS(TEXSPAN_FROM_INSTANCE)
    TEXSPAN_DEVICE_FUNCTIONS(TEXSPAN_FROM_DEVICE)
    TEXSPAN_LOAD(of_extension, vkGetMemoryFdKHR)
    TEXSPAN_LOAD(of_extension, vkGetSemaphoreFdKHR)
}

void check(VkResult result, const char* call) {
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        fail<out_of_memory>("{}: Vulkan is out of {} memory.", call,
                            result == VK_ERROR_OUT_OF_HOST_MEMORY ? "host" : "device");
    }
    if (result != VK_SUCCESS) {
        fail<device_error>("{}: Vulkan returned the VkResult {}{}.", call, static_cast<int>(result),
                           result == VK_ERROR_DEVICE_LOST ? ", VK_ERROR_DEVICE_LOST" : "");
    }
}

} // namespace detail

std::vector<const char*> device_extensions(const handles& vulkan) {
    constexpr const char* call = "vkEnumerateDeviceExtensionProperties";
    detail::check_physical_device("vulkan::device_extensions", vulkan);
    const auto enumerate = reinterpret_cast<PFN_vkEnumerateDeviceExtensionProperties>(
        detail::required(vulkan.loader(vulkan.instance, call), call));
    std::uint32_t count = 0;
    detail::check(enumerate(vulkan.physical_device, nullptr, &count, nullptr), call);
    std::vector<VkExtensionProperties> offered(count);
    detail::check(enumerate(vulkan.physical_device, nullptr, &count, offered.data()), call);
    std::vector<const char*> found{VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                   VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
    std::erase_if(found, [&](std::string_view name) {
        return std::ranges::find(offered, name, &VkExtensionProperties::extensionName) == offered.end();
    });
    return found;
}

} // namespace texspan::vulkan

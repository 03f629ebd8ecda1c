// The one file that knows both back ends.

#include "core/backend.hpp"
#include "core/gpu_roster.hpp"
#include "core/text.hpp"
#include "cpu/backend.hpp"

#if TEXSPAN_WITH_CUDA
#include "cuda/backend.hpp"
#endif

namespace texspan {
namespace {

std::atomic<detail::location (*)(const std::byte*)> test_locator{nullptr};

#if TEXSPAN_WITH_CUDA
namespace gpus = cuda;
#else
/// What a build without CUDA has in its place.
namespace gpus {

detail::gpu_roster roster() {
    return {};
}

int current_ordinal() {
    return 0;
}

[[noreturn]] detail::gpu_backend& backend(int /*ordinal*/) {
    detail::fail<device_error>("no CUDA device: this texspan was built without the CUDA toolkit");
}

[[noreturn]] detail::gpu_backend& backend_of(detail::native_stream /*foreign*/) {
    backend(0);
}

[[noreturn]] std::shared_ptr<detail::array_storage> wrap_array(cudaArray* /*native*/) {
    backend(0);
}

[[noreturn]] std::shared_ptr<detail::mipmap_storage> wrap_mipmap(cudaMipmappedArray* /*native*/, int /*levels*/) {
    backend(0);
}

detail::location locate(const std::byte* /*begin*/, const std::byte* /*end*/, bool /*look_hard*/) {
    return {};
}

std::byte* device_variable(const std::byte* /*address*/, const stream* /*in*/) {
    return nullptr;
}

void release_spares(std::optional<bytes> /*new_limit*/) {}

} // namespace gpus
#endif

} // namespace

device device::cpu() {
    return cpu::backend().as_device();
}

device device::cuda(int ordinal) {
    return gpus::backend(ordinal).as_device();
}

device device::best() {
    const detail::gpu_roster& found = gpus::roster();
    const std::optional<int> chosen = found.count() > 0 ? found.choose(gpus::current_ordinal()) : std::nullopt;
    return chosen ? cuda(*chosen) : cpu();
}

std::vector<device> device::all() {
    const detail::gpu_roster& found = gpus::roster();
    std::vector<device> devices{cpu()};
    for (int ordinal = 0; ordinal < found.count(); ++ordinal) {
        if (found.can_use(ordinal)) {
            devices.push_back(cuda(ordinal));
        }
    }
    return devices;
}

std::vector<std::string> device::passed_over() {
    const detail::gpu_roster& found = gpus::roster();
    std::vector<std::string> reasons;
    for (int ordinal = 0; ordinal < found.count(); ++ordinal) {
        if (!found.can_use(ordinal)) {
            reasons.push_back(found.why_not(ordinal));
        }
    }
    return reasons;
}

namespace detail {

location locate(const std::byte* begin, const std::byte* end, bool look_hard) {
    if (const auto find = test_locator.load()) {
        if (const location found = find(begin); found.owner != nullptr) {
            return found;
        }
    }
    return gpus::locate(begin, end, look_hard);
}

std::byte* device_variable(const std::byte* address, const stream* in) {
    return gpus::device_variable(address, in);
}

void release_spares(std::optional<bytes> new_limit) {
    gpus::release_spares(new_limit);
}

bool has_usable_gpu() {
    return device::best().is_cuda();
}

void add_memory_locator(location (*find)(const std::byte*)) {
    test_locator = find;
}

gpu_backend& backend_of(native_stream foreign) {
    return gpus::backend_of(foreign);
}

std::shared_ptr<array_storage> wrap_array(cudaArray* native) {
    if (native == nullptr) {
        fail("array: the cudaArray_t is null.");
    }
    return gpus::wrap_array(native);
}

std::shared_ptr<mipmap_storage> wrap_mipmap_levels(cudaMipmappedArray* native, int levels) {
    if (native == nullptr) {
        fail("mipmapped: the cudaMipmappedArray_t is null.");
    }
    return gpus::wrap_mipmap(native, levels);
}

} // namespace detail
} // namespace texspan

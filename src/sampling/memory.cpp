#include "sampling/memory.hpp"

#include "core/backend.hpp"
#include "core/copy/validation.hpp"
#include "core/text.hpp"

namespace texspan::volume::detail {

// NOLINTNEXTLINE(google-build-using-namespace): volume's internals continue the core's
using namespace texspan::detail;

namespace {

strided_bytes bytes_of(const batch_view& memory) {
    const any_view plane = memory.plane(0, 0);
    strided_bytes result = strided_bytes::of(plane.data(), plane.strides(), plane.extent(), size_of(memory.type()));
    result.axes[3] = {memory.channel_stride().count(), memory.channels()};
    result.axes[4] = {memory.item_stride().count(), memory.items()};
    return result;
}

std::string layout_of(const batch_view& memory) {
    const strides3 strides = memory.plane(0, 0).strides();
    return fmt::format("{} at {}, with strides of {}, {} and {} bytes, {} between channels and {} between items",
                       to_string(memory.type()), memory.plane(0, 0).data(), strides.x.count(), strides.y.count(),
                       strides.z.count(), memory.channel_stride().count(), memory.item_stride().count());
}

/// A __device__ variable has one address for the host's code and another for kernels.
bool is_variable(const any_view& memory, const side& found) {
    return found.first != memory.data();
}

bool serves(device on, const side& found) {
    return found.on_gpu() ? found.owner->as_device() == on : !on.is_cuda();
}

} // namespace

bool reaches(device on, const any_view& memory) {
    if (memory.extent().empty()) {
        return true;
    }
    const side found = resolve("resample", "view", operand_of(memory), memory.extent());
    return serves(on, found) && !is_variable(memory, found);
}

bool is_in_host_memory(const any_view& memory, const stream& in) {
    return memory.extent().empty() || !resolve("resample", "view", operand_of(memory), memory.extent(), &in).on_gpu();
}

bool is_aligned(const batch_view& memory) {
    if (memory.empty()) {
        return true;
    }
    const strided_bytes all = bytes_of(memory);
    std::int64_t bits = all.address;
    for (const auto [stride, count] : all.axes) {
        bits |= count > 1 ? stride : 0;
    }
    return bits % all.texel_size == 0;
}

bool overlap(const batch_view& a, const batch_view& b) {
    return !a.empty() && !b.empty() && share_a_byte(bytes_of(a), bytes_of(b));
}

void check_readable(const char* call, const char* role, const batch_view& memory, const stream& in) {
    checked_extent(call, memory.extent(), size_of(memory.type()));
    if (memory.empty()) {
        return;
    }
    const any_view plane = memory.plane(0, 0);
    side found = resolve(call, role, operand_of(plane), plane.extent(), &in);
    if (is_variable(plane, found)) {
        fail("{}: the {} is a __device__ variable.\nMake its view from cudaGetSymbolAddress.", call, role);
    }
    if (memory.channels() * memory.items() > 1) {
        const auto [low, high] = bytes_of(memory).range();
        const any_view all{
            static_cast<const std::byte*>(plane.data()) + low, {scalar::uint8}, {high - low}, plane.space()};
        found = resolve(call, role, operand_of(all), all.extent(), &in);
    }
    if (const device on = in.device(); !serves(on, found)) {
        fail("{}: the {} is in the memory of {}, and the call runs on {}.\nCopy it there first.", call, role,
             found.on_gpu() ? found.owner->as_device().name() : "the host", on.name());
    }
    if (!is_aligned(memory)) {
        fail("{}: the {} is {}.\nEach number must start at a multiple of its size.", call, role, layout_of(memory));
    }
}

void check_writable(const char* call, const char* role, const batch_view& memory, const stream& in) {
    check_readable(call, role, memory, in);
    if (memory.empty()) {
        return;
    }
    if (memory.plane(0, 0).read_only()) {
        fail("{}: the {} is a view of const memory.", call, role);
    }
    if (overlaps_itself(bytes_of(memory))) {
        fail("{}: the numbers of the {} overlap each other: it is {} voxels of {}.", call, role, text(memory.extent()),
             layout_of(memory));
    }
}

void convert_async(const any_view& from, const any_view& to, const stream& in) {
    if (from.format() == to.format()) {
        copy_async(from, to, in);
    } else {
        copy_async(converted(from), to, in);
    }
}

workspace_parts::workspace_parts(view<std::byte> memory) : first_(memory.data()) {
    if (first_ != nullptr) {
        first_ += -reinterpret_cast<std::uintptr_t>(first_) % alignment;
    }
}

std::byte* workspace_parts::take_bytes(std::int64_t count, std::int64_t size) {
    std::byte* part = first_ != nullptr ? first_ + used_ : nullptr;
    used_ += round_up(checked_extent("workspace", {count}, size).width * size, alignment);
    return part;
}

} // namespace texspan::volume::detail

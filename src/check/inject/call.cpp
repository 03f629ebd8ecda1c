#include "check/inject/call.hpp"

#include "check/heap/heap.hpp"
#include "check/inject/channel.hpp"
#include "check/inject/driver.hpp"

#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace texspan::check {
namespace {

u64 current_context() {
    CUcontext context = nullptr;
    TEXSPAN_DRIVER(cuCtxGetCurrent)(&context);
    return number(context);
}

bool find_on_heap(u64 pointer, heap_block& found) {
    static const auto find =
        reinterpret_cast<decltype(&texspan_check_find_block)>(dlsym(RTLD_DEFAULT, "texspan_check_find_block"));
    return find != nullptr && find(pointer, &found);
}

bool holds_pointer(const copy_side& side) {
    using kind = host_block::kind;
    const host_block& block = side.block;
    u64 first = 0;
    if ((block.type != kind::heap && block.type != kind::stack_frame && block.type != kind::static_data) ||
        block.begin + block.size - side.pointer < sizeof first) {
        return false;
    }
    std::memcpy(&first, reinterpret_cast<const void*>(side.pointer), sizeof first);
    heap_block row{};
    return first % alignof(u64) == 0 && first != 0 && first >> 47 == 0 && find_on_heap(first, row) &&
           row.begin == first;
}

bool may_be_readable(u64 address) {
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{reinterpret_cast<void*>(address), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

/// The readable memory from the start of the mapping that holds `pointer` up to the next gap.
host_block readable_run(u64 pointer) {
    std::ifstream maps{"/proc/self/maps"};
    host_block run;
    run.type = maps ? host_block::kind::unmapped : host_block::kind::unknown;
    for (std::string line; std::getline(maps, line);) {
        char* rest = nullptr;
        const u64 begin = std::strtoull(line.c_str(), &rest, 16);
        const u64 end = std::strtoull(rest + 1, &rest, 16);
        const bool readable = rest[1] == 'r';
        if (readable && pointer >= begin && pointer < end) {
            run.type = host_block::kind::mapping;
            run.begin = begin;
            run.size = end - begin;
        } else if (readable && run.size != 0 && begin == run.begin + run.size) {
            run.size = end - run.begin;
        }
    }
    return run;
}

} // namespace

current_call::current_call(const CUpti_CallbackData& data, std::string_view name)
    : data_{&data}, name_{name}, status_{returned() ? *static_cast<const int*>(data.functionReturnValue) : 0} {}

const char* current_call::kernel_name() const {
    // CUPTI reads the name through the kernel's handle, even if that is none.
    const char* name = data_->symbolName;
    return name == nullptr || status_ == status::invalid_handle || (failed() && !may_be_readable(number(name))) ? ""
                                                                                                                : name;
}

const current_call::unwound& current_call::frames() {
    if (!frames_) {
        _Unwind_Backtrace(
            [](_Unwind_Context* frame, void* argument) {
                unwound& all = *static_cast<unwound*>(argument);
                all.stack[all.count] = _Unwind_GetIP(frame);
                all.bottoms[all.count] = _Unwind_GetCFA(frame);
                return ++all.count == all.stack.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
            },
            &frames_.emplace());
    }
    return *frames_;
}

void current_call::send(const decltype(event::what)& what) {
    check::send(event{{name_, site_of(frames().stack), current_context(), status_}, what});
}

void current_call::send_without_site(const decltype(event::what)& what) const {
    check::send(event{{name_, 0, current_context(), status_}, what});
}

host_block current_call::find_host_block(u64 pointer, u64 last_byte) {
    using kind = host_block::kind;
    const unwound& walk = frames();
    // A coroutine's stack is itself a heap block, so frames come first. The bound keeps a switch of stacks from
    // passing for a frame.
    constexpr u64 largest_frame = u64{64} << 20;
    for (std::size_t i = 0; i + 1 < walk.count; ++i) {
        const u64 size = walk.bottoms[i + 1] - walk.bottoms[i];
        if (size <= largest_frame && pointer - walk.bottoms[i] < size) {
            return {kind::stack_frame, walk.bottoms[i], size, site_of({walk.stack[i]}), {}};
        }
    }
    if (heap_block block{}; find_on_heap(pointer, block)) {
        call_stack stack{};
        std::ranges::copy(block.trace, stack.begin());
        return {kind::heap, block.begin, block.size, site_of(stack), {}};
    }
    if (dl_find_object binary{}; _dl_find_object(reinterpret_cast<void*>(pointer), &binary) == 0) {
        const u64 begin = number(binary.dlfo_map_start);
        return {kind::static_data, begin, number(binary.dlfo_map_end) - begin, site_of({begin}), {}};
    }
    return may_be_readable(pointer) && may_be_readable(last_byte) ? host_block{} : readable_run(pointer);
}

void current_call::identify(copy_side& side, const transfer& copy) {
    if (side.pointer == 0 || side.array != 0) {
        return;
    }
    side.found = space_of(side.pointer);
    if (side.found == memory_space::pageable || side.found == memory_space::pinned) {
        const xyz& at = side.position;
        const u64 last_row = (at.z + copy.extent.z - 1) * side.slice_rows + at.y + copy.extent.y - 1;
        const u64 texel_size = copy.in_texels ? 16 : 1;
        // Too far an end only costs a look at the mappings, so the largest texel stands in for the real one.
        const u64 row_end = std::min((at.x + copy.extent.x) * texel_size, copy.in_texels ? side.pitch : ~u64{0});
        side.block = find_host_block(side.pointer, side.pointer + last_row * side.pitch + row_end - 1);
        side.holds_pointer = copy.extent.x != 0 && holds_pointer(side);
    }
}

void current_call::send_transfer(transfer copy) {
    copy.deferred = copy.deferred || capturing();
    identify(copy.from, copy);
    identify(copy.to, copy);
    send(copy);
}

} // namespace texspan::check

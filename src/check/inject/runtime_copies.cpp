// The runtime refuses some copies before the driver sees them, and its units are the ones that users wrote.

#include "check/inject/copy_sides.hpp"

#include <bit>

namespace texspan::check {
namespace {

void send(current_call& call, transfer copy, const cudaMemcpyKind& kind) {
    const auto value = std::bit_cast<unsigned>(kind);
    copy.has_garbage = value > cudaMemcpyDefault;
    if (value < cudaMemcpyDefault) {
        const bool from_device = value == cudaMemcpyDeviceToHost || value == cudaMemcpyDeviceToDevice;
        const bool to_device = value == cudaMemcpyHostToDevice || value == cudaMemcpyDeviceToDevice;
        copy.from.declared = from_device ? memory_space::device : memory_space::pageable;
        copy.to.declared = to_device ? memory_space::device : memory_space::pageable;
    }
    call.send_transfer(copy);
}

void flat(current_call& call) {
    const auto& [to, from, size, kind] = call.arguments<cudaMemcpy_v3020_params>();
    send(call, flat_copy(in_memory(number(from)), in_memory(number(to)), size), kind);
}

void flat_peer(current_call& call) {
    const auto& given = call.arguments<cudaMemcpyPeer_v4000_params>();
    call.send_transfer(flat_copy(in_memory(number(given.src)), in_memory(number(given.dst)), given.count));
}

void flat_to_array(current_call& call) {
    const auto& [to, x, y, from, size, kind] = call.arguments<cudaMemcpyToArray_v3020_params>();
    send(call, flat_copy(in_memory(number(from)), in_array(to, x, y), size), kind);
}

void flat_from_array(current_call& call) {
    const auto& [to, from, x, y, size, kind] = call.arguments<cudaMemcpyFromArray_v3020_params>();
    send(call, flat_copy(in_array(from, x, y), in_memory(number(to)), size), kind);
}

void flat_between_arrays(current_call& call) {
    const auto& [to, to_x, to_y, from, x, y, size, kind] = call.arguments<cudaMemcpyArrayToArray_v3020_params>();
    send(call, flat_copy(in_array(from, x, y), in_array(to, to_x, to_y), size), kind);
}

void rows(current_call& call) {
    const auto& [to, to_pitch, from, pitch, width, height, kind] = call.arguments<cudaMemcpy2D_v3020_params>();
    send(call, copy_of_rows(in_memory(number(from), pitch), in_memory(number(to), to_pitch), width, height), kind);
}

void rows_to_array(current_call& call) {
    const auto& [to, x, y, from, pitch, width, height, kind] = call.arguments<cudaMemcpy2DToArray_v3020_params>();
    send(call, copy_of_rows(in_memory(number(from), pitch), in_array(to, x, y), width, height), kind);
}

void rows_from_array(current_call& call) {
    const auto& [to, pitch, from, x, y, width, height, kind] = call.arguments<cudaMemcpy2DFromArray_v3020_params>();
    send(call, copy_of_rows(in_array(from, x, y), in_memory(number(to), pitch), width, height), kind);
}

void rows_between_arrays(current_call& call) {
    const auto& [to, to_x, to_y, from, x, y, width, height, kind] =
        call.arguments<cudaMemcpy2DArrayToArray_v3020_params>();
    send(call, copy_of_rows(in_array(from, x, y), in_array(to, to_x, to_y), width, height), kind);
}

copy_side side_3d(cudaArray_t array, const cudaPos& position, const cudaPitchedPtr& memory) {
    copy_side side = in_memory(number(memory.ptr), memory.pitch);
    side.array = number(array);
    side.position = {position.x, position.y, position.z};
    side.slice_rows = memory.ysize;
    side.stated_width = memory.xsize;
    return side;
}

template <class Parameters>
transfer copy_3d(const Parameters& given) {
    transfer copy{3, side_3d(given.srcArray, given.srcPos, given.srcPtr),
                  side_3d(given.dstArray, given.dstPos, given.dstPtr),
                  xyz{given.extent.width, given.extent.height, given.extent.depth}};
    copy.in_texels = given.srcArray != nullptr || given.dstArray != nullptr;
    return copy;
}

void volume(current_call& call) {
    if (const auto* given = call.arguments<cudaMemcpy3D_v3020_params>().p) {
        send(call, copy_3d(*given), given->kind);
    }
}

void volume_peer(current_call& call) {
    if (const auto* given = call.arguments<cudaMemcpy3DPeer_v4000_params>().p) {
        call.send_transfer(copy_3d(*given));
    }
}

void volume_node(current_call& call) {
    if (const auto* given = call.arguments<cudaGraphAddMemcpyNode_v10000_params>().pCopyParams) {
        transfer copy = copy_3d(*given);
        copy.deferred = true;
        send(call, copy, given->kind);
    }
}

template <class Arguments>
void refuse_symbol(current_call& call) {
    const auto& given = call.arguments<Arguments>();
    copy_side symbol = in_memory(number(given.symbol));
    symbol.block = call.find_host_block(symbol.pointer, symbol.pointer);
    call.send(symbol_copy_refused{symbol, given.offset, given.count});
}

void set_flat(current_call& call) {
    const auto& given = call.arguments<cudaMemset_v3020_params>();
    call.send_transfer(memset_of(1, in_memory(number(given.devPtr)), {given.count, 1, 1}));
}

void set_rows(current_call& call) {
    const auto& given = call.arguments<cudaMemset2D_v3020_params>();
    call.send_transfer(memset_of(2, in_memory(number(given.devPtr), given.pitch), {given.width, given.height, 1}));
}

void set_volume(current_call& call) {
    const auto& [memory, value, extent] = call.arguments<cudaMemset3D_v3020_params>();
    call.send_transfer(memset_of(3, side_3d(nullptr, {}, memory), {extent.width, extent.height, extent.depth}));
}

} // namespace

std::vector<decoder> runtime_copy_decoders() {
    constexpr auto when = decoder::moment::before_and_if_refused;
    return {
        {{"cudaMemcpy"}, when, flat},
        {{"cudaMemcpyPeer"}, when, flat_peer},
        {{"cudaMemcpyToArray"}, when, flat_to_array},
        {{"cudaMemcpyFromArray"}, when, flat_from_array},
        {{"cudaMemcpyArrayToArray"}, when, flat_between_arrays},
        {{"cudaMemcpy2D"}, when, rows},
        {{"cudaMemcpy2DToArray"}, when, rows_to_array},
        {{"cudaMemcpy2DFromArray"}, when, rows_from_array},
        {{"cudaMemcpy2DArrayToArray"}, when, rows_between_arrays},
        {{"cudaMemcpy3D"}, when, volume},
        {{"cudaMemcpy3DPeer"}, when, volume_peer},
        {{"cudaGraphAddMemcpyNode"}, when, volume_node},
        {{"cudaMemset"}, when, set_flat},
        {{"cudaMemset2D"}, when, set_rows},
        {{"cudaMemset3D"}, when, set_volume},
        {{"cudaMemcpyToSymbol"}, decoder::moment::if_refused, refuse_symbol<cudaMemcpyToSymbol_v3020_params>},
        {{"cudaMemcpyFromSymbol"}, decoder::moment::if_refused, refuse_symbol<cudaMemcpyFromSymbol_v3020_params>},
    };
}

} // namespace texspan::check

#include <texspan/dlpack.hpp>

#include "core/backend.hpp"
#include "core/text.hpp"

namespace texspan::detail {
namespace {

operand borrowed(std::shared_ptr<array_storage> array) {
    const box3 whole{{}, array->extent};
    operand side = operand_of(std::move(array), whole);
    side.borrowed = true;
    return side;
}

// The numbers of DLPack's DLDataTypeCode and DLDeviceType.
enum dlpack_code { signed_code = 0, unsigned_code = 1, float_code = 2, bfloat_code = 4, bool_code = 6 };
enum dlpack_device { cpu_device = 1, cuda_device = 2, pinned_device = 3, managed_device = 13 };

scalar scalar_of(const tensor_description& tensor) {
    for (const scalar type : number_types) {
        const int code = is_integer(type)           ? (is_signed(type) ? signed_code : unsigned_code)
                         : type == scalar::bfloat16 ? bfloat_code
                                                    : float_code;
        if (8 * size_of(type) == tensor.bits &&
            code == (tensor.type_code == bool_code ? unsigned_code : tensor.type_code)) {
            return type;
        }
    }
    fail("DLTensor: the type with code {} and {} bits is not an integer of 8 to 64 bits, nor a float of 16 to 64.",
         tensor.type_code, tensor.bits);
}

memory_space space_of(int device_type) {
    switch (device_type) {
    case cpu_device:
    case pinned_device: return memory_space::host;
    case cuda_device:
    case managed_device: return memory_space::device;
    default: fail("DLTensor: its device type is {}, which is neither the CPU nor CUDA.", device_type);
    }
}

} // namespace

operand operand_of(const any_view& memory) {
    if (memory.format().channels < 1) {
        fail("view: a texel has at least one channel, not {}.", memory.format().channels);
    }
    return {.texel = memory.format(),
            .extent = memory.extent(),
            .first = static_cast<std::byte*>(memory.data()),
            .strides = memory.strides(),
            .space = memory.space(),
            .read_only = memory.read_only()};
}

operand operand_of(std::shared_ptr<array_storage> array, const box3& part) {
    const format texel = array->texel;
    return {.kind = operand::layout::array,
            .texel = texel,
            .extent = part.extent,
            .array = std::move(array),
            .origin = part.origin};
}

operand borrowed_operand(cudaArray* native) {
    return borrowed(wrap_array(native));
}

operand borrowed_operand(cudaMipmappedArray* native) {
    return borrowed(wrap_mipmap_levels(native, 1)->levels.front());
}

any_view view_of(const tensor_description& tensor) {
    if (tensor.rank < 0 || tensor.rank > 4) {
        fail("DLTensor: it has {} dimensions. The most is four: depth, height, width and channels.", tensor.rank);
    }
    format texel{scalar_of(tensor), tensor.lanes};
    const std::int64_t element_size = texel.size_bytes();
    int axes = tensor.rank;
    std::int64_t dense_stride = 1;
    if (axes == 4) {
        dense_stride = tensor.shape[--axes];
        if (dense_stride < 1 || dense_stride > 1024 ||
            (tensor.strides != nullptr && dense_stride > 1 && tensor.strides[axes] != 1)) {
            fail("DLTensor: the last of four dimensions is the channels, and must be 1 to 1024 adjacent elements.\n"
                 "This one has {}, with a stride of {}. Pass a tensor of three dimensions for each channel.",
                 dense_stride, tensor.strides != nullptr ? tensor.strides[axes] : 1);
        }
        texel.channels *= static_cast<int>(dense_stride);
    }
    extent3 extent;
    strides3 strides;
    for (int a = 0; a < axes; ++a) {
        const int dimension = axes - 1 - a;
        extent[a] = tensor.shape[dimension];
        checked_extent("DLTensor", extent, texel.size_bytes());
        strides[a] = bytes{(tensor.strides != nullptr ? tensor.strides[dimension] : dense_stride) * element_size};
        dense_stride *= extent[a];
    }
    return {static_cast<std::byte*>(tensor.data) + tensor.byte_offset, texel, extent, strides,
            space_of(tensor.device_type)};
}

device tensor_device(int type, int ordinal) {
    return space_of(type) == memory_space::host ? device::cpu() : device::cuda(ordinal);
}

void add_row(operand& table, const void* row, std::size_t width) {
    const std::size_t number = table.row_pointers.size();
    if (number == 0) {
        table.extent.width = static_cast<std::int64_t>(width);
    } else if (std::cmp_not_equal(width, table.extent.width)) {
        fail("rows: row {} has {} texels and row 0 has {}.\nGive every row the same length.", number, width,
             table.extent.width);
    }
    if (row == nullptr && width != 0) {
        fail("rows: the pointer to row {} is null.", number);
    }
    table.row_pointers.push_back(static_cast<std::byte*>(const_cast<void*>(row)));
}

void add_slice(operand& table, std::size_t height) {
    if (table.extent.depth == 0) {
        table.extent.height = static_cast<std::int64_t>(height);
    } else if (std::cmp_not_equal(height, table.extent.height)) {
        fail("rows: slice {} has {} rows and slice 0 has {}.\nGive every slice the same number.", table.extent.depth,
             height, table.extent.height);
    }
    ++table.extent.depth;
}

} // namespace texspan::detail

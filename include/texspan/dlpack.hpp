#pragma once

// A DLTensor, which NumPy, CuPy, PyTorch and JAX hand out, as a view. DLPack's header is not needed here: any struct
// with its members will do.

#include <texspan/detail/operand.hpp>

namespace texspan {

namespace detail {
device tensor_device(int type, int ordinal);
}

/// The last index is x, and the last of four dimensions is the channels, which must be adjacent. Throws for more
/// dimensions, and for a type or a device that texspan lacks.
template <detail::dlpack_tensor Tensor>
any_view tensor_view(const Tensor& tensor) {
    return detail::view_of(detail::describe_tensor(tensor));
}

/// Where the tensor lies. Pinned memory is the CPU's. For the CPU's memory this does not start CUDA.
template <detail::dlpack_tensor Tensor>
device tensor_device(const Tensor& tensor) {
    return detail::tensor_device(static_cast<int>(tensor.device.device_type), tensor.device.device_id);
}

} // namespace texspan

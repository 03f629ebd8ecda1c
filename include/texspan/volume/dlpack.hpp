#pragma once

#include <texspan/dlpack.hpp>
#include <texspan/volume/batch.hpp>

namespace texspan::volume {

namespace detail {
batch_view batch_of(const texspan::detail::tensor_description& tensor);
}

/// A DLTensor whose dimensions are items, channels and one to three axes, of which the last is x, as in PyTorch. The
/// strides are free, so the channels may be last in memory. Throws for any other tensor.
template <texspan::detail::dlpack_tensor Tensor>
batch_view tensor_batch(const Tensor& tensor) {
    return detail::batch_of(texspan::detail::describe_tensor(tensor));
}

} // namespace texspan::volume

#include <texspan/volume/dlpack.hpp>

#include "core/text.hpp"

namespace texspan::volume::detail {

batch_view batch_of(const texspan::detail::tensor_description& tensor) {
    using texspan::detail::fail;
    if (tensor.rank < 3 || tensor.rank > 5 || tensor.lanes != 1) {
        fail("DLTensor: a batch has 3 to 5 dimensions (items, channels and 1 to 3 axes) and one lane, not {} and {}.",
             tensor.rank, tensor.lanes);
    }
    texspan::detail::tensor_description axes = tensor;
    axes.rank -= 2;
    axes.shape += 2;
    axes.strides += tensor.strides != nullptr ? 2 : 0;
    const any_view first = view_of(axes);

    const auto apart = [&](int dimension, std::int64_t if_dense) {
        std::int64_t size = 0;
        if (__builtin_mul_overflow(tensor.strides != nullptr ? tensor.strides[dimension] : if_dense,
                                   first.format().size_bytes(), &size)) {
            fail("DLTensor: the stride of dimension {} is more than any memory holds.", dimension);
        }
        return bytes{size};
    };
    // Once the channels are accepted, an item's count of numbers cannot overflow.
    const batch_view item = batch_view{first}.with_channels(tensor.shape[1], apart(1, first.extent().count()));
    return item.with_items(tensor.shape[0],
                           apart(0, tensor.strides != nullptr ? 0 : first.extent().count() * item.channels()));
}

} // namespace texspan::volume::detail

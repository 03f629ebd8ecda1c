#include <texspan/volume/batch.hpp>

#include "core/text.hpp"

namespace texspan::volume {
namespace {

using texspan::detail::fail;

void check_repeat(const char* what, std::int64_t count, bytes apart) {
    constexpr std::int64_t farthest = std::int64_t{1} << 56;
    if (std::int64_t reach = 0; count < 0 || count > INT32_MAX ||
                                __builtin_mul_overflow(count, apart.count(), &reach) || reach > farthest ||
                                reach < -farthest) {
        fail("batch_view: no memory holds {} {} that are {} bytes apart. The count is from 0 to {}.", count, what,
             apart.count(), INT32_MAX);
    }
}

} // namespace

batch_view::batch_view(const any_view& voxels)
    : channels_(voxels.format().channels), channel_stride_(texspan::detail::size_of(voxels.format().type)) {
    if (voxels.format().type == scalar::opaque) {
        fail("batch_view: only numbers can be sampled, and this is {}. Take one member() of it.",
             to_string(voxels.format()));
    }
    first_ = voxels.channel(0);
}

batch_view batch_view::with_channels(std::int64_t count, bytes apart) const {
    check_repeat("channels", count, apart);
    batch_view result = *this;
    result.channels_ = count;
    result.channel_stride_ = apart;
    return result;
}

batch_view batch_view::with_items(std::int64_t count, bytes apart) const {
    check_repeat("items", count, apart);
    batch_view result = *this;
    result.items_ = count;
    result.item_stride_ = apart;
    return result;
}

any_view batch_view::plane(std::int64_t item, std::int64_t channel) const {
    if (item < 0 || item >= items_ || channel < 0 || channel >= channels_) {
        fail("batch_view: there is no channel {} of item {} in {} items of {} channels.", channel, item, items_,
             channels_);
    }
    const std::int64_t offset = empty() ? 0 : item * item_stride_.count() + channel * channel_stride_.count();
    const auto moved = [&](auto* first) {
        return any_view{first + offset, first_.format(), first_.extent(), first_.strides(), first_.space()};
    };
    return first_.read_only() ? moved(static_cast<const std::byte*>(first_.data()))
                              : moved(static_cast<std::byte*>(first_.data()));
}

} // namespace texspan::volume

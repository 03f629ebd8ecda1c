#pragma once

#include <texspan/view.hpp>

namespace texspan::volume {

/// Items of channels of volumes, in linear memory that something else owns, with any strides: channels may be first or
/// last. An image has depth 1.
class batch_view {
public:
    batch_view() = default;
    /// One item, with the channels of its texels. Throws if they are not numbers.
    batch_view(const any_view& voxels);
    template <class T>
    batch_view(const view<T>& voxels) : batch_view(any_view{voxels}) {}

    /// This many channels, each `apart` from the one before, starting at the present first.
    batch_view with_channels(std::int64_t count, bytes apart) const;
    /// This many items, each `apart` from the one before, starting at the present first.
    batch_view with_items(std::int64_t count, bytes apart) const;

    extent3 extent() const { return first_.extent(); }
    scalar type() const { return first_.format().type; }
    std::int64_t channels() const { return channels_; }
    std::int64_t items() const { return items_; }
    bool empty() const { return extent().empty() || channels_ == 0 || items_ == 0; }
    bytes channel_stride() const { return channel_stride_; }
    bytes item_stride() const { return item_stride_; }

    /// One channel of one item. Throws if there is no such one.
    any_view plane(std::int64_t item, std::int64_t channel) const;

private:
    any_view first_;
    std::int64_t channels_ = 1;
    std::int64_t items_ = 1;
    bytes channel_stride_;
    bytes item_stride_;
};

} // namespace texspan::volume

#include "python/strided.hpp"

#include <texspan/copy.hpp>
#include <texspan/error.hpp>

#include <algorithm>
#include <numeric>

namespace texspan::python {
namespace {

/// An axis that two arrays have in common.
struct shared_axis {
    std::int64_t length = 1;
    std::int64_t stride_of_a = 0;
    std::int64_t stride_of_b = 0;
};

/// The first `count` axes, merged where both arrays allow it, the longest last, and filled up to `least`.
std::vector<shared_axis> shared_axes(const strided& a, const strided& b, int count, std::size_t least) {
    std::vector<shared_axis> axes;
    axes.reserve(count + least);
    for (int k = 0; k < count; ++k) {
        const shared_axis next{a.shape[k], a.strides[k], b.strides[k]};
        if (!axes.empty() && axes.back().stride_of_a == next.length * next.stride_of_a &&
            axes.back().stride_of_b == next.length * next.stride_of_b) {
            axes.back() = {axes.back().length * next.length, next.stride_of_a, next.stride_of_b};
        } else if (next.length != 1) {
            axes.push_back(next);
        }
    }
    axes.resize(std::max(axes.size(), least));
    std::ranges::sort(axes, {}, &shared_axis::length);
    return axes;
}

/// Calls visit(offset in a, offset in b) for each index on all but the last `inner` axes.
template <class Visit>
void for_each_outer_index(const std::vector<shared_axis>& axes, std::size_t inner, const Visit& visit,
                          std::size_t k = 0, std::int64_t in_a = 0, std::int64_t in_b = 0) {
    if (k + inner == axes.size()) {
        visit(in_a, in_b);
        return;
    }
    for (std::int64_t i = 0; i < axes[k].length; ++i) {
        for_each_outer_index(axes, inner, visit, k + 1, in_a + i * axes[k].stride_of_a, in_b + i * axes[k].stride_of_b);
    }
}

any_view moved(const any_view& view, std::int64_t offset) {
    return {static_cast<std::byte*>(view.data()) + offset, view.format(), view.extent(), view.strides(), view.space()};
}

std::pair<const std::byte*, const std::byte*> range_of(const strided& array) {
    std::pair<const std::byte*, const std::byte*> range{array.first, array.first + format{array.type}.size_bytes()};
    for (int k = 0; k < array.rank(); ++k) {
        (array.strides[k] < 0 ? range.first : range.second) += array.strides[k] * (array.shape[k] - 1);
    }
    return range;
}

} // namespace

std::int64_t count_of(const indices& shape) {
    // A broadcast array can have more elements than any memory, and the size of a copy of it would overflow.
    if (std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>{}) > 0x1p56) {
        throw out_of_memory{"an array has more than 2^56 elements."};
    }
    return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

void for_each_tile(const indices& shape, std::int64_t most, const std::function<void(const tile&)>& visit) {
    if (count_of(shape) == 0) {
        return;
    }
    const int rank = static_cast<int>(shape.size());
    indices steps(rank);
    for (int k = rank - 1; k >= 0; --k) {
        steps[k] = std::min(shape[k], most);
        most /= steps[k];
    }
    tile box{indices(rank), steps};
    for (int k = 0; k >= 0;) {
        visit(box);
        for (k = rank - 1; k >= 0; --k) {
            box.origin[k] = box.origin[k] + steps[k] < shape[k] ? box.origin[k] + steps[k] : 0;
            box.shape[k] = std::min(steps[k], shape[k] - box.origin[k]);
            if (box.origin[k] > 0) {
                break;
            }
        }
    }
}

strided strided::part(const tile& box) const {
    strided result = *this;
    result.first += std::inner_product(box.origin.begin(), box.origin.end(), strides.begin(), std::int64_t{0});
    result.shape = box.shape;
    return result;
}

strided strided::transposed(const std::vector<int>& axes) const {
    strided result{first, type, boolean, space, indices(axes.size()), indices(axes.size())};
    for (std::size_t k = 0; k < axes.size(); ++k) {
        result.shape[k] = shape[axes[k]];
        result.strides[k] = strides[axes[k]];
    }
    return result;
}

strided strided::dense(const indices& new_shape) const {
    strided result{first, type, boolean, space, new_shape, indices(new_shape.size())};
    std::exclusive_scan(new_shape.rbegin(), new_shape.rend(), result.strides.rbegin(), format{type}.size_bytes(),
                        std::multiplies{});
    return result;
}

any_view strided::view(int axes) const {
    extent3 extent{1, 1, 1};
    strides3 apart;
    std::int64_t next = format{type}.size_bytes();
    for (int a = 0; a < 3; ++a) {
        extent[a] = a < axes ? shape[rank() - 1 - a] : 1;
        // NumPy gives an axis of length 1 any stride.
        apart[a] = bytes{extent[a] > 1 ? strides[rank() - 1 - a] : next};
        next = std::abs(apart[a].count()) * extent[a];
    }
    return {first, {type}, extent, apart, space};
}

bool may_overlap(const strided& a, const strided& b) {
    if (a.count() == 0 || b.count() == 0) {
        return false;
    }
    const auto [a_begin, a_end] = range_of(a);
    const auto [b_begin, b_end] = range_of(b);
    return std::less{}(a_begin, b_end) && std::less{}(b_begin, a_end);
}

void for_each_batch(const strided& a, int axes_of_a, const strided& b, int axes_of_b,
                    const std::function<void(const volume::batch_view&, const volume::batch_view&)>& visit) {
    // One thread takes all channels of a voxel, and finds their taps once.
    constexpr std::int64_t most_channels = 16;
    const std::vector<shared_axis> axes = shared_axes(a, b, a.rank() - axes_of_a, 2);
    shared_axis items = axes.back();
    shared_axis channels = axes[axes.size() - 2];
    if (items.length <= most_channels) {
        std::swap(items, channels);
    }
    for_each_outer_index(axes, 2, [&](std::int64_t in_a, std::int64_t in_b) {
        visit(volume::batch_view{moved(a.view(axes_of_a), in_a)}
                  .with_items(items.length, bytes{items.stride_of_a})
                  .with_channels(channels.length, bytes{channels.stride_of_a}),
              volume::batch_view{moved(b.view(axes_of_b), in_b)}
                  .with_items(items.length, bytes{items.stride_of_b})
                  .with_channels(channels.length, bytes{channels.stride_of_b}));
    });
}

void copy_strided(const strided& from, const strided& to, const stream& in, const conversion& change) {
    if (to.count() == 0) {
        return;
    }
    const std::vector<shared_axis> axes = shared_axes(from, to, from.rank(), 3);
    strided source{from.first, from.type, from.boolean, from.space};
    strided destination{to.first, to.type, to.boolean, to.space};
    for (const shared_axis& axis : axes) {
        source.shape.push_back(axis.length);
        source.strides.push_back(axis.stride_of_a);
        destination.strides.push_back(axis.stride_of_b);
    }
    destination.shape = source.shape;
    for_each_outer_index(axes, 3, [&](std::int64_t in_source, std::int64_t in_destination) {
        copy_async(converted(moved(source.view(3), in_source), change), moved(destination.view(3), in_destination), in);
    });
}

} // namespace texspan::python

#pragma once

// Arrays of any rank, with NumPy's order of axes, and their way into the library's views of three axes.

#include <texspan/conversion.hpp>
#include <texspan/stream.hpp>
#include <texspan/volume/batch.hpp>

#include <functional>
#include <vector>

namespace texspan::python {

using indices = std::vector<std::int64_t>;

struct tile {
    indices origin;
    indices shape;
};

std::int64_t count_of(const indices& shape);

/// Cuts a shape into runs of whole rows, slices and so on, of at most `most` elements.
void for_each_tile(const indices& shape, std::int64_t most, const std::function<void(const tile&)>& visit);

struct strided {
    std::byte* first = nullptr;
    scalar type = scalar::float32;
    /// The type is uint8, and holds only 0 and 1.
    bool boolean = false;
    memory_space space = memory_space::host;
    indices shape{};
    /// In bytes.
    indices strides{};

    int rank() const { return static_cast<int>(shape.size()); }
    std::int64_t count() const { return count_of(shape); }

    strided part(const tile& box) const;
    strided transposed(const std::vector<int>& axes) const;
    /// The same memory in another shape, with no gaps.
    strided dense(const indices& new_shape) const;
    /// The last axes, where the others are 0.
    any_view view(int axes) const;
};

bool may_overlap(const strided& a, const strided& b);

/// Calls `visit` for batches that cover both arrays, whose axes are the same but for the last few of each.
void for_each_batch(const strided& a, int axes_of_a, const strided& b, int axes_of_b,
                    const std::function<void(const volume::batch_view&, const volume::batch_view&)>& visit);

void copy_strided(const strided& from, const strided& to, const stream& in, const conversion& change = {});

} // namespace texspan::python

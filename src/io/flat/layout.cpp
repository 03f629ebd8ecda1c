#include "io/flat/layout.hpp"

#include <algorithm>
#include <cstring>

namespace texspan::io {
namespace {

constexpr std::int64_t staging_size = 1 << 20;
// Reading this much that is not wanted costs as much as one more system call.
constexpr std::int64_t cheap_gap = 4096;

struct dimension {
    std::int64_t count;
    std::int64_t file_stride;
    std::int64_t memory_stride;
};

std::int64_t length_of(const description& about, char letter) {
    return letter == 'c' ? about.stored.channels : letter == 't' ? about.frames : about.grid.extent[letter - 'x'];
}

/// A box as nested loops in the payload's order. The innermost runs over bytes that are adjacent on both sides.
class transfer {
public:
    transfer(const description& about, const axis_order& order, std::int64_t frame, index3 origin,
             const any_view& memory, bool reading, const byte_mover& move)
        : memory_(static_cast<std::byte*>(memory.data())), reading_(reading), move_(move) {
        const std::int64_t number_size = detail::size_of(about.stored.type);
        loops_.push_back({number_size, 1, 1});
        std::int64_t stride = number_size;
        for (const char letter : order) {
            if (letter == 't') {
                offset_ += frame * stride;
            } else if (letter == 'c') {
                add({about.stored.channels, stride, number_size});
            } else {
                const int a = letter - 'x';
                offset_ += origin[a] * stride;
                add({memory.extent()[a], stride, memory.strides()[a].count()});
            }
            stride *= length_of(about, letter);
        }
    }

    void run() { walk(loops_.size() - 1, offset_, memory_); }

private:
    void add(dimension outer) {
        dimension& inner = loops_.back();
        if (outer.file_stride == inner.count * inner.file_stride &&
            outer.memory_stride == inner.count * inner.memory_stride) {
            inner.count *= outer.count;
        } else if (outer.count != 1) {
            loops_.push_back(outer);
        }
    }

    void walk(std::size_t level, std::int64_t offset, std::byte* memory) {
        if (level == 0) {
            move_(offset, memory, loops_[0].count);
            return;
        }
        std::int64_t inner_span = 0;
        std::int64_t span = loops_[0].count;
        bool compact = true;
        for (std::size_t i = 1; i <= level; ++i) {
            compact = compact && loops_[i].file_stride - span <= (reading_ ? cheap_gap : 0);
            inner_span = span;
            span += (loops_[i].count - 1) * loops_[i].file_stride;
        }
        const dimension loop = loops_[level];
        const std::int64_t together = compact ? staging_size / loop.file_stride : 0;
        for (std::int64_t i = 0; i < loop.count; i += std::max<std::int64_t>(together, 1)) {
            const std::int64_t at = offset + i * loop.file_stride;
            if (together == 0) {
                walk(level - 1, at, memory + i * loop.memory_stride);
                continue;
            }
            const std::int64_t count = std::min(together, loop.count - i);
            const std::int64_t size = (count - 1) * loop.file_stride + inner_span;
            staging_.resize(std::max(staging_.size(), static_cast<std::size_t>(size)));
            if (reading_) {
                move_(at, staging_.data(), size);
            }
            shuffle(level, count, staging_.data(), memory + i * loop.memory_stride);
            if (!reading_) {
                move_(at, staging_.data(), size);
            }
        }
    }

    void shuffle(std::size_t level, std::int64_t count, std::byte* staged, std::byte* memory) const {
        const dimension loop = loops_[level];
        if (level > 1) {
            for (std::int64_t i = 0; i < count; ++i) {
                shuffle(level - 1, loops_[level - 1].count, staged + i * loop.file_stride,
                        memory + i * loop.memory_stride);
            }
            return;
        }
        const auto copy = [&](auto size) {
            for (std::int64_t i = 0; i < count; ++i) {
                std::byte* const in_file = staged + i * loop.file_stride;
                std::byte* const in_memory = memory + i * loop.memory_stride;
                std::memcpy(reading_ ? in_memory : in_file, reading_ ? in_file : in_memory, size);
            }
        };
        switch (loops_[0].count) {
        case 1: return copy(std::integral_constant<std::size_t, 1>{});
        case 2: return copy(std::integral_constant<std::size_t, 2>{});
        case 4: return copy(std::integral_constant<std::size_t, 4>{});
        case 8: return copy(std::integral_constant<std::size_t, 8>{});
        default: return copy(static_cast<std::size_t>(loops_[0].count));
        }
    }

    std::vector<dimension> loops_;
    std::int64_t offset_ = 0;
    std::byte* memory_;
    bool reading_;
    const byte_mover& move_;
    std::vector<std::byte> staging_;
};

} // namespace

bool is_sequential(const description& about, const axis_order& order) {
    const auto long_axes = [&](axis_order letters) {
        std::erase_if(letters, [&](char letter) { return length_of(about, letter) == 1; });
        return letters;
    };
    return long_axes(order) == long_axes(interleaved);
}

void gather(const description& about, const axis_order& order, std::int64_t frame, index3 origin, const any_view& to,
            const byte_mover& read) {
    transfer{about, order, frame, origin, to, true, read}.run();
}

void scatter(const description& about, const axis_order& order, std::int64_t frame, index3 origin, const any_view& from,
             const byte_mover& write) {
    transfer{about, order, frame, origin, from, false, write}.run();
}

std::vector<box3> cut(extent3 size, std::int64_t most) {
    extent3 step;
    for (int a = 0; a < 3; ++a) {
        step[a] = std::clamp<std::int64_t>(most, 1, size[a]);
        most /= size[a];
    }
    std::vector<box3> boxes;
    for (std::int64_t z = 0; z < size.depth; z += step.depth) {
        for (std::int64_t y = 0; y < size.height; y += step.height) {
            for (std::int64_t x = 0; x < size.width; x += step.width) {
                boxes.push_back({{x, y, z},
                                 {std::min(step.width, size.width - x), std::min(step.height, size.height - y),
                                  std::min(step.depth, size.depth - z)}});
            }
        }
    }
    return boxes;
}

} // namespace texspan::io

#include "core/copy/host_copy.hpp"

#include "core/copy/channel_conversion.hpp"
#include "core/threads/parallel.hpp"

#include <algorithm>
#include <utility>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace texspan::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "a channel's bits are read into the low end of a word");

struct run {
    const std::byte* from;
    std::int64_t from_step;
    std::byte* to;
    std::int64_t to_step;
    std::int64_t count;
};

constexpr std::size_t line = 64;

/// The hardware's prefetcher stops at each page's end, and in a virtual machine the next page is slow to find.
template <bool ForWriting>
void look_ahead(const std::byte* now) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(now) + 1536), ForWriting ? 1 : 0,
                       2);
}

template <bool BypassCache>
void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
    std::size_t done = 0;
#if defined(__SSE2__)
    if (size >= 1024) {
        done = -reinterpret_cast<std::uintptr_t>(to) % line;
        std::memcpy(to, from, done);
        for (; done + line <= size; done += line) {
            look_ahead<false>(from + done);
            if constexpr (!BypassCache) {
                look_ahead<true>(to + done);
            }
            for (std::size_t i = done; i < done + line; i += sizeof(__m128i)) {
                const __m128i bits = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i));
                auto* target = reinterpret_cast<__m128i*>(to + i);
                BypassCache ? _mm_stream_si128(target, bits) : _mm_store_si128(target, bits);
            }
        }
    }
#endif
    for (std::size_t i = 0; size < 1024 && i < size; i += line) {
        look_ahead<false>(from + i);
        look_ahead<true>(to + i);
    }
    std::memcpy(to + done, from + done, size - done);
}

void finish_streaming() {
#if defined(__SSE2__)
    _mm_sfence();
#endif
}

template <class Size>
void move_each(const run r, Size size) {
    for (std::int64_t i = 0; i < r.count; ++i) {
        std::memcpy(r.to + i * r.to_step, r.from + i * r.from_step, size);
    }
}

void move_run(const run& r, std::int64_t size, bool bypass_cache) {
    if (r.from_step == size && r.to_step == size) {
        const auto total = static_cast<std::size_t>(size * r.count);
        return bypass_cache ? copy_bytes<true>(r.to, r.from, total) : copy_bytes<false>(r.to, r.from, total);
    }
    switch (size) {
    case 1: return move_each(r, std::integral_constant<std::size_t, 1>{});
    case 2: return move_each(r, std::integral_constant<std::size_t, 2>{});
    case 4: return move_each(r, std::integral_constant<std::size_t, 4>{});
    case 8: return move_each(r, std::integral_constant<std::size_t, 8>{});
    case 16: return move_each(r, std::integral_constant<std::size_t, 16>{});
    default: return move_each(r, static_cast<std::size_t>(size));
    }
}

constexpr int scalar_count = std::ssize(number_types);

template <int Pair>
void convert_each(const run r, const conversion how) {
    constexpr auto from = number_types[Pair / scalar_count];
    constexpr auto to = number_types[Pair % scalar_count];
    for (std::int64_t i = 0; i < r.count; ++i) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, r.from + i * r.from_step, size_of(from));
        bits = convert_channel(bits, from, to, how);
        std::memcpy(r.to + i * r.to_step, &bits, size_of(to));
    }
}

void convert_run(const run& r, format from, format to, const conversion& how) {
    static constexpr auto converters = []<int... Pairs>(std::integer_sequence<int, Pairs...>) {
        return std::array{&convert_each<Pairs>...};
    }(std::make_integer_sequence<int, scalar_count * scalar_count>{});
    const auto place = [](scalar type) { return std::ranges::find(number_types, type) - number_types.begin(); };
    const auto convert = converters[place(from.type) * scalar_count + place(to.type)];
    for (std::int64_t channel = 0; channel < to.channels; ++channel) {
        std::byte* out = r.to + channel * size_of(to.type);
        if (channel < from.channels) {
            convert({r.from + channel * size_of(from.type), r.from_step, out, r.to_step, r.count}, how);
        } else {
            const std::uint64_t pad = pad_channel(to.type, how);
            move_run({reinterpret_cast<const std::byte*>(&pad), 0, out, r.to_step, r.count}, size_of(to.type), false);
        }
    }
}

/// Runs along x stay within the cache: they are short when each texel lies in a line of its own, which the next rows
/// will read too, and when the channels are converted one after another.
std::int64_t run_length(const transfer& job) {
    const auto is_transposed = [&](const side& texels) {
        return texels.kind == side::layout::linear && memory_order(texels, job.extent)[0] != 0;
    };
    if (is_transposed(job.from) || is_transposed(job.to)) {
        return 64;
    }
    return job.change && job.to.texel.channels > 1 ? 2048 : job.extent.width;
}

} // namespace

bool outgrows_cache(std::int64_t size) {
    return size >= std::int64_t{32} << 20;
}

void convert_numbers(scalar from_type, const void* from, scalar to_type, void* to, std::int64_t count,
                     const conversion& how) {
    convert_run(
        {static_cast<const std::byte*>(from), size_of(from_type), static_cast<std::byte*>(to), size_of(to_type), count},
        {from_type}, {to_type}, how);
}

void copy_on_this_thread(const transfer& whole, bool bypass_cache) {
    const transfer job = simplified(whole);
    const auto& [from, to, extent, change] = job;
    const std::int64_t length = run_length(job);
    const bool z_inside = memory_order(from, extent)[0] == 2 || memory_order(to, extent)[0] == 2;
    const std::int64_t outer_count = z_inside ? extent.height : extent.depth;
    const std::int64_t inner_count = z_inside ? extent.depth : extent.height;
    for (std::int64_t outer = 0; outer < outer_count; ++outer) {
        for (std::int64_t x = 0; x < extent.width; x += length) {
            for (std::int64_t inner = 0; inner < inner_count; ++inner) {
                const std::int64_t y = z_inside ? outer : inner;
                const std::int64_t z = z_inside ? inner : outer;
                const run r{from.row(y, z) + x * from.strides.x.count(), from.strides.x.count(),
                            to.row(y, z) + x * to.strides.x.count(), to.strides.x.count(),
                            std::min(length, extent.width - x)};
                if (change) {
                    convert_run(r, from.texel, to.texel, *change);
                } else {
                    move_run(r, to.texel.size_bytes(), bypass_cache);
                }
            }
        }
    }
    if (bypass_cache) {
        finish_streaming();
    }
}

void copy_on_host(const transfer& job) {
    constexpr std::int64_t piece_size = std::int64_t{512} << 10;
    // Pieces hold whole cache lines of both sides: the two fastest axes come first.
    axis_order order = memory_order(job.to, job.extent);
    if (memory_order(job.from, job.extent)[0] == order[2]) {
        std::swap(order[1], order[2]);
    }
    const tiling pieces{job.extent, order,
                        piece_size / std::max(job.from.texel.size_bytes(), job.to.texel.size_bytes())};
    const bool bypass_cache = outgrows_cache(job.extent.count() * job.to.texel.size_bytes());
    parallel_for(pieces.count(), [&](std::int64_t i) { copy_on_this_thread(job.part(pieces[i]), bypass_cache); });
}

} // namespace texspan::detail

#pragma once

#include <texspan/array.hpp>
#include <texspan/sampling.hpp>

struct cudaMipmappedArray;

namespace texspan {

namespace detail {

class mipmap_storage;

std::shared_ptr<mipmap_storage> make_mipmap(device on, array_shape shape, format texel, extent3 extent, int levels);
std::shared_ptr<mipmap_storage> wrap_mipmap(cudaMipmappedArray* native);
int level_count(const std::shared_ptr<mipmap_storage>& mipmap);
any_array level_of(const std::shared_ptr<mipmap_storage>& mipmap, int level);
cudaMipmappedArray* native_mipmap(const std::shared_ptr<mipmap_storage>& mipmap);
void generate_levels(const std::shared_ptr<mipmap_storage>& mipmap, read_mode meaning, const stream* in);

} // namespace detail

template <class Array>
class mipmapped;

/// An array with its smaller copies, as in `mipmapped<array2d<float>>`. Each level halves the one before, rounding
/// down, on every axis but layers and faces.
template <class T, array_shape Shape>
class mipmapped<basic_array<T, Shape>> {
public:
    using value_type = T;

    /// With `levels` 0, as many as it takes to reach one texel.
    mipmapped(texspan::device on, extent3 extent, int levels = 0)
        : storage_(detail::make_mipmap(on, Shape, format_of<T>, extent, levels)) {}
    /// Wraps a cudaMipmappedArray_t without owning it. Throws unless it has this shape and format.
    explicit mipmapped(cudaMipmappedArray* native) : mipmapped(detail::wrap_mipmap(native)) {}

    mipmapped(mipmapped&&) = default;
    mipmapped& operator=(mipmapped&&) = default;

    texspan::device device() const { return detail::level_of(storage_, 0).device(); }
    /// The extent of level 0.
    extent3 extent() const { return detail::level_of(storage_, 0).extent(); }
    int levels() const { return detail::level_count(storage_); }
    /// The cudaMipmappedArray_t; null on the CPU.
    cudaMipmappedArray* native_handle() const { return detail::native_mipmap(storage_); }
    /// See stream. It holds for all levels, and their surfaces and textures.
    void tie_to(const stream& in) {
        for (int number = 0; number < levels(); ++number) {
            level(number).tie_to(in);
        }
    }

    /// One level, as an array that shares this one's storage.
    basic_array<T, Shape> level(int number) { return basic_array<T, Shape>{detail::level_of(storage_, number)}; }
    array_box<const T> level(int number) const {
        const basic_array<T, Shape> array{detail::level_of(storage_, number)};
        return array.box({{}, array.extent()});
    }

    /// Fills each level after the first with the area-weighted mean of the one before. With read_mode::srgb the
    /// mean of the color channels is taken in linear light.
    void generate_levels(read_mode meaning = read_mode::element) {
        detail::generate_levels(storage_, meaning, nullptr);
    }
    /// Queues the same in a stream. A graph can capture it.
    void generate_levels_async(const stream& in, read_mode meaning = read_mode::element) {
        detail::generate_levels(storage_, meaning, &in);
    }

private:
    friend struct detail::access;

    explicit mipmapped(std::shared_ptr<detail::mipmap_storage> storage) : storage_(std::move(storage)) { level(0); }

    std::shared_ptr<detail::mipmap_storage> storage_;
};

} // namespace texspan

#include "python/texture_object.hpp"

#include <texspan/copy.hpp>

#include <span>

namespace texspan::python {
namespace {

any_array array_of(device on, const indices& shape, bool layered, format texel) {
    using enum array_shape;
    const std::size_t axes = shape.size() - (layered ? 1 : 0);
    const array_shape kind =
        layered ? std::array{layered1d, layered2d}.at(axes - 1) : std::array{array1d, array2d, array3d}.at(axes - 1);
    return {
        on, kind, texel, {shape.back(), axes > 1 ? shape[shape.size() - 2] : 1, layered || axes > 2 ? shape[0] : 1}};
}

/// An interpolator's layout depends on its channels alone. Its last member is the border, which for a filter that
/// blends is floats, and which the nearest filter does not read.
template <class Floats>
std::vector<std::byte> bytes_of(const detail::sampler_state& state, Floats border) {
    const interpolator<Floats, array_shape::array3d, read_mode::element, filter_mode::linear, precision_mode::exact>
        sampler{state, border};
    const auto bits = std::as_bytes(std::span{&sampler, 1});
    return {bits.begin(), bits.end()};
}

} // namespace

texture_object::texture_object(texspan::device on, const indices& shape, bool layered, texspan::format texel,
                               const spline& how, bool normalized)
    : texture_object(array_of(on, shape, layered, texel), how, normalized) {}

texture_object::texture_object(any_array array, const spline& how, bool normalized)
    : any_texture(array, {.filter = how.order > 0 ? filter_mode::linear : filter_mode::nearest,
                          .address = how.mode,
                          .coordinates = normalized ? coordinates::normalized : coordinates::texel,
                          .border = {how.fill, how.fill, how.fill, how.fill}}),
      array_(std::move(array)), border_(static_cast<float>(how.fill)) {}

void texture_object::load(const strided& texels, const stream& in) {
    const any_view from{texels.first, {texels.type, format().channels}, extent(), texels.space};
    copy_async(converted(from), array_, in);
    in.synchronize();
}

std::vector<std::byte> texture_object::exact_sampler() const {
    detail::sampler_state state = interpolator_state(false);
    state.normalized = false;
    switch (format().channels) {
    case 1: return bytes_of(state, border_);
    case 2: return bytes_of(state, vec<float, 2>{border_, border_});
    default: return bytes_of(state, vec<float, 4>{border_, border_, border_, border_});
    }
}

} // namespace texspan::python

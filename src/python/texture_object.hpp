#pragma once

#include "python/interpolation.hpp"

#include <texspan/any_texture.hpp>

namespace texspan::python {

/// A texture with an array of its own, for kernels that are compiled at run time.
class texture_object : public any_texture {
public:
    /// `shape` is in NumPy's order, without the channels.
    texture_object(texspan::device on, const indices& shape, bool layered, texspan::format texel, const spline& how,
                   bool normalized);

    /// `texels` is dense, and has the array's extent and channels. Complete on return.
    void load(const strided& texels, const stream& in);

    /// The bytes of an `interpolator` with exact weights, in texel coordinates.
    std::vector<std::byte> exact_sampler() const;

private:
    texture_object(any_array array, const spline& how, bool normalized);

    any_array array_;
    float border_;
};

} // namespace texspan::python

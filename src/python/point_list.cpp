// nvcc compiles this file where there is one.

#include "python/point_list.hpp"

#include <texspan/for_each.hpp>

#include <cmath>

namespace texspan::python {
namespace {

struct coordinate_writer {
    coordinate_formula formula;
    index3 origin;
    view<double> to;

    TEXSPAN_HOST_DEVICE double term(int a, std::int64_t i) const {
        return (static_cast<double>(i) + formula.before[a]) * formula.factor[a];
    }

    TEXSPAN_HOST_DEVICE void operator()(index3 i) const {
        const index3 at = origin + i;
        const double sum = formula.first + term(2, at.z) + term(1, at.y) + term(0, at.x) + formula.last;
        const double place = sum + formula.padding + formula.into_window;
        to[i] = formula.for_float32 ? floor(place * 0x1p24 + 0.5) * 0x1p-24 : place;
    }
};

} // namespace

void list_coordinates(const coordinate_formula& formula, index3 origin, view<double> to, const stream& in) {
    for_each_async(in, to.extent(), coordinate_writer{formula, origin, to});
}

} // namespace texspan::python

// For test_scipy.py: reads cases from standard input, and writes their samples as doubles. A case is `header`, then the
// input's values and the points' coordinates, as doubles.

#include "sampling/batches.hpp"

#include <cstdio>

namespace {

namespace volume = texspan::volume;
using volume::test::batch;

struct header {
    ts::extent3 size;
    std::int64_t axes, channels, channels_last, in_float64, points, filter, modes[3];
    double fill;
};

std::vector<double> read_doubles(std::int64_t count) {
    std::vector<double> values(static_cast<std::size_t>(count));
    if (std::fread(values.data(), sizeof(double), values.size(), stdin) != values.size()) {
        throw std::runtime_error{"the case is cut short"};
    }
    return values;
}

} // namespace

int main(int count, char** arguments) {
    const ts::device dev =
        count > 1 && std::string_view{arguments[1]} == "cuda" ? ts::device::cuda() : ts::device::cpu();
    for (header next{}; std::fread(&next, sizeof next, 1, stdin) == 1;) {
        const ts::scalar type = next.in_float64 != 0 ? ts::scalar::float64 : ts::scalar::float32;
        const bool last = next.channels_last != 0;
        const batch input{
            dev, {next.size, next.channels, 1, type, last}, read_doubles(next.size.count() * next.channels)};
        const batch points{
            dev, {{next.points}, next.axes, 1, ts::scalar::float64, last}, read_doubles(next.points * next.axes)};
        const batch samples{dev, {{next.points}, next.channels, 1, type, last}};
        const auto mode = [&](int a) { return volume::test::all_modes.at(next.modes[a]); };
        volume::gather(dev, input, volume::places::points(points), samples,
                       {volume::test::all_filters.at(next.filter),
                        {mode(0), mode(1), mode(2)},
                        next.fill,
                        static_cast<int>(next.axes)});
        const std::vector<double> values = samples.values();
        std::fwrite(values.data(), sizeof(double), values.size(), stdout);
    }
}

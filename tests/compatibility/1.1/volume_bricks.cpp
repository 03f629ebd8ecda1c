// What release 1.1 adds to work in bricks.

#include "../1.0/check.hpp"

#include <texspan/volume/volume.hpp>

namespace ts = texspan;

namespace {

struct two_labels : ts::volume::source {
    std::vector<std::int32_t> labels{600000001, 600000002};
    ts::volume::description about{.grid = {{2}}, .stored = {ts::scalar::int32}};

    const ts::volume::description& describe() const override { return about; }
    bool reads_regions() const override { return true; }
    void read(std::int64_t /*frame*/, ts::index3 origin, const ts::any_view& to) override {
        ts::copy(ts::view{labels, {2}}.box({origin, to.extent()}), to);
    }
};

} // namespace

int main() {
    const ts::device cpu = ts::device::cpu();
    CHECK(ts::volume::usable_memory(cpu).count() > 0);
    CHECK(ts::volume::usable_memory(cpu).count() < cpu.total_memory().count());

    two_labels from;
    const ts::volume::vector3 points[]{{1, 0, 0}, {0.2, 0, 0}};
    std::vector<std::int32_t> found(2);
    ts::volume::sample_into(from, points, ts::view{found, {2}}, {.filter = ts::filter::nearest}, {.devices = {cpu}});
    CHECK(found[0] == 600000002 && found[1] == 600000001);

    CHECK(ts::volume::renderer::fits(cpu, from.describe()));
}

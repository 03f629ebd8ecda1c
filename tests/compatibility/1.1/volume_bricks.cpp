// What release 1.1 adds to work in bricks.

#include "../1.0/check.hpp"

#include <texspan/volume/volume.hpp>

namespace ts = texspan;

int main() {
    const ts::device cpu = ts::device::cpu();
    CHECK(ts::volume::usable_memory(cpu).count() > 0);
    CHECK(ts::volume::usable_memory(cpu).count() < cpu.total_memory().count());
}

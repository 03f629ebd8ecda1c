#include <texspan/for_each.hpp>

#include "core/backend.hpp"
#include "core/text.hpp"
#include "core/threads/parallel.hpp"

#include <algorithm>

namespace texspan::detail {

void for_each_on_cpu(extent3 extent, void (*run)(const void*, index3, std::int64_t), const void* body) {
    if (checked_extent("for_each", extent, 1).empty()) {
        return;
    }
    // Many pieces for each thread, since a body's cost may vary from texel to texel.
    const tiling pieces{extent, x_fastest, std::max<std::int64_t>(extent.count() / (32L * thread_count()), 256)};
    parallel_for(pieces.count(), [&](std::int64_t number) {
        const box3 piece = pieces[number];
        for (std::int64_t z = 0; z < piece.extent.depth; ++z) {
            for (std::int64_t y = 0; y < piece.extent.height; ++y) {
                run(body, piece.origin + index3{0, y, z}, piece.extent.width);
            }
        }
    });
}

void for_each_on_gpu(const stream& in, extent3 extent, const void* kernel, const void* body) {
    if (!checked_extent("for_each", extent, 1).empty()) {
        backend::of(in.device()).gpu()->launch(kernel, body, extent, in.native_handle());
    }
}

void throw_capturing(device on) {
    fail("A graph is being captured on {}, and this call would wait for the default stream.\n"
         "Use its _async form with the capturing stream.",
         on.name());
}

void check_not_capturing(const stream& in) {
    if (auto* gpu = backend::of(in.device()).gpu(); gpu != nullptr && gpu->is_capturing(in.native_handle())) {
        throw_capturing(in.device());
    }
}

void throw_needs_nvcc() {
    fail("for_each: the device is a GPU, and this file was compiled for the host alone.\n"
         "To run it there, compile this file with nvcc; kernel_device() gives the best device that a file can use.");
}

} // namespace texspan::detail

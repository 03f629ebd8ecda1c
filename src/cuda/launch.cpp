#include "cuda/kernels.hpp"

namespace texspan::cuda {

void launch(const void* kernel, const void* argument, extent3 extent, dim3 block, cudaStream_t stream,
            std::size_t shared_bytes) {
    const extent3 most{std::int64_t{1} << 31, std::int64_t{65535} * block.y, std::int64_t{65535} * block.z};
    for (index3 origin; origin.z < extent.depth; origin.z += most.depth) {
        for (origin.y = 0; origin.y < extent.height; origin.y += most.height) {
            for (origin.x = 0; origin.x < extent.width; origin.x += most.width) {
                box3 part{origin, {}};
                for (int a = 0; a < 3; ++a) {
                    part.extent[a] = std::min(most[a], extent[a] - origin[a]);
                }
                const dim3 grid{static_cast<unsigned>(detail::divide_up(part.extent.width, block.x)),
                                static_cast<unsigned>(detail::divide_up(part.extent.height, block.y)),
                                static_cast<unsigned>(detail::divide_up(part.extent.depth, block.z))};
                void* arguments[]{&part, const_cast<void*>(argument)};
                check(cudaLaunchKernel(kernel, grid, block, static_cast<void**>(arguments), shared_bytes, stream),
                      "cudaLaunchKernel");
            }
        }
    }
}

} // namespace texspan::cuda

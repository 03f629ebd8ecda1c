// Only nvcc knows the architectures, since CMake may have asked it for "native" or "all".

namespace texspan::cuda {

int oldest_architecture() {
    constexpr int rising[]{__CUDA_ARCH_LIST__};
    return rising[0] / 10;
}

} // namespace texspan::cuda

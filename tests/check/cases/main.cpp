#include "cases.hpp"

#include <map>
#include <string>

namespace {

bool running_faulty = false;

std::map<std::string, void (*)(bool)>& cases() {
    static std::map<std::string, void (*)(bool)> all;
    return all;
}

} // namespace

registration::registration(const char* name, void (*run)(bool)) {
    cases()[name] = run;
}

void expect(bool holds, int line) {
    if (!holds) {
        std::printf("line %d went wrong\n", line);
        std::fflush(stdout);
    }
    if (!holds && !running_faulty) {
        std::exit(3);
    }
}

void ok(int status, int line) {
    if (status != 0) {
        std::printf("error %d: ", status);
    }
    expect(status == 0, line);
}

std::vector<float> ramp(size_t count) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 1.F);
    return values;
}

cudaArray_t new_array(cudaExtent extent, unsigned flags, cudaChannelFormatDesc format) {
    cudaArray_t array = nullptr;
    ok(cudaMalloc3DArray(&array, &format, extent, flags));
    return array;
}

cudaArray_t filled_array(cudaExtent extent, unsigned flags) {
    cudaArray_t array = new_array(extent, flags);
    const auto [width, height, depth] = extent;
    std::vector<float> host = ramp(width * height * (depth + 1));
    const auto copy = copy_of({host.data(), width * 4, width, height}, array, {width, height, depth == 0 ? 1 : depth});
    ok(cudaMemcpy3D(&copy));
    return array;
}

cudaPitchedPtr zeroed_volume(cudaExtent extent) {
    cudaPitchedPtr volume{};
    ok(cudaMalloc3D(&volume, extent));
    ok(cudaMemset3D(volume, 0, extent));
    return volume;
}

void* zeroed_memory(size_t size) {
    void* memory = nullptr;
    ok(cudaMalloc(&memory, size));
    ok(cudaMemset(memory, 0, size));
    return memory;
}

cudaResourceDesc source_of(cudaArray_t array) {
    cudaResourceDesc source{};
    source.resType = cudaResourceTypeArray;
    source.res.array.array = array;
    return source;
}

cudaResourceDesc linear_source(void* memory, size_t size) {
    cudaResourceDesc source{};
    source.resType = cudaResourceTypeLinear;
    source.res.linear = {memory, one_float, size};
    return source;
}

cudaResourceDesc pitched_source(void* memory, size_t width, size_t height, size_t pitch) {
    cudaResourceDesc source{};
    source.resType = cudaResourceTypePitch2D;
    source.res.pitch2D = {memory, one_float, width, height, pitch};
    return source;
}

std::vector<float> downloaded(const void* memory, size_t count) {
    std::vector<float> values(count);
    ok(cudaMemcpy(values.data(), memory, count * sizeof(float), down));
    return values;
}

cudaTextureObject_t new_texture(cudaArray_t array) {
    return new_texture(source_of(array));
}

cudaTextureObject_t new_texture(const cudaResourceDesc& source) {
    const cudaTextureDesc settings{};
    cudaTextureObject_t texture = 0;
    ok(cudaCreateTextureObject(&texture, &source, &settings, nullptr));
    return texture;
}

cudaMemcpy3DParms copy_of(cudaPitchedPtr from, cudaPitchedPtr to, cudaExtent extent) {
    return {nullptr, {}, from, nullptr, {}, to, extent, cudaMemcpyDefault};
}

cudaMemcpy3DParms copy_of(cudaPitchedPtr from, cudaArray_t to, cudaExtent extent) {
    return {nullptr, {}, from, to, {}, {}, extent, cudaMemcpyDefault};
}

int main(int argc, char** argv) {
    if (argc < 3) {
        std::puts("usage: check_cases faulty|correct NAME...");
        return 2;
    }
    running_faulty = std::string{argv[1]} == "faulty";
    for (int i = 2; i < argc; ++i) {
        std::printf("%s\n", argv[i]);
        std::fflush(stdout);
        const auto found = cases().find(argv[i]);
        if (found == cases().end()) {
            std::puts("this build lacks the case");
            return 77;
        }
        found->second(running_faulty);
    }
}

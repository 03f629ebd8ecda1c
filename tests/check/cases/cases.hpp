#pragma once

// Plain CUDA programs, each in a faulty and a correct form: `check_cases faulty|correct NAME...`. A comment of the form
// `// error: rule` marks each line at which the faulty form must get a finding.

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

struct registration {
    registration(const char* name, void (*run)(bool faulty));
};

#define CASE(name)                                                                                                     \
    static void name(bool faulty);                                                                                     \
    static const registration name##_registration{#name, name};                                                        \
    static void name([[maybe_unused]] bool faulty)

/// A case that may crash, or that resets the device, and so shares its process with no other.
#define CASE_ALONE CASE

/// A correct program with no faulty form. It may get the warnings that it marks, and never an error.
#define IDIOM CASE

/// A failure ends the correct form with status 3. The faulty form prints it and goes on, as such programs do.
void expect(bool holds, int line = __builtin_LINE());
void ok(int status, int line = __builtin_LINE());

constexpr cudaMemcpyKind up = cudaMemcpyHostToDevice;
constexpr cudaMemcpyKind down = cudaMemcpyDeviceToHost;
constexpr cudaMemcpyKind across = cudaMemcpyDeviceToDevice;
constexpr cudaChannelFormatDesc one_float{32, 0, 0, 0, cudaChannelFormatKindFloat};

/// 1, 2, 3, ...
std::vector<float> ramp(size_t count);
cudaArray_t new_array(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = one_float);
cudaArray_t filled_array(cudaExtent extent, unsigned flags = 0);
cudaPitchedPtr zeroed_volume(cudaExtent extent);
void* zeroed_memory(size_t size);
cudaResourceDesc source_of(cudaArray_t array);
cudaResourceDesc linear_source(void* memory, size_t size);
cudaResourceDesc pitched_source(void* memory, size_t width, size_t height, size_t pitch);
cudaTextureObject_t new_texture(cudaArray_t array);
cudaTextureObject_t new_texture(const cudaResourceDesc& source);
/// `count` floats from the device.
std::vector<float> downloaded(const void* memory, size_t count);
cudaMemcpy3DParms copy_of(cudaPitchedPtr from, cudaArray_t to, cudaExtent extent);
cudaMemcpy3DParms copy_of(cudaPitchedPtr from, cudaPitchedPtr to, cudaExtent extent);
/// Every texel of a 3D texture of floats, through a kernel.
std::vector<float> read_texels(cudaTextureObject_t texture, cudaExtent extent);
/// Queues a kernel that writes the first `count` texels of a texture over linear memory to `out`.
void fetch_linear(cudaTextureObject_t texture, float* out, unsigned count, cudaStream_t stream = nullptr);
/// Queues a kernel that writes 1, 2, 3, ...
void write_ramp(float* out, unsigned count, cudaStream_t stream = nullptr);
/// A __constant__ array of 7 floats.
const void* weights_symbol();

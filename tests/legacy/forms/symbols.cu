// Variables given by name, as before CUDA 5. Each call is held against the same call given the variable itself.
#include "facts.hpp"

#include <cstring>

__constant__ float scale;
__device__ float triple[3];
static __device__ float kept_private;
namespace solver {
__constant__ float step;
}
namespace {
__device__ float unnamed;
}
// declarations.cu has another.
static __device__ float twice_declared;
__managed__ char label[8] = "scale"; // NOLINT(clang-diagnostic-ignored-attributes)

static __global__ void add_all(float* out) {
    *out = scale + triple[1] + kept_private + solver::step + unnamed;
}

template <class Variable>
static float held_by(const Variable& variable, size_t offset = 0) {
    float value = -1;
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpyFromSymbol(&value, variable, sizeof value, offset));
    return value;
}

FACT(a_kernel_reads_what_was_copied_to_variables_by_name) {
    const float values[] = {1, 20, 300, 4000, 50000};
    OK(cudaMemcpyToSymbol("scale", values, 4));
    OK(cudaMemcpyToSymbol("triple", values + 1, 4, 4));
    OK(cudaMemcpyToSymbol("kept_private", values + 2, 4));
    OK(cudaMemcpyToSymbol("solver::step", values + 3, 4));
    OK(cudaMemcpyToSymbol("unnamed", values + 4, 4));
    float* out = counting(0);
    add_all<<<1, 1>>>(out);
    EXPECT(value_at(out) == 54321);
}

FACT(a_name_may_be_a_literal_an_array_a_pointer_or_a_strings_text) {
    const float values[] = {2, 3, 5, 7};
    char array[32] = "scale";
    const char* pointer = "scale";
    OK(cudaMemcpyToSymbol(array, values, 4));
    EXPECT(held_by(scale) == 2);
    OK(cudaMemcpyToSymbol(pointer, values + 1, 4));
    EXPECT(held_by(scale) == 3);
    OK(cudaMemcpyToSymbol(std::string("scale").c_str(), values + 2, 4));
    EXPECT(held_by(scale) == 5);
    OK(cudaMemcpyToSymbol(static_cast<const void*>("scale"), values + 3, 4));
    EXPECT(held_by(scale) == 7 && held_by("scale") == 7);
}

FACT(asynchronous_copies_addresses_and_sizes_take_names) {
    float* memory = counting(11);
    OK(cudaMemcpyToSymbolAsync("triple", memory, 12, 0, cudaMemcpyDeviceToDevice));
    EXPECT(held_by(triple, 8) == 13);
    OK(cudaMemcpyFromSymbolAsync(memory, "triple", 4, 4, cudaMemcpyDeviceToDevice));
    EXPECT(value_at(memory) == 12);
    void *by_name = nullptr, *by_variable = nullptr;
    size_t bytes = 0;
    OK(cudaGetSymbolAddress(&by_name, "triple"));
    OK(cudaGetSymbolAddress(&by_variable, triple));
    OK(cudaGetSymbolSize(&bytes, "triple"));
    EXPECT(by_name == by_variable && bytes == 12);
}

FACT(a_graphs_copies_take_names) {
    const cudaMemcpyKind within = cudaMemcpyDeviceToDevice;
    float* memory = counting(21);
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t in = nullptr, out = nullptr;
    cudaGraphExec_t ready = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemcpyNodeToSymbol(&in, graph, nullptr, 0, "triple", memory, 4, 0, within));
    OK(cudaGraphAddMemcpyNodeFromSymbol(&out, graph, &in, 1, memory + 8, "triple", 4, 0, within));
    OK(cudaGraphMemcpyNodeSetParamsToSymbol(in, "triple", memory + 1, 4, 4, within));
    OK(cudaGraphMemcpyNodeSetParamsFromSymbol(out, memory + 8, "triple", 4, 4, within));
    OK(cudaGraphInstantiate(&ready, graph, 0));
    OK(cudaGraphLaunch(ready, 0));
    EXPECT(held_by(triple, 4) == 22 && value_at(memory + 8) == 22);
    OK(cudaGraphExecMemcpyNodeSetParamsToSymbol(ready, in, "triple", memory + 2, 4, 8, within));
    OK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(ready, out, memory + 8, "triple", 4, 8, within));
    OK(cudaGraphLaunch(ready, 0));
    EXPECT(held_by(triple, 8) == 23 && value_at(memory + 8) == 23);
}

FACT(an_unknown_or_ambiguous_name_is_refused_and_explained_once) {
    const std::string said = standard_error_of([] {
        const float values[] = {6, 9};
        OK(cudaMemcpyToSymbol(twice_declared, values, 4));
        for (int round = 0; round < 2; ++round) {
            EXPECT(cudaMemcpyToSymbol("scales", values + 1, 4) == cudaErrorInvalidSymbol);
            EXPECT(cudaGetLastError() == cudaErrorInvalidSymbol);
            EXPECT(cudaMemcpyToSymbol("twice_declared", values + 1, 4) == cudaErrorDuplicateVariableName);
            EXPECT(cudaGetLastError() == cudaErrorDuplicateVariableName);
        }
        EXPECT(held_by(twice_declared) == 6);
    });
    EXPECT(said == "texspan: cudaMemcpyToSymbol failed: no __device__ or __constant__ variable is named \"scales\"\n"
                   "texspan: cudaMemcpyToSymbol failed: more than one __device__ or __constant__ variable is named "
                   "\"twice_declared\"\n");
}

FACT(what_is_neither_a_variable_nor_a_name_is_refused_as_without_texspan) {
    const float value = 1;
    float* on_device = counting(0);
    EXPECT(cudaMemcpyToSymbol(on_device, &value, 4) == cudaErrorInvalidSymbol);
#if CUDART_VERSION >= 13000
    // CUDA 12's own runtime crashes on this.
    EXPECT(cudaMemcpyToSymbol(static_cast<const void*>(on_device), &value, 4) == cudaErrorInvalidSymbol);
#endif
    EXPECT(cudaMemcpyToSymbol(static_cast<const void*>(nullptr), &value, 4) == cudaErrorInvalidSymbol);
    EXPECT(cudaGetLastError() == cudaErrorInvalidSymbol);
}

FACT(a_managed_variable_that_holds_a_name_is_not_taken_for_that_name) {
    size_t bytes = 0;
    EXPECT(std::strcmp(label, "scale") == 0);
    OK(cudaGetSymbolSize(&bytes, label));
    EXPECT(bytes == 8);
}

FACT(a_kernel_is_not_found_by_name) {
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, add_all));
    EXPECT(cudaFuncGetAttributes(&attributes, "add_all") != cudaSuccess);
    cudaGetLastError();
}

// Functions that CUDA removed or gave other arguments, and the layout of cudaDeviceProp in device code.
#include "facts.hpp"

struct old_results {
    int rounded[5], high;
    unsigned rounded_unsigned[2], bits, high_unsigned[3];
    float from_int[4], from_unsigned[2], from_bits;
    long long wide;
    unsigned long long wide_unsigned;
};

// 2^24 + 3 lies halfway between two floats.
static __global__ void use_conversions(old_results* out, float x, int halfway) {
    *out = {{float2int(-x), float2int(-x, cudaRoundNearest), float2int(x, cudaRoundPosInf),
             float2int(x, cudaRoundMinInf), float2int(-x, cudaRoundMinInf)},
            mulhi(-(1 << 30), 12),
            {float2uint(x), float2uint(x, cudaRoundNearest)},
            float_as_uint(-x),
            {mulhi(1U << 31, 6U), mulhi(-1, 6U), mulhi(6U, -1)},
            {int2float(halfway), int2float(-halfway, cudaRoundZero), int2float(-halfway, cudaRoundMinInf),
             int2float(-halfway, cudaRoundPosInf)},
            {uint2float(halfway), uint2float(halfway, cudaRoundZero)},
            uint_as_float(0xc0a00000),
            mul64hi(-(1LL << 62), 12LL),
            mul64hi(-1LL, 6ULL)};
}

FACT(conversions_and_products_without_underscores_round_and_carry_as_they_did) {
    old_results* out = static_cast<old_results*>(allocate(sizeof(old_results)));
    use_conversions<<<1, 1>>>(out, 2.75f, 16777219);
    const old_results got = value_at(out);
    EXPECT(std::vector<int>(got.rounded, got.rounded + 5) == std::vector<int>{-2, -3, 3, 2, -3});
    EXPECT(got.rounded_unsigned[0] == 2 && got.rounded_unsigned[1] == 3);
    EXPECT(std::vector<float>(got.from_int, got.from_int + 4) ==
           std::vector<float>{16777220.0f, -16777218.0f, -16777220.0f, -16777218.0f});
    EXPECT(got.from_unsigned[0] == 16777220.0f && got.from_unsigned[1] == 16777218.0f);
    EXPECT(got.bits == 0xc0300000 && got.from_bits == -5);
    EXPECT(got.high == -3 && got.high_unsigned[0] == 3 && got.high_unsigned[1] == 5 && got.high_unsigned[2] == 5);
    EXPECT(got.wide == -3 && got.wide_unsigned == 5);
}

static __global__ void reverse(float* values) {
    __shared__ float held[96];
    // Without the barrier, the first warp would read before the last one has written.
    for (const long long start = clock64(); threadIdx.x >= 64 && clock64() - start < 100000;) {
    }
    held[threadIdx.x] = values[threadIdx.x];
    threadfence();
    threadfence(false);
    syncthreads();
    values[threadIdx.x] = held[95 - threadIdx.x];
}

FACT(the_barrier_without_underscores_waits_for_the_block) {
    float* values = counting(1, 96);
    reverse<<<1, 96>>>(values);
    EXPECT(value_at(values) == 96 && value_at(values + 95) == 1);
}

static int attribute_of(const void* memory, cudaMemRangeAttribute which) {
    int value = 99;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, which, memory, 4096));
    return value;
}

FACT(prefetches_and_advice_take_a_devices_number) {
    void* memory = nullptr;
    OK(cudaMallocManaged(&memory, 4096));
    for (const int device : {0, cudaCpuDeviceId}) {
        OK(cudaMemPrefetchAsync(memory, 4096, device));
        OK(cudaMemPrefetchAsync(memory, 4096, device, 0));
        OK(cudaDeviceSynchronize());
        EXPECT(attribute_of(memory, cudaMemRangeAttributeLastPrefetchLocation) == device);
        OK(cudaMemAdvise(memory, 4096, cudaMemAdviseSetPreferredLocation, device));
        EXPECT(attribute_of(memory, cudaMemRangeAttributePreferredLocation) == device);
    }
    OK(cudaMemAdvise(memory, 4096, cudaMemAdviseSetReadMostly, 77));
    EXPECT(attribute_of(memory, cudaMemRangeAttributeReadMostly) == 1);
#if CUDART_VERSION >= 13000
    OK(cudaMemPrefetchAsync(memory, 4096, {cudaMemLocationTypeDevice, 0}, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(attribute_of(memory, cudaMemRangeAttributeLastPrefetchLocation) == 0);
#endif
}

FACT(a_graphs_edges_and_updates_take_their_old_arguments) {
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t first = nullptr, second = nullptr, from = nullptr, to = nullptr;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddEmptyNode(&first, graph, nullptr, 0));
    OK(cudaGraphAddEmptyNode(&second, graph, nullptr, 0));
    OK(cudaGraphAddDependencies(graph, &first, &second, 1));
    size_t count = 1;
    OK(cudaGraphGetEdges(graph, &from, &to, &count));
    EXPECT(from == first && to == second);
    OK(cudaGraphNodeGetDependencies(second, &to, &count));
    OK(cudaGraphNodeGetDependentNodes(first, &from, &count));
    EXPECT(to == first && from == second);

    cudaGraphExec_t ready = nullptr;
    cudaGraphExecUpdateResult result = cudaGraphExecUpdateError;
    OK(cudaGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
    OK(cudaGraphExecUpdate(ready, graph, &from, &result));
    EXPECT(result == cudaGraphExecUpdateSuccess && from == nullptr);
    OK(cudaGraphRemoveDependencies(graph, &first, &second, 1));
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
    EXPECT(count == 0);
    OK(cudaGraphAddEmptyNode(&to, graph, nullptr, 0));
    EXPECT(cudaGraphExecUpdate(ready, graph, &from, &result) == cudaErrorGraphExecUpdateFailure);
    EXPECT(result == cudaGraphExecUpdateErrorTopologyChanged);
    cudaGetLastError();
}

FACT(doubles_need_no_conversion_and_a_renamed_attribute_keeps_its_number) {
    double value = 0.1;
    OK(cudaSetDoubleForDevice(&value));
    OK(cudaSetDoubleForHost(&value));
    EXPECT(value == 0.1 && cudaDevAttrMaxTimelineSemaphoreInteropSupported == 114);
}

struct described_device {
    cudaDeviceProp properties;
    int last;
};

static __global__ void read_properties(described_device device, int2* out) {
    *out = make_int2(device.properties.clockRate, device.last);
}

FACT(a_kernel_reads_the_removed_device_properties_where_the_host_put_them) {
    described_device device = {{}, 640};
    int rate = 0;
    OK(cudaGetDeviceProperties(&device.properties, 0));
    OK(cudaDeviceGetAttribute(&rate, cudaDevAttrClockRate, 0));
    int2* out = static_cast<int2*>(allocate(sizeof(int2)));
    read_properties<<<1, 1>>>(device, out);
    EXPECT(value_at(out).x == rate && value_at(out).y == 640);
}

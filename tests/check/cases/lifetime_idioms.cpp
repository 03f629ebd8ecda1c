// Correct programs with pools, threads, graphs and several streams.

#include "cases.hpp"

#include <sys/mman.h>

#include <atomic>
#include <thread>

namespace {

cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    ok(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

float* unwritten_floats(size_t count) {
    float* memory = nullptr;
    ok(cudaMalloc(&memory, count * sizeof(float)));
    return memory;
}

/// 35 floats that count from 1, a texture over them, and room for what a kernel fetches.
struct fetch_job {
    cudaStream_t stream = new_stream();
    float* in = unwritten_floats(35);
    float* out = unwritten_floats(35);
    cudaTextureObject_t texture = 0;

    void launch() {
        write_ramp(in, 35, stream);
        texture = new_texture(linear_source(in, 140));
        fetch_linear(texture, out, 35, stream);
    }
};

template <class Work>
void on_threads(int count, Work work) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) {
        threads.emplace_back(work);
    }
}

template <class Work>
cudaGraphExec_t captured(cudaStream_t stream, Work work) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    ok(cudaStreamEndCapture(stream, &graph));
    ok(cudaGraphInstantiate(&runnable, graph));
    return runnable;
}

void run(cudaGraphExec_t graph, cudaStream_t stream) {
    ok(cudaGraphLaunch(graph, stream));
    ok(cudaStreamSynchronize(stream));
}

} // namespace

IDIOM(threads_that_wait_for_their_own_streams) {
    on_threads(8, [] {
        fetch_job job;
        for (int round = 0; round < 150; ++round) {
            job.launch();
            ok(cudaStreamSynchronize(job.stream));
            ok(cudaDestroyTextureObject(job.texture));
        }
        expect(downloaded(job.out, 35) == ramp(35));
    });
}

IDIOM(threads_that_are_given_each_others_addresses) {
    on_threads(4, [] {
        for (size_t round = 1; round <= 12; ++round) {
            float* memory = unwritten_floats(round * 7);
            cudaArray_t array = filled_array({round, 5, 0});
            ok(cudaMemcpy(memory, ramp(round * 7).data(), round * 28, up));
            expect(downloaded(memory, round * 7) == ramp(round * 7));
            ok(cudaFreeArray(array));
            ok(cudaFree(memory));
        }
    });
}

IDIOM(texture_destroyed_by_a_thread_that_is_new_to_cuda) {
    fetch_job job;
    job.launch();
    ok(cudaStreamSynchronize(job.stream));
    on_threads(1, [&] { ok(cudaDestroyTextureObject(job.texture)); });
}

IDIOM(texture_destroyed_after_its_event) {
    fetch_job job;
    cudaEvent_t done = nullptr;
    ok(cudaEventCreate(&done));
    job.launch();
    ok(cudaEventRecord(done, job.stream));
    while (cudaEventQuery(done) == cudaErrorNotReady) {
    }
    ok(cudaDestroyTextureObject(job.texture));
    expect(downloaded(job.out, 35) == ramp(35));
}

IDIOM(texture_destroyed_after_a_host_function) {
    fetch_job job;
    std::atomic<bool> done{false};
    job.launch();
    ok(cudaLaunchHostFunc(job.stream, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &done));
    while (!done) {
    }
    ok(cudaDestroyTextureObject(job.texture));
}

IDIOM(streams_joined_by_an_event) {
    fetch_job job;
    cudaStream_t downloads = new_stream();
    cudaEvent_t done = nullptr;
    float* host = nullptr;
    ok(cudaEventCreate(&done));
    ok(cudaMallocHost(&host, 140));
    job.launch();
    ok(cudaEventRecord(done, job.stream));
    ok(cudaStreamWaitEvent(downloads, done));
    ok(cudaMemcpyAsync(host, job.out, 140, down, downloads));
    ok(cudaStreamSynchronize(downloads));
    ok(cudaDestroyTextureObject(job.texture));
    expect(host[34] == 35);
    ok(cudaFreeHost(host));
}

IDIOM(a_stream_for_each_slice) {
    std::vector<float> host = ramp(105);
    ok(cudaHostRegister(host.data(), 420, 0));
    cudaArray_t array = new_array({7, 5, 3});
    for (size_t z = 3; z-- > 0;) {
        auto copy = copy_of({host.data() + z * 35, 28, 7, 5}, array, {7, 5, 1});
        copy.dstPos.z = z;
        ok(cudaMemcpy3DAsync(&copy, new_stream()));
    }
    ok(cudaDeviceSynchronize());
    const cudaTextureObject_t texture = new_texture(array);
    expect(read_texels(texture, {7, 5, 3}) == host);
    ok(cudaDestroyTextureObject(texture));
    ok(cudaFreeArray(array));
    ok(cudaHostUnregister(host.data()));
}

IDIOM(pool_of_a_stream_that_gives_an_address_again) {
    cudaStream_t stream = new_stream();
    for (const size_t count : {35, 7, 105, 21}) {
        std::vector<float> host(count);
        float* memory = nullptr;
        ok(cudaMallocAsync(&memory, count * 4, stream));
        write_ramp(memory, count, stream);
        ok(cudaMemcpyAsync(host.data(), memory, count * 4, down, stream));
        ok(cudaFreeAsync(memory, stream));
        ok(cudaStreamSynchronize(stream));
        expect(host == ramp(count));
    }
}

IDIOM(pool_cut_from_one_allocation) {
    float* pool = unwritten_floats(4096);
    for (const size_t first : {0, 512, 0, 3584}) {
        std::vector<float> host(35);
        ok(cudaMemcpy2D(pool + first, 128, ramp(35).data(), 28, 28, 5, up));
        const cudaTextureObject_t texture = new_texture(pitched_source(pool + first, 7, 5, 128));
        ok(cudaMemcpy2D(host.data(), 28, pool + first, 128, 28, 5, down));
        expect(host == ramp(35));
        ok(cudaDestroyTextureObject(texture));
    }
}

IDIOM(pool_cut_from_pitched_memory) {
    const cudaPitchedPtr pool = zeroed_volume({1000, 9, 1});
    char* piece = static_cast<char*>(pool.ptr) + 700;
    ok(cudaMemcpy2D(piece, 160, ramp(350).data(), 140, 140, 10, up));
    expect(downloaded(piece + 160, 1)[0] == 36);
}

IDIOM(host_block_grown_in_place) {
    void* memory = zeroed_memory(4000);
    void* host = nullptr;
    for (const size_t size : {28, 140, 4000, 12}) {
        void* grown = std::realloc(host, size);
        expect(grown != nullptr);
        host = grown;
        ok(cudaMemcpy(host, memory, size, down));
    }
    std::free(host);
}

IDIOM(copy_across_two_mappings) {
    auto* host = static_cast<char*>(mmap(nullptr, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(host + 4096, 4096, PROT_READ | PROT_WRITE);
    ok(cudaMemcpy(zeroed_memory(8192), host, 8192, up));
}

IDIOM(managed_memory_written_by_the_host) {
    float* in = nullptr;
    float* out = unwritten_floats(35);
    ok(cudaMallocManaged(&in, 140));
    std::iota(in, in + 35, 1.F);
    const cudaTextureObject_t texture = new_texture(linear_source(in, 140));
    fetch_linear(texture, out, 35);
    expect(downloaded(out, 35) == ramp(35));
    ok(cudaDestroyTextureObject(texture));
    ok(cudaFree(in));
}

IDIOM(copies_within_a_device_variable) {
    void* weights = nullptr;
    ok(cudaGetSymbolAddress(&weights, weights_symbol()));
    ok(cudaMemcpy(weights, ramp(7).data(), 28, up));
    std::vector<float> tail(2);
    ok(cudaMemcpyFromSymbol(tail.data(), weights_symbol(), 8, 20));
    expect(tail == std::vector<float>{6, 7});
}

IDIOM(graph_that_fills_and_samples) {
    fetch_job job;
    job.texture = new_texture(linear_source(job.in, 140));
    cudaGraphExec_t graph = captured(job.stream, [&] {
        write_ramp(job.in, 35, job.stream);
        fetch_linear(job.texture, job.out, 35, job.stream);
    });
    run(graph, job.stream);
    expect(downloaded(job.out, 35) == ramp(35));
    ok(cudaDestroyTextureObject(job.texture));
}

IDIOM(graph_with_memory_of_its_own) {
    const fetch_job job;
    cudaGraphExec_t graph = captured(job.stream, [&] {
        float* scratch = nullptr;
        ok(cudaMallocAsync(&scratch, 140, job.stream));
        write_ramp(scratch, 35, job.stream);
        ok(cudaMemcpyAsync(job.out, scratch, 140, across, job.stream));
        ok(cudaFreeAsync(scratch, job.stream));
    });
    run(graph, job.stream);
    run(graph, job.stream);
    expect(downloaded(job.out, 35) == ramp(35));
}

IDIOM(graph_whose_memory_is_freed_after_each_launch) {
    cudaStream_t stream = new_stream();
    float* result = nullptr;
    cudaGraphExec_t graph = captured(stream, [&] {
        ok(cudaMallocAsync(&result, 140, stream));
        write_ramp(result, 35, stream);
    });
    for (int round = 0; round < 3; ++round) {
        run(graph, stream);
        expect(downloaded(result, 35) == ramp(35));
        ok(cudaFreeAsync(result, stream));
    }
    ok(cudaStreamSynchronize(stream));
}

IDIOM(graph_built_from_nodes) {
    const fetch_job job;
    cudaArray_t array = new_array({7, 5, 0});
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    cudaGraphExec_t runnable = nullptr;
    const auto copy = copy_of({job.in, 28, 7, 5}, array, {7, 5, 1});
    ok(cudaGraphCreate(&graph, 0));
    ok(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
    ok(cudaGraphInstantiate(&runnable, graph));
    write_ramp(job.in, 35, job.stream);
    run(runnable, job.stream);
    std::vector<float> host(35);
    ok(cudaMemcpy2DFromArray(host.data(), 28, array, 0, 0, 28, 5, down));
    expect(host == ramp(35));
    ok(cudaFreeArray(array));
}

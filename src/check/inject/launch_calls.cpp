// Launches, and the calls that tell when their work runs or has run.

#include "check/inject/call.hpp"
#include "check/inject/channel.hpp"
#include "check/inject/driver.hpp"
#include "check/signature.hpp"

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <unordered_set>

namespace texspan::check {
namespace {

struct parameter {
    std::size_t offset = 0;
    std::size_t size = 0;
    parameter_type type = parameter_type::unknown;
};

struct kernel_layout {
    std::string symbol;
    std::string name;
    std::vector<parameter> parameters;
};

struct launch_table {
    std::mutex mutex;
    std::unordered_set<u64> handles;
    std::map<CUfunction, kernel_layout> kernels;
};

launch_table& table = *new launch_table;
std::atomic<int> captures{0};

kernel_layout layout_of(CUfunction kernel, const char* symbol) {
    // Both are new in CUDA 12.4. A launch takes either kind of handle, and each of these refuses the other kind.
    using query = CUresult (*)(CUfunction, std::size_t, std::size_t*, std::size_t*);
    static const std::array queries{reinterpret_cast<query>(driver_symbol("cuFuncGetParamInfo")),
                                    reinterpret_cast<query>(driver_symbol("cuKernelGetParamInfo"))};
    const signature declared = parse_signature(symbol);
    kernel_layout layout{symbol, declared.name, {}};
    for (const query ask : queries) {
        parameter next;
        while (ask != nullptr && ask(kernel, layout.parameters.size(), &next.offset, &next.size) == CUDA_SUCCESS) {
            layout.parameters.push_back(next);
        }
        if (!layout.parameters.empty()) {
            break;
        }
    }
    if (declared.parameters.size() == layout.parameters.size()) {
        for (std::size_t i = 0; i < layout.parameters.size(); ++i) {
            layout.parameters[i].type = declared.parameters[i];
        }
    }
    return layout;
}

const char* packed_arguments(void** extra) {
    for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            return static_cast<const char*>(extra[1]);
        }
    }
    return nullptr;
}

void add(launched& launch, const handle_argument& handle) {
    const auto slot = std::ranges::find_if(
        launch.handles, [&](const handle_argument& each) { return each.value == 0 || each.value == handle.value; });
    if (slot != launch.handles.end()) {
        *slot = {handle.value, handle.typed || slot->typed};
    }
}

void add_arguments(launched& launch, const kernel_layout& layout, void** arguments, const char* packed) {
    for (std::size_t i = 0; i < layout.parameters.size() && (arguments != nullptr || packed != nullptr); ++i) {
        const auto& [offset, size, type] = layout.parameters[i];
        const char* bytes = arguments != nullptr ? static_cast<const char*>(arguments[i]) : packed + offset;
        for (std::size_t at = 0; type != parameter_type::other && at + sizeof(u64) <= size; at += sizeof(u64)) {
            u64 word = 0;
            std::memcpy(&word, bytes + at, sizeof word);
            if (table.handles.contains(word)) {
                add(launch, {word, type == parameter_type::handle});
            }
        }
    }
}

void send_launch(current_call& call, CUfunction kernel, void** arguments, void** extra) {
    const std::vector<u64> references = send_changed_references(call);
    if (capturing()) {
        call.send_without_site(launched{});
        return;
    }
    launched launch;
    if (const std::lock_guard lock{table.mutex}; !table.handles.empty() || !references.empty()) {
        const char* symbol = call.kernel_name();
        kernel_layout& layout = table.kernels[kernel];
        // The handle of an unloaded kernel is given out again.
        if (layout.symbol != symbol) {
            layout = layout_of(kernel, symbol);
        }
        launch.kernel = {layout.name};
        add_arguments(launch, layout, arguments, packed_arguments(extra));
    }
    for (const u64 reference : references) {
        add(launch, {reference, false});
    }
    if (launch.handles[0].value != 0) {
        call.send(launch);
    } else if (!last_was_plain_launch()) {
        call.send_without_site(launched{});
    }
}

void send_refusal(current_call& call, const xyz& grid, const xyz& block, u64 shared_bytes) {
#define MOST(name) device_attribute(CU_DEVICE_ATTRIBUTE_MAX_##name)
    const launch_shape most{{MOST(GRID_DIM_X), MOST(GRID_DIM_Y), MOST(GRID_DIM_Z)},
                            {MOST(BLOCK_DIM_X), MOST(BLOCK_DIM_Y), MOST(BLOCK_DIM_Z)},
                            MOST(THREADS_PER_BLOCK),
                            MOST(SHARED_MEMORY_PER_BLOCK_OPTIN)};
    const std::string name = parse_signature(call.kernel_name()).name;
    call.send(launch_refused{
        {name}, {grid, block, block.x * block.y * block.z, shared_bytes}, most, MOST(SHARED_MEMORY_PER_BLOCK)});
#undef MOST
}

/// `Shape` is a launch's arguments, or the configuration that they point to.
template <class Shape>
void send_refusal(current_call& call, const Shape& given) {
    const auto sides = [](const dim3& size) { return xyz{size.x, size.y, size.z}; };
    if constexpr (requires { given.config; }) {
        if (given.config != nullptr) {
            send_refusal(call, *given.config);
        }
    } else if constexpr (requires { given.gridDimX; }) {
        send_refusal(call, {given.gridDimX, given.gridDimY, given.gridDimZ},
                     {given.blockDimX, given.blockDimY, given.blockDimZ}, given.sharedMemBytes);
    } else if constexpr (requires { given.sharedMem; }) {
        send_refusal(call, sides(given.gridDim), sides(given.blockDim), given.sharedMem);
    } else {
        send_refusal(call, sides(given.gridDim), sides(given.blockDim), given.dynamicSmemBytes);
    }
}

template <class Arguments>
void refuse(current_call& call) {
    send_refusal(call, call.arguments<Arguments>());
}

template <class Arguments>
void launch(current_call& call) {
    const auto& given = call.arguments<Arguments>();
    if (call.failed()) {
        send_refusal(call, given);
    } else if constexpr (requires { given.extra; }) {
        send_launch(call, given.f, given.kernelParams, given.extra);
    } else {
        send_launch(call, given.f, given.kernelParams, nullptr);
    }
}

void wait(current_call& call) {
    if (handle_awaits_wait()) {
        call.send_without_site(synchronized{});
    }
}

void end_capture(current_call&) {
    int open = captures;
    while (open > 0 && !captures.compare_exchange_weak(open, open - 1)) {
    }
}

} // namespace

bool capturing() {
    return captures > 0;
}

void watch_handle(u64 handle) {
    const std::lock_guard lock{table.mutex};
    table.handles.insert(handle);
}

std::vector<decoder> launch_decoders() {
    using enum decoder::moment;
    return {
        {{"cudaLaunchKernel", "__cudaLaunchKernel", "cudaLaunchCooperativeKernel"},
         if_refused_early,
         refuse<cudaLaunchKernel_v7000_params>},
        {{"cudaLaunchKernelExC"}, if_refused_early, refuse<cudaLaunchKernelExC_v11060_params>},
        {{"cuLaunchKernel"}, after, launch<cuLaunchKernel_params>},
        {{"cuLaunchKernelEx"}, after, launch<cuLaunchKernelEx_params>},
        {{"cuLaunchCooperativeKernel"}, after, launch<cuLaunchCooperativeKernel_params>},
        {{"cuGraphLaunch",
          "cuLaunch",
          "cuLaunchGrid",
          "cuLaunchCooperativeKernelMultiDevice",
          "cuMemcpyBatch",
          "cuMemcpyBatch_v2",
          "cuMemcpy3DBatch",
          "cuMemcpy3DBatch_v2",
          "cuMemBatchDecompress",
          "cuStreamWriteValue32",
          "cuStreamWriteValue32_v2",
          "cuStreamWriteValue64",
          "cuStreamWriteValue64_v2",
          "cuStreamBatchMemOp",
          "cuStreamBatchMemOp_v2",
          "cuIpcGetMemHandle",
          "cuMemPoolExportPointer",
          "cuMemGetHandleForAddressRange",
          "cuPointerSetAttribute",
          "cuMemMapArray"},
         after_success,
         [](current_call& call) { call.send_without_site(unseen_writes{}); }},
        {{"cuCtxSynchronize", "cuCtxSynchronize_v2", "cuStreamSynchronize", "cuStreamQuery", "cuEventSynchronize",
          "cuEventQuery", "cuLaunchHostFunc", "cuStreamAddCallback"},
         after_success,
         wait},
        {{"cuStreamBeginCapture", "cuStreamBeginCapture_v2", "cuStreamBeginCaptureToGraph"},
         after_success,
         [](current_call&) { ++captures; }},
        {{"cuStreamEndCapture"}, after, end_capture},
    };
}

} // namespace texspan::check

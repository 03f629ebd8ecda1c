// Why a launch or a copy with a symbol was refused, and what is said of a refusal that no rule explains.

#include "check/rules/rules.hpp"

namespace texspan::check {
namespace {

bool exceeds(const xyz& asked, const xyz& most) {
    return asked.x > most.x || asked.y > most.y || asked.z > most.z;
}

verdict check_launch_shape(const launch_refused& launch, int code, const std::string& not_run) {
    const auto& [grid, block, threads, shared_bytes] = launch.asked;
    const launch_shape& most = launch.most;
    const auto sides = [](const xyz& size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); };
    if (box{{}, grid}.volume() == 0 || threads == 0) {
        // Correct programs launch over empty data, and pass over the refusal.
        return warning(
            rule::limit, fmt::format("{}: its grid is {} blocks of {} threads.", not_run, sides(grid), sides(block)),
            "Round the number of blocks up, as (n + block - 1) / block does, and skip a launch over nothing.");
    }
    if (most.threads == 0) {
        return std::nullopt;
    }
    if (threads > most.threads || exceeds(block, most.block)) {
        return error(rule::limit,
                     fmt::format("{}: its blocks are {} threads, and this device allows {} in all, within {}.", not_run,
                                 sides(block), most.threads, sides(most.block)),
                     "Use smaller blocks and more of them, and check that the grid comes first in <<<grid, block>>>.");
    }
    if (exceeds(grid, most.grid)) {
        return error(rule::limit,
                     fmt::format("{}: its grid is {} blocks, and this device allows {}.", not_run, sides(grid),
                                 sides(most.grid)),
                     "Put the longest axis in x, or let each block loop over more of the work.");
    }
    if (code == status::launch_out_of_resources) {
        return error(
            rule::limit,
            fmt::format("{}: a block of {} threads needs more registers than the device has.", not_run, threads),
            "Use smaller blocks, or give the kernel __launch_bounds__.");
    }
    if (code == status::invalid_value && shared_bytes > launch.plain_shared_bytes) {
        return error(rule::limit,
                     fmt::format("{}: it asks for {} bytes of shared memory. A kernel may have {}, or up to {} once "
                                 "its own limit is raised.",
                                 not_run, shared_bytes, launch.plain_shared_bytes, most.shared_bytes),
                     "Ask for less, or raise cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute.");
    }
    return std::nullopt;
}

} // namespace

verdict check_refused_launch(const launch_refused& launch, int code) {
    const std::string_view name = launch.kernel.view();
    const std::string not_run =
        name.empty() ? "The kernel does not run" : fmt::format("The kernel `{}` does not run", name);
    if (code == status::no_kernel_image) {
        return error(rule::failed_call, not_run + ": the program has no code for this GPU.",
                     "Compile for its architecture, as -arch=native does.");
    }
    if (code == status::invalid_handle || code == status::invalid_device_function) {
        return error(rule::wrong_handle,
                     not_run + ": its function is no kernel of this program, or its stream is none of this device.",
                     "Pass a __global__ function, and a live stream of the current device.");
    }
    if (!explain_refusal(code)) {
        return std::nullopt;
    }
    return first_of([&] { return check_launch_shape(launch, code, not_run); }, [&] { return explain_refusal(code); });
}

verdict check_refused_symbol_copy(const symbol_copy_refused& copy, int code) {
    if (code == status::invalid_symbol) {
        return error(
            rule::wrong_handle, "The symbol is no __device__ or __constant__ variable of this program.",
            "Pass the variable itself: not its address with &, a pointer that it holds or one from cudaMalloc. "
            "Only texspan::legacy takes its name in quotes, and only as it is declared.");
    }
    if (code == status::invalid_direction) {
        return error(rule::direction, "The copy's kind puts the symbol on the host, but it is on the device.",
                     "Use the kind cudaMemcpyDefault.");
    }
    const host_block& variable = copy.symbol.block;
    if (code == status::invalid_value && variable.type == host_block::kind::variable &&
        sum(copy.offset, copy.size) > variable.size) {
        return error(
            rule::device_overrun,
            fmt::format("The copy takes {} bytes from byte {} of `{}`, which has {}.", copy.size, copy.offset,
                        variable.name.view(), variable.size),
            "Copy less, or make the variable larger. If it is a pointer, use cudaMemcpy for what it points to.");
    }
    return std::nullopt;
}

verdict explain_refusal(int code) {
    using meaning = std::pair<int, const char*>;
    static constexpr meaning meanings[]{
        {status::invalid_value, "invalid argument"},
        {status::invalid_configuration, "invalid configuration"},
        {status::invalid_pitch, "invalid pitch"},
        {status::invalid_symbol, "invalid symbol"},
        {status::invalid_texture, "invalid texture reference"},
        {status::invalid_channel_descriptor, "invalid channel descriptor"},
        {status::invalid_direction, "invalid direction"},
        {status::invalid_filter_setting, "invalid filter setting"},
        {status::invalid_norm_setting, "invalid read mode"},
        {status::invalid_surface, "invalid surface reference"},
        {status::invalid_device_function, "invalid device function"},
        {status::already_mapped, "already mapped"},
        {status::not_mapped, "not mapped"},
        {status::invalid_handle, "invalid handle"},
        {status::not_found, "not found"},
        {status::launch_out_of_resources, "too many resources for a launch"},
        {status::cooperative_launch_too_large, "too many blocks for a cooperative launch"}};
    const auto* const found = std::ranges::find(meanings, code, &meaning::first);
    if (found == std::end(meanings)) {
        return std::nullopt;
    }
    return error(rule::failed_call,
                 fmt::format("CUDA refused the call with error {} ({}), for a reason that no rule here knows.", code,
                             found->second),
                 "Run with CUDA_LOG_FILE=stderr, which may give the driver's reason.");
}

finding pass_on_refusal(int code, std::string_view reason) {
    return error(rule::failed_call,
                 fmt::format("The call is refused with error {}{}{}.", code, reason.empty() ? "" : ": ", reason),
                 "Correct the call, and test the status that it returns.");
}

} // namespace texspan::check

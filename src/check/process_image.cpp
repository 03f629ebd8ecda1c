#include "check/process_image.hpp"

#include <fmt/core.h>

#include <fstream>
#include <initializer_list>

namespace texspan::check {
namespace {

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

bool is_system_binary(std::string_view path) {
    return contains_any(path, {"/libcuda.so", "/libcudart.so", "/libcupti.so", "/libtexspan_check_", "/libc.so",
                               "/libstdc++.so", "/libc++.so"});
}

bool is_library_source(const location& at) {
    return at.function.starts_with("__wrap_") ||
           contains_any(at.file, {"/include/c++/", "/cuda_runtime.h", "/include/crt/", "/include/cccl/",
                                  "/include/thrust/", "/include/cub/", "/include/texspan/", ".cudafe1."});
}

bool is_library_symbol(std::string_view name) {
    return name.empty() || name.starts_with("cuda") || name.starts_with("__") ||
           contains_any(name.substr(0, name.find('(')), {"libcudart_static", "std::", "__gnu_cxx::", "texspan::"});
}

/// With debug information of its own, texspan::legacy would pass for the program: its files may lie anywhere.
bool is_legacy_symbol(std::string_view name) {
    return contains_any(name, {"texspan::legacy::"}) ||
           (!contains_any(name, {"("}) && (name.starts_with("cudaBind") || name == "cudaUnbindTexture"));
}

/// nvcc launches a kernel through a host function of the kernel's name, which calls a stub named after both.
bool is_kernel_of(std::string_view stub, std::string_view function) {
    const std::string_view name = function.substr(0, function.find_first_of("<("));
    return contains_any(stub, {fmt::format("{}{}", name.size(), name), fmt::format("__device_stub_{}<", name)});
}

} // namespace

void process_image::add(const module_loaded& module) {
    binaries_.erase(binaries_.lower_bound(module.begin), binaries_.lower_bound(module.end));
    binaries_[module.begin] = {std::string{module.path.view()}, module.bias, module.end, {}};
}

void process_image::add(const site_defined& site) {
    stacks_.push_back(site.stack);
}

process_image::binary* process_image::binary_at(u64 address) {
    const auto after = binaries_.upper_bound(address);
    binary* nearest = after != binaries_.begin() ? &std::prev(after)->second : nullptr;
    return nearest != nullptr && address < nearest->end ? nearest : nullptr;
}

debug_info::frame process_image::find_own_frame(const call_stack& stack) {
    std::optional<location> named;
    std::optional<location> unnamed;
    std::string stub;
    for (const u64 return_address : stack) {
        binary* file = binary_at(return_address);
        if (file == nullptr || is_system_binary(file->path)) {
            continue;
        }
        const u64 address = return_address - 1 - file->bias;
        if (is_legacy_symbol(file->info().symbol_at(address))) {
            continue;
        }
        const std::vector<debug_info::frame> frames = file->info().frames_at(address);
        for (const debug_info::frame& frame : frames) {
            if (contains_any(frame.where.function, {"__device_stub_"})) {
                stub += frame.where.function;
            } else if (!is_library_source(frame.where) && !is_kernel_of(stub, frame.where.function)) {
                return frame;
            }
        }
        if (frames.empty() && !named) {
            const location at{fmt::format("{}+{:#x}", file->path, address), 0, file->info().symbol_at(address)};
            if (contains_any(at.function, {"__device_stub_"})) {
                stub += at.function;
            } else if (!is_library_symbol(at.function) && !is_kernel_of(stub, at.function)) {
                named = at;
            } else {
                // In a stripped program, only the whole chain tells two calls into a static runtime apart.
                unnamed = {unnamed ? fmt::format("{},{:#x}", unnamed->file, address) : at.file, 0, {}};
            }
        }
    }
    return {named.value_or(unnamed.value_or(location{}))};
}

const debug_info::frame& process_image::own_frame(site_id site) {
    const auto [entry, is_new] = own_frames_.try_emplace(site);
    if (is_new && site < stacks_.size()) {
        entry->second = find_own_frame(stacks_[site]);
    }
    return entry->second;
}

void process_image::narrow_to_variable(copy_side& side) {
    host_block& block = side.block;
    const bool is_local = block.type == host_block::kind::stack_frame;
    if ((!is_local && block.type != host_block::kind::static_data) || block.site >= stacks_.size()) {
        return;
    }
    const u64 address = stacks_[block.site][0];
    binary* file = binary_at(address);
    if (file == nullptr) {
        return;
    }
    const u64 origin = is_local ? block.begin + block.size : file->bias;
    const auto offset = static_cast<std::int64_t>(side.pointer - origin);
    const auto [entry, is_new] = variables_.try_emplace({block.site, offset});
    if (is_new) {
        entry->second = is_local ? file->info().local_variable_at(address - 1 - file->bias, offset)
                                 : file->info().static_variable_at(offset);
    }
    block.site = is_local ? block.site : 0;
    if (const std::optional<variable>& found = entry->second) {
        block = {host_block::kind::variable, origin + found->begin, found->size, block.site, {found->name}};
    }
}

bool process_image::source_names_wrap(site_id site) {
    const auto [entry, is_new] = names_wrap_.try_emplace(site, false);
    if (is_new) {
        const auto& [where, first_line] = own_frame(site);
        std::ifstream source{where.file};
        std::string line;
        for (int number = 1; first_line > 0 && number <= where.line && std::getline(source, line); ++number) {
            const std::string code = line.substr(0, line.find("//"));
            if (number >= first_line && contains_any(code, {"cudaAddressModeWrap", "CU_TR_ADDRESS_MODE_WRAP"})) {
                entry->second = true;
            }
        }
    }
    return entry->second;
}

void process_image::complete(event& next) {
    if (auto* copy = std::get_if<transfer>(&next.what)) {
        narrow_to_variable(copy->from);
        narrow_to_variable(copy->to);
    } else if (auto* refused = std::get_if<symbol_copy_refused>(&next.what)) {
        narrow_to_variable(refused->symbol);
    } else if (auto* texture = std::get_if<texture_created>(&next.what)) {
        const bool wraps = std::ranges::count(texture->address, address_mode::wrap) > 0;
        texture->source_names_wrap = wraps && !texture->normalized_coordinates && source_names_wrap(next.call.site);
    }
}

} // namespace texspan::check

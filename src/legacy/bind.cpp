// The calls of references.h. Each checks in the order that CUDA 11.8 did, and returns the code that it returned.
#include "legacy/checker.hpp"
#include "legacy/last_error.hpp"
#include "legacy/registry.hpp"

#include <algorithm>

// The wrapper would take the registry's lock again.
extern "C" cudaError_t __real_cudaGetFuncBySymbol(CUfunction*, const void*);

namespace texspan::legacy {
namespace {

cudaError_t unknown(reference_kind kind) {
    return kind == reference_kind::texture ? cudaErrorInvalidTexture : cudaErrorInvalidSurface;
}

template <class Work>
cudaError_t with_binding(const void* host, reference_kind kind, Work work) {
    const own_calls own;
    auto& all = registry::instance();
    const std::lock_guard lock{all.mutex};
    std::vector<binding>* bindings = nullptr;
    if (const auto error = all.current_bindings(bindings)) {
        return record(error);
    }
    const reference* variable = all.find(host, kind);
    return record(variable ? work(*variable, (*bindings)[variable->index]) : unknown(kind));
}

// One call of a bind or an unbind.
struct attempt {
    const reference& variable;
    binding& state;
    std::string& reason;

    cudaError_t refuse(cudaError_t error, std::string because) {
        reason = std::move(because);
        return error;
    }

    cudaError_t refuse_format(const cudaChannelFormatDesc* format) {
        return refuse(cudaErrorInvalidChannelDescriptor, "no texel has the format " + describe(format));
    }

    cudaError_t refuse_formats(const char* whose, const cudaChannelFormatDesc* given,
                               const cudaChannelFormatDesc* stored) {
        return refuse(cudaErrorInvalidValue,
                      std::string{whose} + " format is " + describe(given) + ", but the data's is " + describe(stored));
    }
};

// Keeps the reason for a failure until a launch needs it: old programs seldom look at a bind's status.
template <class Work>
cudaError_t change_binding(notice call, Work work) {
    const auto kind = call.is_surface ? reference_kind::surface : reference_kind::texture;
    std::string reason;
    call.status = with_binding(call.reference, kind, [&](const reference& variable, binding& state) {
        call.name = variable.name.c_str();
        call.reads_normalized = variable.reads_normalized;
        attempt tried{variable, state, reason};
        const cudaError_t error = work(tried);
        state.failure.clear();
        if (error) {
            state.failure.append(call.call).append(" failed with ").append(cudaGetErrorName(error));
            state.failure.append(reason.empty() ? "" : ", because ").append(reason);
        }
        return error;
    });
    if (call.status == unknown(kind) && !call.name) {
        reason = "the reference is none that this executable or library declares";
    }
    call.reason = reason.empty() ? nullptr : reason.c_str();
    tell_checker(call);
    return call.status;
}

notice array_bind(const char* call, const void* reference, const void* array, const cudaChannelFormatDesc* format) {
    return {.what = notice::kind::bind_array, .call = call, .reference = reference, .data = array, .format = format};
}

// The driver's handle of each copy. The compiler drops a copy that no kernel uses.
template <class Handle, class Get>
cudaError_t find_handles(const reference& variable, std::vector<Handle>& handles, Get get) {
    std::vector<Handle> found;
    for (const auto& copy : variable.copies) {
        const auto& kernels = copy.module->kernels;
        if (kernels.empty()) {
            continue;
        }
        // The runtime reveals a module only through a kernel, and one that other modules have too may lead to those.
        const kernel* own = *std::ranges::min_element(kernels, {}, &kernel::modules_that_have_it);
        CUfunction function = nullptr;
        CUmodule module = nullptr;
        TEXSPAN_RETURN_IF_ERROR(__real_cudaGetFuncBySymbol(&function, own->host));
        TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuFuncGetModule, &module, function));
        Handle handle = nullptr;
        if (const cudaError_t error = get(&handle, module, copy.symbol); !error) {
            found.push_back(handle);
        } else if (error != cudaErrorSymbolNotFound) {
            return error;
        }
    }
    handles = std::move(found);
    return cudaSuccess;
}

// Attaching at once, and not at the next launch, keeps us from handing the driver an array that was freed meanwhile.
template <class Attach>
cudaError_t bind(attempt& tried, const cudaChannelFormatDesc* stored, texel_format format,
                 std::optional<std::size_t> offset, Attach attach) {
    const reference& variable = tried.variable;
    binding& state = tried.state;
    const auto declared = to_texel_format(&variable.settings().channelDesc);
    if (!declared) {
        return tried.refuse_format(&variable.settings().channelDesc);
    }
    if (!can_read(*declared, format)) {
        return tried.refuse_formats("the reference's", &variable.settings().channelDesc, stored);
    }
    if (state.handles.empty()) {
        TEXSPAN_RETURN_IF_ERROR(find_handles(variable, state.handles, [](auto... arguments) {
            return TEXSPAN_DRIVER(cuModuleGetTexRef, arguments...);
        }));
    }
    if (state.handles.empty()) {
        // A spare one lets the driver judge the bind all the same.
        CUtexref spare = nullptr;
        TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuTexRefCreate, &spare));
        state.handles.push_back(spare);
    }
    state = {.bound = false, .handles = std::move(state.handles), .format = format};
    for (const auto handle : state.handles) {
        TEXSPAN_RETURN_IF_ERROR(attach(handle));
    }
    state.bound = true;
    state.offset = offset;
    // This serves launches that we do not see. Settings that cannot work are a launch's error, not a bind's.
    refresh(variable, state);
    return cudaSuccess;
}

cudaError_t detach(CUtexref handle) {
    std::size_t none = 0;
    return TEXSPAN_DRIVER(cuTexRefSetAddress, &none, handle, CUdeviceptr{0}, std::size_t{0});
}

struct placed_memory {
    CUdeviceptr aligned;
    std::size_t offset;
    std::size_t bytes_to_end_of_allocation;
};

cudaError_t remainder_by(CUdevice_attribute alignment, std::size_t value, std::size_t& remainder) {
    CUdevice device = 0;
    int bytes = 0;
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuCtxGetDevice, &device));
    TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuDeviceGetAttribute, &bytes, alignment, device));
    remainder = value % static_cast<std::size_t>(bytes);
    return cudaSuccess;
}

// Also hands out the offset.
cudaError_t place(attempt& tried, const void* memory, placed_memory& placed, std::size_t* offset) {
    const auto address = reinterpret_cast<CUdeviceptr>(memory);
    CUdeviceptr start = 0;
    std::size_t bytes = 0;
    std::size_t excess = 0;
    if (const cudaError_t error = TEXSPAN_DRIVER(cuMemGetAddressRange, &start, &bytes, address)) {
        return tried.refuse(error, memory ? "the pointer is not to memory that CUDA allocated" : "the pointer is null");
    }
    TEXSPAN_RETURN_IF_ERROR(remainder_by(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, address, excess));
    placed = {address - excess, excess, start + bytes - address};
    if (offset) {
        *offset = excess;
    } else if (excess != 0) {
        return tried.refuse(cudaErrorInvalidValue, "the pointer is " + std::to_string(excess) +
                                                       " bytes past the texture alignment, and the offset is null");
    }
    return cudaSuccess;
}

constexpr const char* no_array = "the array is null or not valid";

template <class Attach>
cudaError_t bind_array(attempt& tried, cudaArray_const_t finest, const cudaChannelFormatDesc* description,
                       Attach attach) {
    cudaChannelFormatDesc stored{};
    if (const cudaError_t error = cudaGetChannelDesc(&stored, finest)) {
        return tried.refuse(error, no_array);
    }
    const auto format = to_texel_format(description);
    if (!format) {
        return tried.refuse_format(description);
    }
    return format == to_texel_format(&stored) ? bind(tried, &stored, *format, std::nullopt, attach)
                                              : tried.refuse_formats("the given", description, &stored);
}

// A failed lookup was not recorded as the last error.
template <class Reference>
cudaError_t look_up(const char* call, const Reference** result, const void* symbol, reference_kind kind) {
    if (!result) {
        return record(refuse(call, cudaErrorInvalidValue, "the pointer for the result is null"));
    }
    auto& all = registry::instance();
    const std::lock_guard lock{all.mutex};
    const reference* found = all.find(symbol, kind);
    if (symbol && !all.references_by_host.contains(symbol)) {
        const auto named = [&](const reference& candidate) {
            return candidate.kind == kind && candidate.name == static_cast<const char*>(symbol);
        };
        if (std::ranges::count_if(all.references, named) > 1) {
            return record(refuse(call, cudaErrorDuplicateTextureName, "more than one reference has that name"));
        }
        const auto match = std::ranges::find_if(all.references, named);
        found = match == all.references.end() ? nullptr : &*match;
    }
    if (!found) {
        return refuse(call, unknown(kind), "no reference of this kind has that address or name");
    }
    *result = static_cast<const Reference*>(found->host);
    return cudaSuccess;
}

CUarray to_driver(cudaArray_const_t array) {
    return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array));
}

} // namespace
} // namespace texspan::legacy

using namespace texspan::legacy;

cudaError_t cudaBindTexture(size_t* offset, const textureReference* reference, const void* memory,
                            const cudaChannelFormatDesc* format, size_t bytes) {
    const notice call{.what = notice::kind::bind_linear,
                      .call = __func__,
                      .reference = reference,
                      .data = memory,
                      .format = format,
                      .width = bytes,
                      .returns_offset = offset != nullptr};
    return change_binding(call, [&](attempt& tried) {
        placed_memory placed{};
        TEXSPAN_RETURN_IF_ERROR(place(tried, memory, placed, offset));
        const auto texel = to_texel_format(format);
        if (!texel) {
            return tried.refuse_format(format);
        }
        const std::size_t length = placed.offset + std::min(bytes, placed.bytes_to_end_of_allocation);
        return bind(tried, format, *texel, placed.offset, [&](CUtexref handle) {
            // The driver's manual forbids setting a format while pitched memory is attached.
            TEXSPAN_RETURN_IF_ERROR(detach(handle));
            std::size_t none = 0;
            TEXSPAN_RETURN_IF_ERROR(
                TEXSPAN_DRIVER(cuTexRefSetFormat, handle, texel->channel, static_cast<int>(texel->channels)));
            return TEXSPAN_DRIVER(cuTexRefSetAddress, &none, handle, placed.aligned, length);
        });
    });
}

cudaError_t cudaBindTexture2D(size_t* offset, const textureReference* reference, const void* memory,
                              const cudaChannelFormatDesc* format, size_t width, size_t height, size_t pitch) {
    const notice call{.what = notice::kind::bind_pitched,
                      .call = __func__,
                      .reference = reference,
                      .data = memory,
                      .format = format,
                      .width = width,
                      .height = height,
                      .pitch = pitch,
                      .returns_offset = offset != nullptr};
    return change_binding(call, [&](attempt& tried) {
        if (width == 0 || height == 0) {
            return tried.refuse(cudaErrorInvalidValue, "the width or the height is 0");
        }
        const auto texel = to_texel_format(format);
        if (!texel) {
            return tried.refuse_format(format);
        }
        placed_memory placed{};
        TEXSPAN_RETURN_IF_ERROR(place(tried, memory, placed, offset));
        std::size_t excess_pitch = 0;
        TEXSPAN_RETURN_IF_ERROR(remainder_by(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, pitch, excess_pitch));
        if (excess_pitch != 0 && height > 1) {
            return tried.refuse(cudaErrorInvalidValue, "the pitch, " + std::to_string(pitch) +
                                                           ", is no multiple of the device's texturePitchAlignment");
        }
        // The width counts from the aligned address, as it did: the offset does not widen it.
        const CUDA_ARRAY_DESCRIPTOR shape{width, height, texel->channel, texel->channels};
        return bind(tried, format, *texel, placed.offset, [&](CUtexref handle) {
            const cudaError_t error = TEXSPAN_DRIVER(cuTexRefSetAddress2D, handle, &shape, placed.aligned, pitch);
            return error ? tried.refuse(error, "the driver refuses " + std::to_string(width) + " x " +
                                                   std::to_string(height) + " texels at a pitch of " +
                                                   std::to_string(pitch) + " bytes")
                         : cudaSuccess;
        });
    });
}

cudaError_t cudaBindTextureToArray(const textureReference* reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* format) {
    return change_binding(array_bind(__func__, reference, array, format), [&](attempt& tried) {
        return bind_array(tried, array, format, [&](CUtexref handle) {
            return TEXSPAN_DRIVER(cuTexRefSetArray, handle, to_driver(array), CU_TRSA_OVERRIDE_FORMAT);
        });
    });
}

cudaError_t cudaBindTextureToMipmappedArray(const textureReference* reference, cudaMipmappedArray_const_t levels,
                                            const cudaChannelFormatDesc* format) {
    return change_binding(array_bind(__func__, reference, levels, format), [&](attempt& tried) {
        cudaArray_t finest = nullptr;
        if (const cudaError_t error = cudaGetMipmappedArrayLevel(&finest, levels, 0)) {
            return tried.refuse(error, no_array);
        }
        auto* const driver_levels = reinterpret_cast<CUmipmappedArray>(const_cast<cudaMipmappedArray_t>(levels));
        return bind_array(tried, finest, format, [&](CUtexref handle) {
            return TEXSPAN_DRIVER(cuTexRefSetMipmappedArray, handle, driver_levels, CU_TRSA_OVERRIDE_FORMAT);
        });
    });
}

cudaError_t cudaUnbindTexture(const textureReference* reference) {
    return change_binding({.what = notice::kind::unbind, .call = __func__, .reference = reference}, [](attempt& tried) {
        binding& state = tried.state;
        state.bound = false;
        state.offset.reset();
        for (const auto handle : state.handles) {
            TEXSPAN_RETURN_IF_ERROR(detach(handle));
        }
        return cudaSuccess;
    });
}

cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const textureReference* reference) {
    return with_binding(reference, reference_kind::texture, [&](const auto&, binding& state) {
        if (!offset) {
            return cudaErrorInvalidValue;
        }
        if (!state.offset) {
            return cudaErrorInvalidTextureBinding;
        }
        *offset = *state.offset;
        return cudaSuccess;
    });
}

// The format was ignored: a surface moves plain bytes.
cudaError_t cudaBindSurfaceToArray(const surfaceReference* reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* format) {
    notice call = array_bind(__func__, reference, array, format);
    call.is_surface = true;
    return change_binding(call, [&](attempt& tried) {
        unsigned flags = 0;
        if (const cudaError_t error = cudaArrayGetInfo(nullptr, nullptr, &flags, const_cast<cudaArray_t>(array))) {
            return tried.refuse(error, no_array);
        }
        if ((flags & cudaArraySurfaceLoadStore) == 0) {
            return tried.refuse(cudaErrorInvalidValue, "the array was made without cudaArraySurfaceLoadStore");
        }
        std::vector<CUsurfref> handles;
        TEXSPAN_RETURN_IF_ERROR(find_handles(tried.variable, handles, [](auto... arguments) {
            return TEXSPAN_DRIVER(cuModuleGetSurfRef, arguments...);
        }));
        for (const auto handle : handles) {
            TEXSPAN_RETURN_IF_ERROR(TEXSPAN_DRIVER(cuSurfRefSetArray, handle, to_driver(array), 0U));
        }
        tried.state.bound = true;
        return cudaSuccess;
    });
}

cudaError_t cudaGetTextureReference(const textureReference** reference, const void* symbol) {
    return look_up(__func__, reference, symbol, reference_kind::texture);
}

cudaError_t cudaGetSurfaceReference(const surfaceReference** reference, const void* symbol) {
    return look_up(__func__, reference, symbol, reference_kind::surface);
}

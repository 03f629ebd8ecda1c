#include "check/rules/endings.hpp"

#include <utility>

namespace texspan::check {
namespace {

finding placed(finding found, const api_call& call) {
    found.call = call;
    return found;
}

} // namespace

void raise_pending(std::optional<finding>& guess, const finding_sink& raise) {
    if (const auto due = std::exchange(guess, {})) {
        raise(*due);
    }
}

void end_allocation(allocation& memory, const finding_sink& raise) {
    raise_pending(memory.suspicion, raise);
    raise_pending(memory.short_texture, raise);
}

void end_registration(registration& resource, bool orderly, const finding_sink& raise) {
    if (const auto memory = resource.memory.lock()) {
        memory->freed = resource.freed;
    }
    if (!resource.other_layers_got) {
        raise_pending(resource.first_layer_only, raise);
    }
    // OpenGL need never use it again.
    if (orderly && resource.mapped) {
        raise(placed(
            warning(rule::still_mapped,
                    "The resource is never unmapped after this call, and OpenGL must not use it while it is mapped.",
                    "Call cudaGraphicsUnmapResources before OpenGL draws with it.",
                    {done_by("It was registered", resource.made)}),
            *resource.last_change));
    }
}

void end_context(state& known, u64 context, bool report_leaks, const finding_sink& raise) {
    const auto end_each = [context](auto& table, auto end) {
        std::erase_if(table, [&](const auto& entry) {
            const bool ends = context == 0 || entry.second->made.context == context;
            if (ends) {
                end(*entry.second);
            }
            return ends;
        });
    };
    const auto leak = [&](bool must_be_freed, const lifetime& object, const char* kind, const char* free_call) {
        if (must_be_freed && !object.freed && report_leaks) {
            raise(placed(warning(rule::leak, fmt::format("The {} that is made here is still alive at exit.", kind),
                                 fmt::format("Call {} after its last use.", free_call)),
                         object.made));
        }
    };
    // Allocators keep linear memory to the end on purpose.
    end_each(known.allocations, [&](allocation& each) { end_allocation(each, raise); });
    end_each(known.arrays, [&](array& each) {
        raise_pending(each.suspicion, raise);
        leak(each.owned, each, "array", each.levels != 0 ? "cudaFreeMipmappedArray" : "cudaFreeArray");
    });
    end_each(known.accessors, [&](accessor& each) {
        raise_pending(each.suspicion, raise);
        leak(!each.is_reference, each, each.kind(),
             each.is_surface ? "cudaDestroySurfaceObject" : "cudaDestroyTextureObject");
    });
    end_each(known.imports,
             [&](const imported_memory& each) { leak(true, each, "external memory", "cudaDestroyExternalMemory"); });
    end_each(known.registrations, [&](registration& each) {
        end_registration(each, !each.freed && (context != 0 || known.exiting), raise);
        leak(!each.mapped, each, "registration", "cudaGraphicsUnregisterResource");
    });
}

} // namespace texspan::check

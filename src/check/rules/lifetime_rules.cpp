// Whether a handle is what its call takes, and is still alive and mapped.

#include "check/rules/rules.hpp"

namespace texspan::check {

verdict check_usable(const storage& held, std::string_view role, const note& made) {
    const std::optional<api_call>& freed = held.owner ? held.owner->freed : held.freed;
    if (freed) {
        return error(rule::use_after_free, fmt::format("The {} has been freed.", role), "Free it after its last use.",
                     {made, done_by("It was freed", *freed)});
    }
    if (held.imported && held.imported->freed) {
        return error(rule::use_after_free, fmt::format("The {} lies in external memory that has been destroyed.", role),
                     "Destroy the external memory after the last use of what is mapped onto it.",
                     {made, done_by("The external memory was destroyed", *held.imported->freed)});
    }
    if (held.owner && !held.owner->mapped) {
        return error(rule::not_mapped, fmt::format("The {} belongs to an OpenGL resource that is not mapped.", role),
                     "Map the resource, get the array or pointer again, and unmap after its last use.",
                     {made, done_by("It was unmapped", held.owner->last_change.value_or(api_call{}))});
    }
    return std::nullopt;
}

verdict check_array_handle(const state& known, u64 handle, std::string_view role, bool refused) {
    if (const auto held = find(known.arrays, handle)) {
        return check_usable(held->whole && held->whole->freed ? *held->whole : *held, role, origin(role, *held));
    }
    if (const auto memory = known.allocation_at(handle); memory && !memory->freed) {
        return error(rule::wrong_handle,
                     fmt::format("The {} is a pointer to linear memory, where an array is due.", role),
                     "Allocate an array with cudaMallocArray, or use the form of the call that takes a pointer.",
                     {origin(role, *memory)});
    }
    if (refused) {
        return error(rule::wrong_handle,
                     fmt::format("The {}, {:#x}, is no array that this program has made.", role, handle),
                     "Check that the array's allocation succeeded, and that the descriptor was zeroed.");
    }
    return std::nullopt;
}

verdict check_pointer_is_no_array(const state& known, u64 pointer, std::string_view role, bool refused) {
    // An array's handle is the address of a heap block, which goes to other uses once the driver is done with it.
    // For an array that the program does not own, that moment is not known.
    const auto held = find(known.arrays, pointer);
    if (!held || (!held->owned && !refused) || check_array_handle(known, pointer, role, false)) {
        return std::nullopt;
    }
    return error(rule::wrong_handle, fmt::format("The {} is an array's handle, where a pointer is due.", role),
                 "An array has no address: use a call that takes one, such as cudaMemcpy2DToArray, cudaMemcpy3D or "
                 "cudaFreeArray.",
                 {origin(role, *held)});
}

verdict check_launch_argument(const accessor& used, std::string_view kernel) {
    const char* kind = used.kind();
    verdict found;
    if (used.freed) {
        // Its number may just as well be a seed or a count of another kernel.
        if (!used.last_launch || used.last_kernel.view() == kernel) {
            found = error(rule::use_after_free, fmt::format("The {} has been destroyed.", kind),
                          "Destroy it after the last kernel that uses it has finished.",
                          {done_by("It was made", used.made), done_by("It was destroyed", *used.freed)});
        }
    } else if (const std::string role = fmt::format("{}'s data", kind); used.over_array) {
        found = check_usable(*used.over_array, role, origin(role, *used.over_array));
    } else if (used.over_memory) {
        found = check_usable(*used.over_memory, role, origin(role, *used.over_memory));
    }
    if (found) {
        found->level = severity::warning;
        found->problem = fmt::format("The kernel `{}` seems to {} a {}. {}", kernel,
                                     used.is_reference ? "use" : "be given", kind, found->problem);
    }
    return found;
}

verdict check_release(const state& known, const released& release, const lifetime* object, bool refused) {
    const bool is_memory = release.object == object_kind::memory;
    // Memory of the same address may have come from a call that is not followed, so there CUDA has the last word.
    if (object != nullptr && object->freed_twice && (refused || !is_memory)) {
        return error(rule::use_after_free, "This has been freed already.", "Free it once.",
                     {done_by("It was made", object->made), done_by("It was freed", *object->freed)});
    }
    if (is_memory) {
        const auto memory = known.allocation_at(release.handle);
        if (memory && !memory->freed && memory->begin != release.handle) {
            return error(rule::wrong_handle,
                         fmt::format("The pointer is {} bytes into its allocation.", release.handle - memory->begin),
                         "Free the pointer that the allocation returned.", {origin("memory", *memory)});
        }
        return check_pointer_is_no_array(known, release.handle, "argument", refused);
    }
    if (release.object == object_kind::array) {
        const auto held = find(known.arrays, release.handle);
        if (held && held->owner) {
            return error(rule::wrong_handle, "The array is OpenGL's, and is not CUDA's to free.",
                         "Unmap and unregister the resource instead.", {origin("argument", *held)});
        }
        return held ? verdict{} : check_array_handle(known, release.handle, "argument", refused);
    }
    return std::nullopt;
}

verdict check_destroyed_in_use(const state& known, const accessor& used) {
    if (!used.last_launch || used.waits_at_launch != known.waits) {
        return std::nullopt;
    }
    return warning(rule::destroyed_in_use,
                   fmt::format("The {} seems to be in use by the kernel `{}`, which nothing has waited for.",
                               used.kind(), used.last_kernel.view()),
                   "Synchronize the kernel's stream first.", {{"It was launched", used.last_launch->site}});
}

verdict check_refused_mapping(const registration* resource, int code) {
    if (resource == nullptr) {
        return std::nullopt;
    }
    std::vector notes{done_by("It was registered", resource->made)};
    if (resource->freed) {
        notes.push_back(done_by("It was unregistered", *resource->freed));
        return error(rule::use_after_free, "The resource is no longer registered.", "Unregister it after its last use.",
                     notes);
    }
    if (code == status::not_mapped_as_array || code == status::not_mapped_as_pointer) {
        const bool is_buffer = resource->settings.is_buffer;
        return error(rule::wrong_handle,
                     is_buffer ? "The resource is a buffer, which maps to a pointer and not to an array."
                               : "The resource is an image, which maps to an array and not to a pointer.",
                     is_buffer ? "Use cudaGraphicsResourceGetMappedPointer."
                               : "Use cudaGraphicsSubResourceGetMappedArray.",
                     notes);
    }
    if (resource->last_change) {
        notes.push_back(done_by(resource->mapped ? "It was mapped" : "It was unmapped", *resource->last_change));
    }
    if (code == status::already_mapped && resource->mapped) {
        return error(rule::still_mapped, "The resource is mapped already.",
                     "Unmap it when CUDA's work is queued: until then OpenGL must not use it.", notes);
    }
    if (code == status::not_mapped && !resource->mapped) {
        return error(rule::not_mapped, "The resource is not mapped.", "Call cudaGraphicsMapResources first.", notes);
    }
    return std::nullopt;
}

} // namespace texspan::check

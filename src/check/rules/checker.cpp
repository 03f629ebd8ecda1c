// Gives each event to its rules, then records what it changed.

#include "check/rules/checker.hpp"

#include "check/rules/endings.hpp"
#include "check/rules/rules.hpp"
#include "check/rules/tracking.hpp"

#include <utility>

namespace texspan::check {
namespace {

bool is_error(const verdict& found) {
    return found && found->level == severity::error;
}

class checker : public observer {
public:
    explicit checker(finding_sink found) : found_{std::move(found)} {}

    void observe(const event& next) override {
        call_ = next.call;
        std::visit([this](const auto& what) { take(what); }, next.what);
    }

    void finish() override { end_context(known_, 0, known_.exiting, found_); }

private:
    bool refused() const { return call_.status != 0; }

    verdict placed(verdict found) const {
        if (found && found->call.name.view().empty()) {
            found->call = call_;
        }
        return found;
    }

    void raise(verdict found) {
        if (const verdict complete = placed(std::move(found))) {
            found_(*complete);
        }
    }

    /// A refusal that is not about the arguments, such as a lack of memory, is the program's to handle.
    void raise_refusal(verdict cause) { raise(is_error(cause) ? std::move(cause) : explain_refusal(call_.status)); }

    /// A finding that points at a write takes the place of what was suspected of it.
    void raise_unwritten(verdict found, storage* held) {
        if (found && !found->call.name.view().empty()) {
            held->suspicion.reset();
        }
        raise(std::move(found));
    }

    template <class Made>
    void take(const Made& made) {
        track(known_, call_, made);
    }

    template <class Made>
    void take_creation(const Made& made, verdict found) {
        if (refused()) {
            raise_refusal(std::move(found));
        } else {
            raise(std::move(found));
            track(known_, call_, made);
        }
    }

    void take(const array_created& made) {
        take_creation(made, explain_refusal(call_.status) ? check_refused_array(known_.limits, made.shape) : verdict{});
    }
    void take(const texture_created& made) { take_texture(made, check_texture(known_, made, refused())); }
    void take(const surface_created& made) { take_creation(made, check_surface(known_, made, refused())); }
    void take(const registered& made) {
        take_creation(made, refused() ? check_refused_registration(made, call_.status) : verdict{});
    }
    void take(const mapped_part_got& part) {
        const auto resource = find(known_.registrations, part.resource);
        take_creation(part, refused() ? check_refused_mapping(resource.get(), call_.status) : verdict{});
    }
    void take(const memory_imported& memory) { take_creation(memory, {}); }
    void take(const import_used& used) { raise(check_import_alive(find(known_.imports, used.handle).get())); }
    void take(const import_mapped& part) {
        if (!check_import_alive(find(known_.imports, part.imported).get())) {
            take_creation(part, check_import_mapping(known_, part, call_.status));
        }
    }
    void take(const device_limits& limits) { known_.limits = limits; }

    void take(const launch_refused& launch) { raise(check_refused_launch(launch, call_.status)); }
    void take(const symbol_copy_refused& copy) {
        if (!std::exchange(symbol_copy_is_explained_, false)) {
            raise_refusal(check_refused_symbol_copy(copy, call_.status));
        }
    }
    void take(const call_refused& call) { raise(pass_on_refusal(call_.status, call.reason.view())); }

    void take_texture(const texture_created& texture, const verdict& found) {
        take_creation(texture, found);
        const auto memory = refused() ? nullptr : find(known_.accessors, texture.handle, call_.context)->over_memory;
        if (memory) {
            const verdict guess = found ? verdict{} : placed(suspect_short_texture(*memory, texture.source));
            memory->has_other_textures = memory->has_other_textures || !guess;
            memory->short_texture = memory->has_other_textures ? verdict{} : guess;
        }
    }

    void take(const reference_bound& bind) {
        const texture_created& texture = bind.texture;
        const verdict found = check_bind(known_, bind, call_);
        if (bind.is_surface) {
            take_creation(surface_created{texture.handle, true, texture.source}, found);
        } else {
            take_texture(texture, found);
        }
        std::shared_ptr<accessor>& bound = known_.accessors[{texture.handle, call_.context}];
        if (!bound) {
            bound = std::make_shared<accessor>();
            bound->made = call_;
            bound->is_reference = true;
        }
        bound->last_bind_was_refused = refused();
        if (!refused() && !bind.is_surface) {
            bound->suspicion = placed(check_texture_settings(known_, texture, false));
        }
    }

    void take(const reference_used& use) {
        const auto bound = find(known_.accessors, use.texture.handle, call_.context);
        if (bound && bound->last_bind_was_refused && !refused()) {
            return;
        }
        if (!use.is_bound) {
            raise(check_unbound_use(bound.get(), use));
        } else if (bound) {
            bound->suspicion.reset();
            raise(bound->is_surface ? verdict{} : check_settings_at_launch(known_, *bound, use, call_));
            if (!refused()) {
                open_surfaces();
                take_argument(*bound, use.is_certain, use.kernel.view());
            }
        }
    }

    void take(const synchronized&) { ++known_.waits; }
    void take(const exiting&) { known_.exiting = true; }

    void take(const unseen_writes&) {
        ++known_.unseen_writes;
        for (const auto& suspected : std::exchange(known_.suspected_arrays, {})) {
            suspected->suspicion.reset();
        }
    }

    void take(const context_destroyed&) {
        // The runtime's own teardown at exit excuses no leak.
        if (!known_.exiting) {
            end_context(known_, call_.context, false, found_);
        }
    }

    void take(const mapping_changed& change) {
        const auto resource = find(known_.registrations, change.resource);
        if (refused()) {
            raise_refusal(check_refused_mapping(resource.get(), call_.status));
        } else if (resource && resource->mapped != change.mapped) {
            resource->mapped = change.mapped;
            resource->last_change = call_;
        }
    }

    void note_blocking_call() { known_.waits += call_.name.view().ends_with("Async") ? 0 : 1; }

    void take(const transfer& given) {
        const copy_view copy{known_, given};
        const verdict found = check_transfer(known_, copy, false);
        if (refused()) {
            const verdict cause =
                !is_error(found) && explain_refusal(call_.status) ? check_transfer(known_, copy, true) : verdict{};
            const bool has_symbol = call_.name.view().find("Symbol") != std::string_view::npos;
            symbol_copy_is_explained_ = has_symbol && (is_error(found) || is_error(cause));
            if (!is_error(found) && (is_error(cause) || !has_symbol)) {
                raise_refusal(cause);
            }
            return;
        }
        note_blocking_call();
        raise(found);
        if (!copy.is_empty()) {
            raise(check_writable(copy.to));
            raise_unwritten(found ? verdict{} : check_source_written(known_, copy, call_), copy.from.held());
        }
        if (copy.to.held() != nullptr && (found || !copy.is_empty())) {
            record_write(known_, copy, call_, found.has_value());
        }
    }

    /// From the first launch after a surface is made, its array may have been written.
    void open_surfaces() {
        for (const auto& pending : std::exchange(known_.new_surfaces, {})) {
            if (const auto surface = pending.lock(); surface && !surface->freed && surface->over_array) {
                surface->over_array->content.forget();
                surface->over_array->suspicion.reset();
            }
        }
    }

    void take(const launched& launch) {
        open_surfaces();
        for (const auto& [value, typed] : launch.handles) {
            if (const auto used = find(known_.accessors, value, call_.context)) {
                take_argument(*used, typed, launch.kernel.view());
            }
        }
        ++known_.launches;
    }

    void take_argument(accessor& used, bool typed, std::string_view kernel) {
        const verdict dead = check_launch_argument(used, kernel);
        verdict unwritten =
            !used.is_surface && !used.freed && !dead ? check_sampled_written(known_, used, kernel, call_) : verdict{};
        if (typed) {
            raise(dead);
            raise_unwritten(unwritten, used.data());
            if (!dead && !used.freed) {
                used.last_launch = call_;
                used.last_kernel = {kernel};
                used.waits_at_launch = known_.waits;
            }
        } else if (unwritten && used.over_array && !used.over_array->suspicion) {
            used.over_array->suspicion = placed(std::move(unwritten));
            known_.suspected_arrays.insert(used.over_array);
        }
    }

    std::shared_ptr<lifetime> object_of(const released& release) const {
        switch (release.object) {
        case object_kind::memory: return find(known_.allocations, release.handle);
        case object_kind::array: return find(known_.arrays, release.handle);
        case object_kind::accessor: return find(known_.accessors, release.handle, call_.context);
        case object_kind::imported: return find(known_.imports, release.handle);
        default: return find(known_.registrations, release.handle);
        }
    }

    void unbind(u64 reference) {
        if (refused()) {
            raise_refusal({});
        } else if (const auto bound = find(known_.accessors, reference, call_.context)) {
            bound->freed = call_;
            raise_pending(bound->suspicion, found_);
        }
    }

    void take(const released& release) {
        if (release.object == object_kind::binding) {
            unbind(release.handle);
            return;
        }
        const auto object = object_of(release);
        if (refused()) {
            if (!check_release(known_, release, object.get(), false)) {
                raise_refusal(explain_refusal(call_.status) ? check_release(known_, release, object.get(), true)
                                                            : verdict{});
            }
            // During exit a refusal only means that the runtime has shut down first.
            if (object && !object->freed_twice && !known_.exiting) {
                object->freed.reset();
            }
            return;
        }
        if (object) {
            object->freed_twice = object->freed.has_value();
        }
        raise(check_release(known_, release, object.get(), false));
        if (!object || object->freed) {
            return;
        }
        object->freed = call_;
        if (release.object == object_kind::accessor) {
            raise(check_destroyed_in_use(known_, static_cast<accessor&>(*object)));
        } else if (release.object == object_kind::registration) {
            end_registration(static_cast<registration&>(*object), true, found_);
        } else if (release.object == object_kind::array) {
            note_blocking_call();
            raise_pending(static_cast<array&>(*object).suspicion, found_);
        } else if (release.object == object_kind::memory) {
            note_blocking_call();
            end_allocation(static_cast<allocation&>(*object), found_);
            static_cast<allocation&>(*object).unseen_writes_at_free = known_.unseen_writes;
        }
    }

    finding_sink found_;
    state known_;
    api_call call_;
    /// By its transfer, so that the runtime's refusal, which comes next, needs no finding.
    bool symbol_copy_is_explained_ = false;
};

} // namespace

std::unique_ptr<observer> make_checker(std::function<void(const finding&)> found) {
    return std::make_unique<checker>(std::move(found));
}

} // namespace texspan::check

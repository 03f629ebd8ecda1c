#include "failures/injection.hpp"

#include "core/backend.hpp"

#include <texspan/error.hpp>

namespace injection {
namespace {

using namespace texspan;
using namespace texspan::detail;

backend& cpu_or_failure() {
    if (is_due()) {
        throw out_of_memory{"injected failure"};
    }
    return backend::of(device::cpu());
}

template <class T>
std::shared_ptr<T> counted(std::shared_ptr<T> made) {
    ++live_objects;
    T* const object = made.get();
    return {object, [kept = std::move(made)](T*) { --live_objects; }};
}

class counted_texture final : public texture_object {
public:
    explicit counted_texture(std::unique_ptr<texture_object> made) : made_(counted<texture_object>(std::move(made))) {}
    texture_handle handle() const override { return made_->handle(); }

private:
    std::shared_ptr<texture_object> made_;
};

class failing_backend final : public backend {
public:
    int ordinal() const override { return -1; }
    std::string description() const override { return "failing"; }
    const device_limits& limits() const override { return device::cpu().limits(); }
    bytes total_memory() const override { return cpu_or_failure().total_memory(); }
    bytes free_memory() const override { return cpu_or_failure().free_memory(); }

    std::shared_ptr<void> allocate(memory_kind kind, std::int64_t size) override {
        return counted(cpu_or_failure().allocate(kind, size));
    }

    std::shared_ptr<array_storage> make_array(const array_layout& layout) override {
        std::shared_ptr<array_storage> made = cpu_or_failure().make_array(layout);
        made->owner = this;
        return counted(std::move(made));
    }

    std::shared_ptr<mipmap_storage> make_mipmap(const std::vector<array_layout>& levels) override {
        auto made = std::make_shared<mipmap_storage>();
        for (const array_layout& level : levels) {
            made->levels.push_back(make_array(level));
        }
        return made;
    }

    std::unique_ptr<texture_object> make_texture(const texture_source& source, const texture_settings& how) override {
        return std::make_unique<counted_texture>(cpu_or_failure().make_texture(source, how));
    }

    void convolve(const any_convolution& job, native_stream in) override { cpu_or_failure().convolve(job, in); }
    void reduce(const reduction& job, native_stream in) override { cpu_or_failure().reduce(job, in); }
};

} // namespace

texspan::device failing_cpu() {
    static auto* const only = new failing_backend;
    return only->as_device();
}

} // namespace injection

#include "cpu/backend.hpp"

#include "core/text.hpp"
#include "core/texture/reduction.hpp"
#include "core/threads/parallel.hpp"
#include "cpu/texture_unit.hpp"

#include <texspan/for_each.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace texspan::cpu {
namespace {

using namespace detail;

constexpr device_limits h100_limits{.array1d = {131072, 1, 1},
                                    .array2d = {131072, 65536, 1},
                                    .array3d = {16384, 16384, 16384},
                                    .layered1d = {32768, 1, 2048},
                                    .layered2d = {32768, 32768, 2048},
                                    .cubemap = {32768, 32768, 6},
                                    .layered_cubemap = {32768, 32768, 2046},
                                    .mipmapped1d = {32768, 1, 1},
                                    .mipmapped2d = {32768, 32768, 1},
                                    .linear_memory_texture = {1 << 28, 1, 1},
                                    .pitched_memory_texture = {131072, 65000, 1},
                                    .texture_alignment = bytes{512},
                                    .pitch_alignment = bytes{32}};

class cpu_array final : public array_storage {
public:
    cpu_array(detail::backend& on, const array_layout& layout)
        : array_storage(on, layout),
          memory_(on.allocate(memory_kind::host, layout.extent.count() * layout.texel.size_bytes())) {
        host = static_cast<std::byte*>(memory_.get());
    }

private:
    std::shared_ptr<void> memory_;
};

class cpu_backend final : public detail::backend {
public:
    int ordinal() const override { return -1; }
    std::string description() const override {
        return fmt::format("{} thread{}", thread_count(), thread_count() == 1 ? "" : "s");
    }
    const device_limits& limits() const override { return h100_limits; }
    bytes total_memory() const override { return bytes{::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)}; }

    bytes free_memory() const override {
        std::ifstream report{"/proc/meminfo"};
        std::int64_t kib = 0;
        for (std::string word; report >> word;) {
            if (word == "MemAvailable:" && report >> kib) {
                return bytes{kib * 1024};
            }
        }
        return bytes{::sysconf(_SC_AVPHYS_PAGES) * ::sysconf(_SC_PAGESIZE)};
    }

    std::shared_ptr<void> allocate(memory_kind /*kind*/, std::int64_t size) override {
        constexpr std::int64_t huge_page = std::int64_t{2} << 20;
        const std::int64_t alignment = size >= 2 * huge_page ? huge_page : h100_limits.texture_alignment.count();
        void* memory = nullptr;
        if ((size > huge_page && size > total_memory().count()) || ::posix_memalign(&memory, alignment, size) != 0) {
            fail<out_of_memory>("cpu: {} were asked for, and {} of {} are free.", text(bytes{size}),
                                text(free_memory()), text(total_memory()));
        }
        if (alignment == huge_page) {
            // A volume is read across rows and slices, which small pages make a TLB miss each.
            ::madvise(memory, size, MADV_HUGEPAGE);
        }
        return {memory, [](void* block) { std::free(block); }};
    }

    std::shared_ptr<array_storage> make_array(const array_layout& layout) override {
        return std::make_shared<cpu_array>(*this, layout);
    }

    std::shared_ptr<mipmap_storage> make_mipmap(const std::vector<array_layout>& levels) override {
        auto mipmap = std::make_shared<mipmap_storage>();
        for (const array_layout& level : levels) {
            mipmap->levels.push_back(make_array(level));
        }
        return mipmap;
    }

    std::unique_ptr<texture_object> make_texture(const texture_source& source,
                                                 const texture_settings& settings) override {
        return make_texture_unit(source, settings);
    }

    void convolve(const any_convolution& job, native_stream /*in*/) override { cpu::convolve(job); }

    void reduce(const reduction& job, native_stream /*in*/) override {
        for_each(as_device(), job.to_extent, [&](index3 at) { reduce_texel(job, at); });
    }
};

} // namespace

detail::backend& backend() {
    static auto* const only = new cpu_backend;
    return *only;
}

} // namespace texspan::cpu

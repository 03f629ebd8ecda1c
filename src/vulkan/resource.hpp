#pragma once

#include "core/lender.hpp"
#include "vulkan/context.hpp"

#include <texspan/vulkan/objects.hpp>

namespace texspan::vulkan::detail {

class loan;

/// That of an image between its release and its acquire.
inline constexpr VkImageLayout shared_layout = VK_IMAGE_LAYOUT_GENERAL;

/// An image or a buffer, as both sides see it.
class resource final : public lender, public std::enable_shared_from_this<resource> {
public:
    resource(const context& shared, const options& wanted);
    ~resource();

    resource(const resource&) = delete;
    resource& operator=(const resource&) = delete;

    /// Gives a new object memory that it owns.
    void allocate_memory(const VkMemoryRequirements& needs, bool dedicated, VkMemoryAllocateFlags flags = 0);
    /// Throws unless an object with these needs can lie there.
    void borrow_memory(const char* what, const bound_memory& given, const VkMemoryRequirements& needs);
    /// Where the object lies in an allocation that CUDA can import.
    exported_allocation export_memory() const;
    /// The last step in making one, once it has `levels` or `elements`.
    void start();

    void record_transition(VkCommandBuffer commands, VkImageLayout from, VkImageLayout to) const {
        record_barrier(commands, from, to, owner::stays);
    }
    void record_release(VkCommandBuffer commands, VkImageLayout from) const;
    void record_acquire(VkCommandBuffer commands, VkImageLayout to) const;

    /// A buffer has one.
    int level_count() const { return static_cast<int>(copies_.size()); }
    operand texels(int level) const;
    void check_writable(const char* what) const;

    /// Makes the arrays usable, for a loan, or with null makes them throw again.
    void set_loan(const loan* holder);
    const loan* held_by() const { return held_by_; }

    /// For a staged object: brings a level to the device, unless this loan has done that already.
    void fetch(int level);
    void mark_written(int level) { copies_.at(level) = staged_copy::written; }
    void write_back();

    void lend(const char* what, const operand& part, use wanted, const stream* in,
              const std::function<void()>& work) override;

    const std::shared_ptr<context_state> home;
    const options how;
    const bool staged;
    /// "the 33 x 17 x 9 image"
    std::string name;

    // Vulkan's side. One of `image` and `buffer` is set.
    std::shared_ptr<VkDeviceMemory_T> memory;
    std::shared_ptr<VkImage_T> image;
    std::shared_ptr<VkBuffer_T> buffer;
    /// Of `memory`, without its descriptor.
    exported_allocation place;
    bool concurrent = false;
    std::shared_ptr<VkCommandBuffer_T> release;
    std::shared_ptr<VkCommandBuffer_T> acquire;

    // The device's side: the same memory, or if it is staged, its own.
    std::shared_ptr<mipmap_storage> levels;
    allocation elements;

    /// Whether the caller records the barriers.
    bool has_own_barriers = false;
    /// Why a mapping could not end, if one could not.
    std::string failure;

private:
    enum class owner { stays, becomes_cuda, becomes_vulkan };
    enum class staged_copy { absent, fetched, written };

    void record_barrier(VkCommandBuffer commands, VkImageLayout from, VkImageLayout to, owner change) const;
    /// Sets what the arrays say of their lender: with `guarded` false, nothing.
    void mark_arrays(bool guarded);
    void unguarded(const std::function<void()>& work);
    /// Host memory that Vulkan reaches, as that level.
    any_view staging_for(int level);
    void transfer(int level, bool to_vulkan);

    const loan* held_by_ = nullptr;
    std::vector<staged_copy> copies_;
    std::shared_ptr<VkDeviceMemory_T> staging_memory_;
    std::shared_ptr<VkBuffer_T> staging_;
    void* staging_bytes_ = nullptr;
};

/// Throws for an object that has been moved from.
const std::shared_ptr<resource>& resource_of(const object& shared);

} // namespace texspan::vulkan::detail

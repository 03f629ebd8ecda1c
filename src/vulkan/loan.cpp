#include "vulkan/loan.hpp"

#include "core/text.hpp"
#include "vulkan/timeline.hpp"

#include <texspan/vulkan/mapping.hpp>

#include <algorithm>

namespace texspan::vulkan {
namespace detail {

loan::loan(const char* what, std::vector<std::shared_ptr<resource>> objects, const stream* in, const handover* order)
    : what_(what), objects_(std::move(objects)), home_(objects_.front()->home),
      any_staged_(std::ranges::any_of(objects_, [](const auto& lent) { return lent->staged; })) {
    const stream fallback = stream::default_of(home_->on);
    const stream& queue = in != nullptr ? *in : fallback;
    if (home_->on.is_cuda() && queue.device() != home_->on) {
        fail("{}: the stream is {}'s, and {} is shared with {}.\nPass a stream of that device.", what,
             queue.device().name(), objects_.front()->name, home_->on.name());
    }
    gpu_ = backend::of(queue.device()).gpu();
    stream_ = queue.native_handle();
    if (order != nullptr) {
        order_ = *order;
        check_order();
    }
    check_objects();
    if (is_capturing()) {
        fail("{}: {} cannot be mapped during graph capture.\nCapture inside a vulkan::mapping, and launch the graph "
             "inside others.",
             what, objects_.front()->name);
    }
    wait_for_vulkan();
    for (const auto& lent : objects_) {
        lent->set_loan(this);
    }
}

loan::~loan() {
    try {
        settle();
    } catch (const std::exception& failure) {
        for (const auto& lent : objects_) {
            lent->failure = failure.what();
            lent->set_loan(nullptr);
        }
        if (link_) {
            // The queue may not have signaled it yet.
            home_->return_semaphore(*link_);
        }
    }
}

void loan::check_objects() const {
    for (const auto& lent : objects_) {
        if (!lent->failure.empty()) {
            fail("{}: the last mapping of {} could not end, so what was written is lost. Share it anew.\n{}", what_,
                 lent->name, lent->failure);
        }
        if (lent->home != home_) {
            fail("{}: {} and {} belong to different contexts.\nGive each a mapping of its own.", what_,
                 objects_.front()->name, lent->name);
        }
        if (lent->held_by() != nullptr) {
            fail("{}: {} is already mapped.\nEnd that mapping first, or use it.", what_, lent->name);
        }
        if (order_ && !lent->has_own_barriers) {
            fail("{}: it has a handover, and no command buffer releases {}.\nCall record_release() for the submission "
                 "that signals the handover's `wait`, or leave the handover out.",
                 what_, lent->name);
        }
        if (!order_ && lent->has_own_barriers) {
            fail("{}: your own command buffers release {}, so texspan cannot know when Vulkan has it.\nUse it in a "
                 "vulkan::mapping with a handover.",
                 what_, lent->name);
        }
    }
}

void loan::check_order() const {
    const auto& wait = access::state(order_->wait);
    const auto& signal = access::state(order_->signal);
    if (!wait.timeline || !signal.timeline || wait.timeline->home != home_ || signal.timeline->home != home_) {
        fail("{}: a timeline of the handover is not of the context of {}.\nMake it in that context.", what_,
             objects_.front()->name);
    }
    const std::uint64_t earlier =
        std::max(signal.timeline->shared.promised, wait.timeline == signal.timeline ? wait.value : 0);
    if (signal.value <= earlier) {
        fail("{}: it would signal {} on a timeline that reaches {} before, so Vulkan would not wait for it.\nSignal a "
             "higher value each time.",
             what_, signal.value, earlier);
    }
}

bool loan::is_capturing() const {
    return gpu_ != nullptr && gpu_->is_capturing(stream_);
}

std::vector<VkCommandBuffer> loan::barriers(std::shared_ptr<VkCommandBuffer_T> resource::* kind) const {
    std::vector<VkCommandBuffer> all;
    all.reserve(objects_.size());
    for (const auto& lent : objects_) {
        all.push_back((*lent.*kind).get());
    }
    return all;
}

void loan::wait_for_vulkan() {
    if (order_) {
        const auto& [timeline, value] = access::state(order_->wait);
        if (any_staged_) {
            VkSemaphore native = timeline->shared.native.get();
            const VkSemaphoreWaitInfo until{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &native, &value};
            check(home_->vk.vkWaitSemaphores(home_->vulkan.device, &until, UINT64_MAX), "vkWaitSemaphores");
        }
        if (home_->shares_memory()) {
            wait_in_stream(home_->on, stream_, timeline->shared.imported.get(), value);
        }
        const auto& signal = access::state(order_->signal);
        signal.timeline->shared.promised = signal.value;
    } else if (std::ranges::all_of(objects_, [](const auto& lent) { return lent->staged; })) {
        home_->submit({.commands = barriers(&resource::release)});
    } else {
        link_ = home_->take_semaphore();
        home_->submit(
            {.commands = barriers(&resource::release), .timeline = link_->native.get(), .signal = ++link_->promised});
        wait_in_stream(home_->on, stream_, link_->imported.get(), link_->promised);
    }
}

void loan::signal_vulkan() {
    if (order_) {
        const auto& [timeline, value] = access::state(order_->signal);
        if (home_->shares_memory()) {
            return signal_in_stream(home_->on, stream_, timeline->shared.imported.get(), value);
        }
        const VkSemaphoreSignalInfo reached{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr,
                                            timeline->shared.native.get(), value};
        check(home_->vk.vkSignalSemaphore(home_->vulkan.device, &reached), "vkSignalSemaphore");
    } else if (!link_) {
        home_->submit({.commands = barriers(&resource::acquire)});
    } else {
        signal_in_stream(home_->on, stream_, link_->imported.get(), ++link_->promised);
        home_->submit(
            {.commands = barriers(&resource::acquire), .timeline = link_->native.get(), .wait = link_->promised});
        home_->return_semaphore(*std::exchange(link_, std::nullopt));
    }
}

void loan::finish_queued_work() const {
    if (gpu_ != nullptr && stream_ != gpu_->default_stream() && !is_capturing()) {
        gpu_->synchronize(stream_);
    }
}

void loan::settle() {
    if (objects_.empty()) {
        return;
    }
    if (is_capturing()) {
        fail("{}: it cannot end during graph capture.\nEnd the capture first.", what_);
    }
    if (any_staged_ && gpu_ != nullptr) {
        gpu_->synchronize(stream_);
    }
    for (const auto& lent : objects_) {
        lent->write_back();
    }
    signal_vulkan();
    for (const auto& lent : std::exchange(objects_, {})) {
        lent->set_loan(nullptr);
    }
}

} // namespace detail

mapping::mapping(const stream* in, const handover* order, const object_list& objects) {
    std::vector<std::shared_ptr<detail::resource>> wanted;
    for (const object& named : objects) {
        if (std::ranges::find(wanted, detail::resource_of(named)) == wanted.end()) {
            wanted.push_back(detail::resource_of(named));
        }
    }
    if (wanted.empty()) {
        detail::fail("vulkan::mapping: the list of objects is empty.");
    }
    loan_ = std::make_unique<detail::loan>("vulkan::mapping", wanted, in, order);
    for (const auto& lent : wanted) {
        for (int level = 0; lent->staged && level < lent->level_count(); ++level) {
            lent->fetch(level);
            if (!lent->how.read_only) {
                lent->mark_written(level);
            }
        }
    }
}

mapping::~mapping() = default;

void mapping::end() {
    loan_->settle();
}

} // namespace texspan::vulkan

// The entry point that the CUDA driver calls for CUDA_INJECTION64_PATH, and the routing of callbacks to decoders.

#include "check/inject/call.hpp"
#include "check/inject/channel.hpp"

#include <cstdlib>
#include <map>
#include <string>

namespace texspan::check {
namespace {

/// More than either API has. A newer CUPTI knows calls that these headers do not, so its own names decide.
constexpr CUpti_CallbackId callback_count = 2048;

struct route {
    std::string name;
    const decoder* target = nullptr;
};

struct routing {
    std::vector<decoder> decoders;
    std::array<route, callback_count> runtime;
    std::array<route, callback_count> driver;
};

/// Never destroyed: static destructors call CUDA.
routing& routes = *new routing;
CUpti_SubscriberHandle subscriber = nullptr;
thread_local const route* enclosing_runtime_call = nullptr;
/// Whether a refusal has been sent during that call.
thread_local bool driver_has_refused = false;

std::string without(std::string name, std::string_view part) {
    const std::size_t at = name.find(part);
    return at == std::string::npos ? name : name.erase(at, part.size());
}

bool is_due(decoder::moment when, const current_call& call) {
    switch (when) {
    case decoder::moment::before_and_if_refused: return !call.returned() || call.failed();
    case decoder::moment::before_and_after: return true;
    case decoder::moment::if_refused: return call.failed();
    case decoder::moment::after: return call.returned();
    case decoder::moment::after_success: return call.returned() && !call.failed();
    default: return call.failed() && !driver_has_refused;
    }
}

void decode(const decoder& target, const CUpti_CallbackData& data, std::string_view name) {
    if (current_call call{data, name}; is_due(target.when, call)) {
        const own_calls ours;
        target.decode(call);
        driver_has_refused = call.failed();
    }
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* details) {
    if (own_call_depth > 0) {
        return;
    }
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        const u64 context = number(static_cast<const CUpti_ResourceData*>(details)->context);
        send(event{{{}, 0, context, 0}, context_destroyed{}});
        return;
    }
    const auto& data = *static_cast<const CUpti_CallbackData*>(details);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
        const route& call = routes.runtime[id];
        enclosing_runtime_call = data.callbackSite == CUPTI_API_ENTER ? &call : nullptr;
        driver_has_refused = driver_has_refused && enclosing_runtime_call == nullptr;
        decode(*call.target, data, call.name);
    } else if (enclosing_runtime_call == nullptr) {
        decode(*routes.driver[id].target, data, routes.driver[id].name);
    } else if (const decoder::moment when = enclosing_runtime_call->target->when;
               when == decoder::moment::if_refused || when == decoder::moment::if_refused_early) {
        decode(*routes.driver[id].target, data, enclosing_runtime_call->name);
    }
}

CUptiResult subscribe() {
    for (const auto& group : {memory_decoders(), runtime_copy_decoders(), driver_copy_decoders(), texture_decoders(),
                              launch_decoders(), graphics_decoders(), import_decoders()}) {
        routes.decoders.insert(routes.decoders.end(), group.begin(), group.end());
    }
    std::map<std::string_view, const decoder*> by_name;
    for (const decoder& each : routes.decoders) {
        for (const std::string_view name : each.names) {
            by_name[name] = &each;
        }
    }
    if (const CUptiResult result = cuptiSubscribe(&subscriber, on_callback, nullptr); result != CUPTI_SUCCESS) {
        return result;
    }
    for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
        const bool is_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
        for (CUpti_CallbackId id = 1; id < callback_count; ++id) {
            const char* full_name = nullptr;
            if (cuptiGetCallbackName(domain, id, &full_name) != CUPTI_SUCCESS || full_name == nullptr) {
                continue;
            }
            const std::string versioned = without(without(full_name, "_ptsz"), "_ptds");
            const std::string name = versioned.substr(0, versioned.find("_v"));
            const auto found = by_name.find(without(is_runtime ? name : versioned, "Async"));
            if (found == by_name.end()) {
                continue;
            }
            (is_runtime ? routes.runtime : routes.driver)[id] = {without(name, "__"), found->second};
            if (const CUptiResult result = cuptiEnableCallback(1, subscriber, domain, id); result != CUPTI_SUCCESS) {
                return result;
            }
        }
    }
    return cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

void at_exit() {
    send(event{{}, exiting{}});
    // CUDA 12.1's CUPTI is torn down next, and then crashes on a call from one of the program's static destructors.
    // That of 13.0 does not, so there those calls are still followed.
    if constexpr (CUDA_VERSION < 13000) {
        cuptiUnsubscribe(subscriber);
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
    if (!open_channel() || !routes.decoders.empty()) {
        return 1;
    }
    if (const CUptiResult result = subscribe(); result != CUPTI_SUCCESS) {
        const char* reason = "an unknown error";
        cuptiGetResultString(result, &reason);
        send(cannot_follow{{reason}});
        return 1;
    }
    std::atexit(at_exit);
    return 1;
}

} // namespace texspan::check

#pragma once

#include "core/backend.hpp"

#include <mutex>

namespace texspan::detail {

struct texture_state {
    texture_state(texture_source from, const texture_settings& how);
    ~texture_state();

    texture_source source;
    texture_settings settings;
    backend* owner = nullptr;
    array_layout layout;

    /// Absent where the texture unit lacks the settings.
    std::shared_ptr<texture_object> filtered;
    /// The same object where that gives the same texels, and absent where a kernel can load them by index, since making
    /// one takes a lock that all threads share.
    std::shared_ptr<texture_object> unfiltered;
    /// Linear, in texel coordinates; made when an interpolator first needs it.
    std::shared_ptr<texture_object> blending;
    /// What an interpolator reads in place of an absent `unfiltered`; made at the same time.
    std::shared_ptr<texture_object> picking;
    std::mutex blending_mutex;
    std::atomic<bool> sampler_escaped{false};
    /// Its own. Without one, that of its source holds.
    stream_tie tie;
};

/// The one array of a texture, or level 0 of several; null over linear memory.
std::shared_ptr<array_storage> top_array(const texture_source& source);

} // namespace texspan::detail

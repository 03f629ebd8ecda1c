#pragma once

#include <texspan/volume/region.hpp>

#include <functional>
#include <limits>

namespace texspan::io {

/// Of the values after scaling, over all frames and channels. NaN is counted and otherwise skipped.
struct statistics {
    double min = std::numeric_limits<double>::quiet_NaN();
    double max = std::numeric_limits<double>::quiet_NaN();
    double mean = std::numeric_limits<double>::quiet_NaN();
    /// The population's standard deviation.
    double deviation = std::numeric_limits<double>::quiet_NaN();
    std::int64_t nan_count = 0;
};

/// Reads the whole volume in bounded memory. `progress` hears the share that is done, from 0 to 1.
statistics summarize(volume::source& source, const std::function<void(double)>& progress = {});

} // namespace texspan::io

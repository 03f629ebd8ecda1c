#pragma once

#include "sampling/mapping.hpp"

#include <texspan/buffer.hpp>

namespace texspan::volume::detail {

/// A mapping whose displacement fields the device reaches.
class placed_mapping {
public:
    /// Throws if it would have to copy one while the stream is captured.
    placed_mapping(const any_mapping& mapping, const stream& in);

    const any_mapping& get() const { return mapping_; }
    bool holds_copies() const { return !fields_.empty(); }

private:
    any_mapping mapping_;
    std::vector<buffer<vec<float, 3>>> fields_;
};

/// Throws if the stream is captured. A graph would go on using memory that a later call frees.
void check_can_stage(const stream& in, const char* remedy);

} // namespace texspan::volume::detail

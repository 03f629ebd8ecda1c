#pragma once

#include "sampling/mapping.hpp"

#include <texspan/buffer.hpp>

namespace texspan::volume::detail {

/// A mapping whose displacement fields the device reaches.
class placed_mapping {
public:
    /// Throws if it would have to copy one while the stream is captured.
    placed_mapping(const any_mapping& mapping, const stream& in) { change_to(mapping, in); }

    /// Keeps the copies of fields that both mappings have. The stream has ended its work on the earlier one.
    void change_to(const any_mapping& mapping, const stream& in);

    const any_mapping& get() const { return mapping_; }
    bool holds_copies() const { return !fields_.empty(); }

private:
    struct field_copy {
        field_step original;
        buffer<vec<float, 3>> offsets;
    };

    any_mapping mapping_;
    std::vector<field_copy> fields_;
};

/// Throws if the stream is captured. A graph would go on using memory that a later call frees.
void check_can_stage(const stream& in, const char* remedy);

} // namespace texspan::volume::detail

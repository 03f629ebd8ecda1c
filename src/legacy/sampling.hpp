#pragma once

#include "legacy/driver.hpp"

#include <texspan/legacy/references.h>

#include <optional>
#include <string>

namespace texspan::legacy {

struct texel_format {
    CUarray_format channel = CU_AD_FORMAT_FLOAT;
    unsigned channels = 1;

    bool operator==(const texel_format&) const = default;
};

// Nothing if the hardware has no such texel.
std::optional<texel_format> to_texel_format(const cudaChannelFormatDesc* description);

// "8+8-bit unsigned"
std::string describe(const cudaChannelFormatDesc* description);

// Whether a reference may be bound to such texels.
bool can_read(texel_format declared, texel_format stored);

bool same_settings(const textureReference& a, const textureReference& b);

// What a launch returns for settings that cannot work on such texels.
cudaError_t check_settings(const textureReference& settings, bool reads_normalized, texel_format stored);

cudaError_t apply_settings(CUtexref handle, const textureReference& settings, bool reads_normalized);

} // namespace texspan::legacy

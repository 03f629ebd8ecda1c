#include "io/flat/mgh_tags.hpp"

#include <set>

namespace texspan::io {
namespace {

enum tag : std::int8_t {
    color_table = 1,
    command_line = 3,
    old_talairach_path = 30,
    talairach_path = 31,
    phase_encoding = 41,
    frame_parameters = 42,
    field_strength = 43,
};

/// FreeSurfer records at most 1000 command lines. What follows this many tags stays one field.
constexpr std::size_t most_tags = 2000;

class cursor {
public:
    explicit cursor(std::string_view bytes) : rest_(bytes) {}

    std::string_view take(std::int64_t count) {
        overran_ = overran_ || count < 0 || count > std::ssize(rest_);
        const std::string_view taken = rest_.substr(0, overran_ ? rest_.size() : static_cast<std::size_t>(count));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    template <class Integer = std::int32_t>
    Integer number() {
        std::uint64_t value = 0;
        for (const char byte : take(sizeof(Integer))) {
            value = value << 8 | static_cast<unsigned char>(byte);
        }
        return static_cast<Integer>(value);
    }

    std::string_view rest() const { return rest_; }

private:
    std::string_view rest_;
    bool overran_ = false;
};

/// This tag states no length. The table starts with its count of entries, or with -2 if each entry has an index.
void skip_color_table(cursor& at) {
    std::int32_t entries = at.number();
    const bool indexed = entries == -2;
    at.take(indexed ? 4 : entries < 0 ? -1 : 0);
    at.take(at.number());
    for (entries = indexed ? at.number() : entries; entries > 0 && !at.rest().empty(); --entries) {
        at.take(indexed ? 4 : 0);
        at.take(at.number());
        at.take(16);
    }
}

header_field next_field(cursor& at) {
    const std::int32_t code = at.number();
    if (code == color_table) {
        skip_color_table(at);
        return {"MGH", "color table", needs::nothing, "tag"};
    }
    const std::string_view value = at.take(code == old_talairach_path ? at.number() : at.number<std::int64_t>());
    const bool blank = value.find_first_not_of('\0') == std::string_view::npos || value.starts_with("UNKNOWN");
    const auto field = [&](const char* name, needs need, const char* key = "tag") {
        return header_field{"MGH", blank ? "" : name, need, key};
    };
    switch (code) {
    case command_line: return field("", needs::nothing);
    case old_talairach_path:
    case talairach_path: return field("link to a Talairach transform", needs::voxels);
    case phase_encoding: return field("phase-encoding direction", needs::voxels);
    case frame_parameters: return field("parameters of each frame", needs::directions, "tag of frames");
    case field_strength: return field("field strength", needs::nothing);
    default: return field("other footer tags", needs::voxels);
    }
}

} // namespace

std::vector<header_field> read_mgh_tags(std::string_view tags) {
    std::vector<header_field> fields;
    std::set<std::string> names;
    for (cursor at{tags}; !at.rest().empty();) {
        const std::string_view before = at.rest();
        header_field field{"MGH", "other footer tags", needs::voxels, "tag"};
        if (fields.size() < most_tags) {
            field = next_field(at);
        } else {
            at.take(std::ssize(before));
        }
        field.value = before.substr(0, before.size() - at.rest().size());
        // A warning names each kind once.
        if (!names.insert(field.name).second) {
            field.name.clear();
        }
        fields.push_back(std::move(field));
    }
    return fields;
}

std::string mgh_tags_of(const description& about, bool same_frames) {
    std::string tags;
    if (about.header) {
        for (const header_field& field : about.header->fields) {
            if (field.key == "tag" || (same_frames && field.key == "tag of frames")) {
                tags += field.value;
            }
        }
    }
    return tags;
}

} // namespace texspan::io

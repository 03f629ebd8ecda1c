#include "volume/bricks/usable_memory.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

namespace texspan::volume::detail {
namespace {

using std::filesystem::path;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

struct group_files {
    const char* mount;
    const char* limit;
    const char* used;
    /// The entry of memory.stat that counts cached files, which give way to a program's memory.
    const char* cached;
};

constexpr group_files version_1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                "total_inactive_file"};
constexpr group_files version_2{"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"};

/// The number after `key`, or with no key the first word.
std::int64_t number_in(const path& file, const std::string& key, std::int64_t otherwise) {
    std::ifstream words{file};
    for (std::string word; word != key && words >> word;) {
    }
    std::int64_t number = 0;
    return words >> number ? number : otherwise;
}

std::int64_t room_in(const path& group, const group_files& files) {
    const std::int64_t limit = number_in(group / files.limit, "", unlimited);
    const std::int64_t held = number_in(group / files.used, "", 0) - number_in(group / "memory.stat", files.cached, 0);
    return limit == unlimited ? unlimited : limit - std::clamp<std::int64_t>(held, 0, limit);
}

} // namespace

bytes room_in_container(const path& root) {
    std::int64_t room = unlimited;
    std::ifstream groups{root / "proc/self/cgroup"};
    // Each line is "number:controllers:path", and version 2 names no controller.
    for (std::string number, controllers, name;
         std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
        if (!controllers.empty() && controllers.find("memory") == std::string::npos) {
            continue;
        }
        const group_files& files = controllers.empty() ? version_2 : version_1;
        path group = root / files.mount;
        room = std::min(room, room_in(group, files));
        for (const path& child : path{name}.relative_path()) {
            room = std::min(room, room_in(group /= child, files));
        }
    }
    return bytes{room};
}

bytes usable_memory(device on) {
    const std::int64_t free = on.free_memory().count();
    return bytes{(on.is_cuda() ? free : std::min(free, room_in_container("/").count())) / 4 * 3};
}

} // namespace texspan::volume::detail

#include "volume/bricks/usable_memory.hpp"

#include "core/backend.hpp"
#include "core/threads/parallel.hpp"

#include <sys/resource.h>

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

/// What `ulimit -v` or `ulimit -d` leaves. `held` is the entry of /proc/self/status that the limit applies to.
std::int64_t room_under(decltype(RLIMIT_AS) resource, const char* held) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur >= static_cast<rlim_t>(unlimited)) {
        return unlimited;
    }
    const std::int64_t room = std::max<std::int64_t>(
        static_cast<std::int64_t>(limit.rlim_cur) - 1024 * number_in("/proc/self/status", held, 0), 0);
    // Each thread that is yet to start reserves a stack, and glibc a heap for it.
    constexpr std::int64_t for_a_thread = std::int64_t{8 + 64} << 20;
    return room - std::min(room / 2, for_a_thread * texspan::detail::thread_count());
}

} // namespace

bool uses_host_memory(device on) {
    return !on.is_cuda() || texspan::detail::backend::of(on).is_integrated();
}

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

} // namespace texspan::volume::detail

texspan::bytes texspan::volume::usable_memory(device on) {
    const std::int64_t free =
        detail::uses_host_memory(on)
            ? std::min({device::cpu().free_memory().count(), detail::room_in_container("/").count(),
                        detail::room_under(RLIMIT_AS, "VmSize:"), detail::room_under(RLIMIT_DATA, "VmData:")})
            : on.free_memory().count();
    return bytes{free / 4 * 3};
}

#include "check/inject/channel.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace texspan::check {
namespace {

std::atomic<int> connection{-1};
std::atomic<bool> after_plain_launch{false};
std::atomic<bool> handle_in_flight{false};

/// A packet is in the command's queue once this returns, so it survives a crash.
template <class Message>
void send_packet(const Message& body) {
    static_assert(std::is_trivially_copyable_v<Message>);
    static const auto index = static_cast<char>(message{std::in_place_type<Message>}.index());
    std::array<iovec, 2> parts{{{const_cast<char*>(&index), 1}, {const_cast<Message*>(&body), sizeof body}}};
    msghdr packet{};
    packet.msg_iov = parts.data();
    packet.msg_iovlen = parts.size();
    while (sendmsg(connection, &packet, MSG_NOSIGNAL) < 0) {
        if (errno != EINTR) {
            connection = -1;
            return;
        }
    }
}

struct loaded_binary {
    std::string name;
    u64 bias;
    u64 begin = ~u64{0};
    u64 end = 0;
};

std::vector<loaded_binary> loaded_binaries() {
    std::vector<loaded_binary> all;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* list) {
            loaded_binary binary{*info->dlpi_name != '\0' ? info->dlpi_name : "/proc/self/exe", info->dlpi_addr};
            for (int i = 0; i < info->dlpi_phnum; ++i) {
                if (const auto& segment = info->dlpi_phdr[i]; segment.p_type == PT_LOAD) {
                    binary.begin = std::min(binary.begin, binary.bias + segment.p_vaddr);
                    binary.end = std::max(binary.end, binary.bias + segment.p_vaddr + segment.p_memsz);
                }
            }
            static_cast<std::vector<loaded_binary>*>(list)->push_back(binary);
            return 0;
        },
        &all);
    return all;
}

struct site_table {
    std::mutex mutex;
    std::map<call_stack, site_id> ids;
    std::set<std::pair<std::string, u64>> announced;
};

bool connect_to_command() {
    const char* name = std::getenv(socket_variable);
    if (name == nullptr) {
        return false;
    }
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    const std::size_t length = std::string_view{name}.copy(address.sun_path + 1, sizeof address.sun_path - 1);
    const int opened = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(opened, reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + 1 + length) != 0) {
        close(opened);
        return false;
    }
    connection = opened;
    // A forked child cannot use CUDA, and must not speak for its parent.
    pthread_atfork(nullptr, nullptr, [] { close(connection.exchange(-1)); });
    return true;
}

} // namespace

bool open_channel() {
    static const bool connected = connect_to_command();
    return connected;
}

void send(const event& next) {
    if (connection < 0) {
        return;
    }
    const auto* launch = std::get_if<launched>(&next.what);
    static std::mutex order;
    const std::lock_guard lock{order};
    send_packet(next);
    after_plain_launch = launch != nullptr && launch->handles[0].value == 0;
    // Only once the packet has gone: a thread that finds no need to tell of its wait may destroy its texture next.
    if (std::holds_alternative<synchronized>(next.what)) {
        handle_in_flight = false;
    } else if (launch != nullptr && !after_plain_launch) {
        handle_in_flight = true;
    }
}

void send(const cannot_follow& problem) {
    send_packet(problem);
}

bool last_was_plain_launch() {
    return after_plain_launch;
}

bool handle_awaits_wait() {
    return handle_in_flight;
}

site_id site_of(const call_stack& stack) {
    // Never destroyed: static destructors call CUDA.
    static site_table& table = *new site_table;
    if (connection < 0) {
        return 0;
    }
    std::unique_lock lock{table.mutex};
    if (const auto known = table.ids.find(stack); known != table.ids.end()) {
        return known->second;
    }
    // A thread that holds the loader's lock may be waiting for ours.
    lock.unlock();
    const std::vector<loaded_binary> binaries = loaded_binaries();
    lock.lock();
    for (const loaded_binary& binary : binaries) {
        const auto inside = [&](u64 address) { return address >= binary.begin && address < binary.end; };
        if (std::ranges::any_of(stack, inside) && table.announced.emplace(binary.name, binary.bias).second) {
            std::error_code ignored;
            const std::string path = std::filesystem::canonical(binary.name, ignored);
            send_packet(module_loaded{{path}, binary.bias, binary.begin, binary.end});
        }
    }
    const auto [entry, is_new] = table.ids.emplace(stack, table.ids.size() + 1);
    if (is_new) {
        send_packet(site_defined{stack});
    }
    return entry->second;
}

} // namespace texspan::check

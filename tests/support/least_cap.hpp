#pragma once

#include <texspan/error.hpp>
#include <texspan/geometry.hpp>

#include <functional>
#include <string>

/// The memory cap that `work` names when it refuses a cap of one byte.
inline texspan::bytes least_cap(const std::function<void(texspan::bytes)>& work) {
    try {
        work(texspan::bytes{1});
    } catch (const texspan::error& refusal) {
        const std::string message = refusal.what();
        const std::string lead = "the least that would do is ";
        const std::string rest = message.substr(message.find(lead) + lead.size());
        std::size_t digits = 0;
        const std::int64_t count = std::stoll(rest, &digits);
        return texspan::bytes{count << (rest[digits] == 'M' ? 20 : 10)};
    }
    throw std::logic_error{"one byte was enough"};
}

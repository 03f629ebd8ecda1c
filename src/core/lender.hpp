#pragma once

#include <texspan/detail/operand.hpp>
#include <texspan/stream.hpp>

#include <functional>

namespace texspan::detail {

/// Memory that belongs to another API, which lends it to a copy.
class lender {
public:
    enum class use { none, read, write };

    /// Runs `work`, which uses `texels` after the earlier work of `in`, or of the default stream.
    virtual void lend(const char* what, const operand& texels, use how, const stream* in,
                      const std::function<void()>& work) = 0;

protected:
    ~lender() = default;
};

} // namespace texspan::detail

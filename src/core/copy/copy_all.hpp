#pragma once

#include <texspan/copy.hpp>

#include <span>

namespace texspan::detail {

struct copy_request {
    converted_operand from;
    operand to;
};

/// copy_async for each, in any order. Uploads from pageable memory pass through the staging pipeline together, so
/// many small ones reach the rate of one large one. No side may be a bare cudaArray_t.
void copy_all_async(std::span<const copy_request> requests, const stream& in);

} // namespace texspan::detail

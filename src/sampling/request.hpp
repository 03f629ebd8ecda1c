#pragma once

// From what the user passed to the kernels' jobs. Every refusal of a sampling call is thrown here.

#include "sampling/general/job.hpp"

#include <texspan/buffer.hpp>
#include <texspan/for_each.hpp>
#include <texspan/volume/sampling.hpp>

#include <functional>
#include <span>

namespace texspan::volume::detail {

bool needs_float64(const batch_view& a, const batch_view& b);

/// Throws unless the options suit these voxels, and the other side has their items and channels.
void check_sides(const char* call, const batch_view& voxels, const batch_view& other, const sampling_options& how);

/// Throws unless the workspace is large enough, on the device, and apart from the others.
void check_workspace(const char* call, view<std::byte> workspace, bytes needed, const stream& in,
                     std::span<const batch_view> others);

/// Throws if `written` overlaps `read`.
void check_apart(const char* call, const batch_view& written, const batch_view& read);

/// Calls queue(workspace, stream) with the default stream, and waits for it.
template <class Queue>
void complete_on_return(device on, bytes needed, const Queue& queue) {
    const stream in = stream::default_of(on);
    check_not_capturing(in);
    queue(buffer<std::byte>{in, {needed.count()}}.view(), in);
    in.synchronize();
}

/// A call that has places.
class request {
public:
    /// Checks all but what the call writes.
    request(const char* call, const batch_view& voxels, const places& at, const batch_view& samples,
            const sampling_options& how, const stream& in);

    /// Checks what the call writes. `read` is what it reads besides the places.
    void check_result(const batch_view& written, std::vector<batch_view> read, view<std::byte> workspace,
                      bytes needed) const;
    /// Throws unless `result` has the shape of the places' own numbers.
    void check_gradient(const batch_view& result) const;
    /// Throws unless the samples are a linear map of the input.
    void check_is_linear() const;
    void check_fill() const;

    /// For all items, but without the matrices that the host holds.
    const general_job& whole_job() const { return job_; }

    /// Calls `run` once, or if the host holds a matrix for each item, once for each. Its jobs read or write `voxels`.
    void for_each_job(const batch_view& voxels, const std::function<void(const general_job&)>& run) const;

private:
    void check_points(const char* role, const batch_view& points) const;
    void check_matrices(const char* role, const batch_view& entries, std::int64_t items) const;
    /// The matrices, if the kernels are to read them; else the host does.
    bool is_for_kernels(const char* role, const batch_view& entries) const;

    const char* call_;
    const place_list& at_;
    batch_view samples_;
    const stream& in_;
    general_job job_;
    matrix_list host_matrices_;
    matrix_list host_direction_;
};

/// How many sets of places there are: 1, or one for each item.
std::int64_t place_sets(const place_list& at);

bool is_affine(const place_list& at);

matrix_list matrix_list_of(const batch_view& entries);

} // namespace texspan::volume::detail

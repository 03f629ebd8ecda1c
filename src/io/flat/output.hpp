#pragma once

// Every format is written as a header and a dense payload. A plan says what goes where and creates nothing, so that
// several processes can each make the same plan, and write their boxes into the files that one of them has staged.

#include "io/bytes/staged_file.hpp"
#include "io/flat/layout.hpp"

namespace texspan::io {

struct statistics;

struct flat_plan {
    path file{};
    /// Where the payload goes, if not after the header.
    path data_file{};
    /// Whether that holds the voxels of the header being replaced. If not, its name was free.
    bool replaces_data = false;
    /// What boxes come as, and what the file holds: the same, but for the type and the scaling.
    description given{};
    description written{};
    axis_order order = interleaved;
    bool big_endian = false;
    std::string header{};
    /// Follows the payload, in a format that has no data file.
    std::string footer{};
    /// For a header that states the range of the values: its start, once that is known.
    std::function<std::string(const statistics&)> final_header{};
    /// Whether header and payload are one gzip stream, which can only be written in order.
    bool gzip = false;
    /// What a format's planner finds that it cannot hold, such as "channel names", for the warning.
    std::vector<std::string> lost{};
    /// What a planner has to say of the type, in place of the usual warning.
    std::string type_warning{};

    std::int64_t payload_offset() const { return data_file.empty() ? std::ssize(header) : 0; }

    /// Hands `write` the bytes of a box as the file holds them, with offsets from the payload's start.
    void encode(std::int64_t frame, index3 origin, const any_view& from, const byte_mover& write) const;
};

/// Chooses the format, and warns of what it cannot hold.
flat_plan plan_output(const path& file, const description& about, const write_options& options);

/// Names the data file of a plan that needs one: one that belongs to no other volume. Throws if the output is itself
/// an input's data file.
void choose_data_file(flat_plan& plan, const std::vector<path>& inputs);

/// The staged files of a plan without gzip, at their full size and with the header written.
class flat_output {
public:
    explicit flat_output(const flat_plan& plan);

    const staged_file& header() const { return header_; }
    /// The file in which the payload starts at the plan's payload_offset().
    const staged_file& payload() const { return data_ ? *data_ : header_; }

    /// Call once all of the payload has been written.
    void commit();

private:
    const flat_plan& plan_;
    staged_file header_;
    std::unique_ptr<staged_file> data_;
};

} // namespace texspan::io

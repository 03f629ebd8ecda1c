#pragma once

#include "io/voxels.hpp"
#include "io/words.hpp"
#include "volume/file_header.hpp"

namespace texspan::io {

using volume::detail::file_header;
using volume::detail::header_field;

/// What every format's source shares: the description, checks on each request, and errors that name the file. Every
/// reader serves any box, whatever reads_regions() says of the cost.
class reader : public volume::source {
public:
    reader(path opened, const description& stated) : file(std::move(opened)), about(stated) {}

    const description& describe() const final { return about; }

    void read(std::int64_t frame, index3 origin, const any_view& to) final {
        check_request(about, frame, origin, to);
        if (to.read_only()) {
            fail("Voxels cannot be read into const memory.");
        }
        if (!to.extent().empty()) {
            naming(file, [&] { read_box(frame, origin, to); });
        }
    }

    /// Whether z runs faster than x on disk, so that slabs of whole slices are the worst boxes to ask for.
    virtual bool is_transposed() const { return false; }

    path file;
    description about;
    /// From the three channels of a field of vectors to RAS, if the format has no intent that says so.
    affine vector_axes = flip_lps();

private:
    virtual void read_box(std::int64_t frame, index3 origin, const any_view& to) = 0;
};

std::unique_ptr<reader> open_reader(const path& file, const read_options& options);

} // namespace texspan::io

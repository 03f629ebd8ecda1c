#pragma once

#include "io/header_fields.hpp"
#include "io/voxels.hpp"
#include "io/words.hpp"

namespace texspan::io {

/// A file as it was at one moment.
class file_stamp {
public:
    explicit file_stamp(path file);

    /// Throws if the file has since been written to or replaced.
    void check() const;

private:
    path file_;
    std::optional<std::array<std::int64_t, 4>> facts_;
};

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

    void verify() final {
        // A rewritten file can fail its checksum too, and this is the better message.
        std::ranges::for_each(stamps, &file_stamp::check);
        naming(file, [&] { check_contents(); });
    }

    /// Call for each file that holds voxels, so that verify() notices if it changes.
    void watch(const path& data) { stamps.emplace_back(data); }

    /// Whether z runs faster than x on disk, so that slabs of whole slices are the worst boxes to ask for.
    virtual bool is_transposed() const { return false; }

    path file;
    description about;
    std::vector<file_stamp> stamps;

private:
    virtual void check_contents() {}
    virtual void read_box(std::int64_t frame, index3 origin, const any_view& to) = 0;
};

std::unique_ptr<reader> open_reader(const path& file, const read_options& options);

} // namespace texspan::io

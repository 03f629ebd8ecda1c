#include "io/flat/output.hpp"

#include <texspan/io/outputs.hpp>

#include "io/bytes/gzip_writer.hpp"
#include "io/flat/input.hpp"
#include "io/values.hpp"
#include <texspan/io/statistics.hpp>

#include <cmath>
#include <cstring>

namespace texspan::io {
namespace {

constexpr std::int64_t chunk_size = 1 << 20;
/// Scans shrink 2 to 5 times. Only a volume that is nearly all one value does better than this.
constexpr int best_plausible_compression = 100;

/// Values that a slope makes are computed ones, and may be rounded. Stored values may not.
void check_fits(scalar written, const description& given, std::span<const double> values) {
    // Past 2^53, an integer may have been rounded on its way to a double.
    const double limit = detail::is_integer(given.stored.type) ? 0x1p53 : HUGE_VAL;
    for (const double value : values) {
        const bool changes = written == scalar::int32
                                 ? value < INT32_MIN || value > INT32_MAX
                                 : written == scalar::float32 && std::isfinite(value) &&
                                       (static_cast<float>(value) != value || std::abs(value) >= limit);
        if (changes) {
            fail("the format has no {}, and {} cannot hold the value {}: choose another format, or round with "
                 "texspan resample --type float32",
                 to_string(given.stored.type), to_string(written), value);
        }
    }
}

void turn_vectors(const affine& turn, int channels, std::span<double> values) {
    for (auto each = values.begin(); each != values.end(); each += channels) {
        vector3 components{};
        std::copy_n(each, channels, components.begin());
        std::copy_n(turn(components).begin(), channels, each);
    }
}

/// Checks on each request, and errors that name the file.
class writer : public volume::sink {
public:
    explicit writer(flat_plan plan) : plan_(std::move(plan)) {}

    bool writes_regions() const final { return !plan_.gzip; }

    void write(std::int64_t frame, index3 origin, const any_view& from) final {
        check_request(plan_.given, frame, origin, from);
        if (!from.extent().empty()) {
            guarded([&] {
                plan_.encode(frame, origin, from,
                             [&](std::int64_t at, std::byte* memory, std::int64_t count) { put(at, memory, count); });
            });
            voxels_ += from.extent().count();
        }
    }

    void commit() final {
        guarded([&] { finish(); });
        closed_ = true;
    }

protected:
    const flat_plan& plan() const { return plan_; }

    void check_complete() const {
        if (const std::int64_t all = plan_.given.grid.extent.count() * plan_.given.frames; voxels_ < all) {
            fail("only {} of {} voxels were written before commit()", voxels_, all);
        }
    }

private:
    virtual void put(std::int64_t at, const std::byte* from, std::int64_t count) = 0;
    virtual void finish() = 0;

    template <class Work>
    void guarded(const Work& work) {
        naming(plan_.file, [&] {
            if (std::exchange(closed_, true)) {
                fail("the file was committed, or an earlier write to it failed");
            }
            work();
            closed_ = false;
        });
    }

    flat_plan plan_;
    std::int64_t voxels_ = 0;
    bool closed_ = false;
};

class plain_writer final : public writer {
public:
    using writer::writer;

private:
    void put(std::int64_t at, const std::byte* from, std::int64_t count) override {
        output_.payload().file().write(plan().payload_offset() + at, from, count);
    }

    void finish() override {
        check_complete();
        output_.commit();
    }

    flat_output output_{plan()};
};

class compressing_writer final : public writer {
public:
    explicit compressing_writer(flat_plan planned) : writer(std::move(planned)) {
        check_room(output_.temporary_name().parent_path(), payload_size(plan().written), best_plausible_compression);
        gzip_.write(plan().header.data(), std::ssize(plan().header));
        if (!is_sequential(plan().written, plan().order)) {
            unordered_ = scratch_file(payload_size(plan().written));
        }
    }

private:
    void put(std::int64_t at, const std::byte* from, std::int64_t count) override {
        if (unordered_) {
            unordered_->write(at, from, count);
            return;
        }
        if (at != position_) {
            fail("a compressed file takes whole slices in order: choose an uncompressed one to write boxes in any "
                 "order");
        }
        gzip_.write(from, count);
        position_ += count;
    }

    void finish() override {
        check_complete();
        const std::int64_t size = payload_size(plan().written);
        for (; unordered_ && position_ < size; position_ += chunk_size) {
            const std::string chunk = unordered_->read_text(position_, chunk_size);
            gzip_.write(chunk.data(), std::ssize(chunk));
        }
        gzip_.write(plan().footer.data(), std::ssize(plan().footer));
        gzip_.finish();
        output_.commit();
    }

    staged_file output_{plan().file};
    gzip_writer gzip_{output_.file()};
    std::int64_t position_ = 0;
    /// Holds a payload whose channels lie apart, since each slice brings a part of every one.
    std::unique_ptr<disk_file> unordered_;
};

/// The first process stages the files and writes the header. Any process removes them if it fails, since a launcher
/// kills the others as soon as one has ended.
class shared_writer final : public writer {
public:
    shared_writer(flat_plan planned, std::unique_ptr<shared_file> through)
        : writer(std::move(planned)), through_(std::move(through)),
          staged_(through_->is_first() ? std::make_unique<flat_output>(plan()) : nullptr),
          header_(through_->broadcast(staged_ ? staged_->header().temporary_name() : "")),
          payload_(through_->broadcast(staged_ ? staged_->payload().temporary_name() : "")) {
        through_->open(payload_.get());
    }

private:
    void put(std::int64_t at, const std::byte* from, std::int64_t count) override {
        through_->write(plan().payload_offset() + at, from, count);
    }

    void finish() override {
        through_->close();
        if (staged_) {
            staged_->commit();
        }
        through_->broadcast("committed");
    }

    std::unique_ptr<shared_file> through_;
    std::unique_ptr<flat_output> staged_;
    unfinished_name header_;
    unfinished_name payload_;
};

} // namespace

void flat_plan::encode(std::int64_t frame, index3 origin, const any_view& from, const byte_mover& write) const {
    const bool turns = given.vectors_to_ras != written.vectors_to_ras;
    const bool same_values = written.stored == given.stored && is_scaled(written) == is_scaled(given) && !turns;
    if (same_values && !big_endian) {
        scatter(written, order, frame, origin, from, write);
        return;
    }
    const affine to_lps = flip_lps() * given.vectors_to_ras.value_or(affine{});
    std::vector<double> values;
    std::vector<std::byte> converted;
    for (const box3& box : cut(from.extent(), chunk_size / written.stored.size_bytes())) {
        const any_view part = from.box(box);
        const std::int64_t count = box.extent.width * given.stored.channels;
        values.resize(static_cast<std::size_t>(count));
        converted.resize(static_cast<std::size_t>(box.extent.count() * written.stored.size_bytes()));
        const any_view result{converted.data(), written.stored, box.extent};
        for (std::int64_t z = 0; z < box.extent.depth; ++z) {
            for (std::int64_t y = 0; y < box.extent.height; ++y) {
                if (same_values) {
                    std::memcpy(row_of(result, y, z), row_of(part, y, z),
                                static_cast<std::size_t>(box.extent.width * given.stored.size_bytes()));
                    continue;
                }
                load_values(given.stored.type, row_of(part, y, z), count, values.data(), given.slope, given.intercept);
                if (turns) {
                    turn_vectors(to_lps, given.stored.channels, values);
                } else if (!is_scaled(given)) {
                    check_fits(written.stored.type, given, values);
                }
                store_values(written.stored.type, values.data(), count, row_of(result, y, z));
            }
        }
        if (big_endian) {
            swap_bytes(written.stored.type, converted.data(), box.extent.count() * written.stored.channels);
        }
        scatter(written, order, frame, origin + box.origin, result, write);
    }
}

flat_output::flat_output(const flat_plan& plan)
    : plan_(plan), header_(plan.file, std::ssize(plan.header) + std::ssize(plan.footer) +
                                          (plan.data_file.empty() ? payload_size(plan.written) : 0)) {
    header_.file().write(0, plan.header.data(), std::ssize(plan.header));
    header_.file().write(plan.payload_offset() + payload_size(plan.written), plan.footer.data(),
                         std::ssize(plan.footer));
    if (!plan.data_file.empty()) {
        data_ = std::make_unique<staged_file>(plan.data_file, payload_size(plan.written), plan.replaces_data);
    }
}

void flat_output::commit() {
    if (plan_.final_header) {
        const auto values = open_flat(payload().temporary_name(),
                                      {.about = plan_.written, .order = plan_.order, .offset = plan_.payload_offset()});
        const std::string header = plan_.final_header(summarize(*values));
        header_.file().write(0, header.data(), std::ssize(header));
    }
    header_.commit(data_.get());
}

std::unique_ptr<volume::sink> create(const path& file, const description& about, const write_options& options) {
    flat_plan plan = plan_output(file, about, options);
    return naming(file, [&]() -> std::unique_ptr<volume::sink> {
        if (plan.gzip) {
            return std::make_unique<compressing_writer>(std::move(plan));
        }
        return std::make_unique<plain_writer>(std::move(plan));
    });
}

std::unique_ptr<volume::sink> create_shared(const path& file, const description& about,
                                            std::unique_ptr<shared_file> through, const write_options& options) {
    flat_plan plan = plan_output(file, about, options);
    return naming(file, [&] {
        if (plan.gzip) {
            fail("processes cannot share a compressed file: write an uncompressed one, and convert it afterward");
        }
        return std::make_unique<shared_writer>(std::move(plan), std::move(through));
    });
}

} // namespace texspan::io

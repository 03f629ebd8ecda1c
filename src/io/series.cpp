#include <texspan/io/series.hpp>

#include "io/geometry.hpp"
#include "io/reader.hpp"

#include <texspan/copy.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace texspan::io {
namespace {

/// More than the workers that read at one time, as a rule.
constexpr std::size_t most_open = 8;

bool scale_alike(const description& one, const description& other) {
    return one.stored == other.stored && one.slope == other.slope && one.intercept == other.intercept;
}

bool needs_float64(scalar type) {
    return detail::size_of(type) >= (detail::is_integer(type) ? 4 : 8);
}

void check_joins(const reader& next, const description& first, const path& first_file) {
    const description& about = next.about;
    if (about.grid.extent != first.grid.extent || about.stored.channels != first.stored.channels) {
        throw file_error{about_file(
            next.file,
            fmt::format("it has {} voxels of {} channels and {} has {} of {}, so they are not frames of one volume",
                        text(about.grid.extent), about.stored.channels, first_file.string(), text(first.grid.extent),
                        first.stored.channels))};
    }
    if (!places_alike(first.grid, about.grid.to_world, 0.01)) {
        throw file_error{
            about_file(next.file, fmt::format("its voxels lie elsewhere than those of {}: resample it onto "
                                              "that grid before they are joined",
                                              first_file.string()))};
    }
}

class joined_source final : public volume::source {
public:
    joined_source(std::span<const path> files, const read_options& options)
        : files_(files.begin(), files.end()), options_(options) {
        std::set<std::string> said;
        std::int64_t frames = 0;
        for (const path& file : files_) {
            options_.warn = [&](const std::string& line) {
                if (said.insert(line.substr(std::min(line.size(), file.string().size()))).second && options.warn) {
                    options.warn(line);
                }
            };
            const std::unique_ptr<reader> next = open_reader(file, options_);
            admit(*next);
            starts_.push_back(std::exchange(frames, frames + next->about.frames));
        }
        options_.warn = {};
        about_ = volume::detail::with_frames(about_, frames);
    }

    const description& describe() const override { return about_; }
    bool reads_regions() const override { return reads_regions_; }

    void read(std::int64_t frame, index3 origin, const any_view& to) override {
        check_request(about_, frame, origin, to);
        const auto number = static_cast<std::size_t>(std::ranges::upper_bound(starts_, frame) - starts_.begin() - 1);
        reader& file = opened(number);
        frame -= starts_[number];
        if (scale_alike(file.about, about_)) {
            file.read(frame, origin, to);
            return;
        }
        const extent3 slice{to.extent().width, to.extent().height, 1};
        slice_.resize(static_cast<std::size_t>(slice.count() * file.about.stored.size_bytes()));
        const any_view stored{slice_.data(), file.about.stored, slice, memory_space::host};
        for (std::int64_t z = 0; z < to.extent().depth; ++z) {
            file.read(frame, origin + index3{0, 0, z}, stored);
            copy(converted(stored, {.scale = file.about.slope, .offset = file.about.intercept}), to.layer(z));
        }
    }

    void verify() override {
        std::ranges::for_each(stamps_, &file_stamp::check);
        for (const auto& [number, file] : open_) {
            file->verify();
        }
    }

private:
    void admit(const reader& next) {
        if (starts_.empty()) {
            about_ = next.about;
        }
        check_joins(next, about_, files_.front());
        if (!scale_alike(next.about, about_)) {
            const bool wide = needs_float64(next.about.stored.type) || needs_float64(about_.stored.type);
            about_.stored.type = wide ? scalar::float64 : scalar::float32;
            about_.slope = 1;
            about_.intercept = 0;
        }
        if (next.about.intent_code != about_.intent_code || next.about.intent_parameters != about_.intent_parameters) {
            about_.intent_code = 0;
            about_.intent_parameters = {};
        }
        about_.frame_seconds = next.about.frame_seconds == about_.frame_seconds ? about_.frame_seconds : 0;
        about_.labels = about_.labels && next.about.labels;
        reads_regions_ = reads_regions_ && next.reads_regions();
        stamps_.insert(stamps_.end(), next.stamps.begin(), next.stamps.end());
    }

    reader& opened(std::size_t number) {
        if (!open_.contains(number)) {
            if (open_.size() == most_open) {
                open_.begin()->second->verify();
                open_.erase(open_.begin());
            }
            open_.emplace(number, open_reader(files_[number], options_));
        }
        return *open_.at(number);
    }

    std::vector<path> files_;
    read_options options_;
    description about_;
    bool reads_regions_ = true;
    /// The number of each file's first frame.
    std::vector<std::int64_t> starts_;
    std::vector<file_stamp> stamps_;
    std::map<std::size_t, std::unique_ptr<reader>> open_;
    std::vector<std::byte> slice_;
};

} // namespace

std::unique_ptr<volume::source> open_joined(std::span<const path> files, const read_options& options) {
    if (files.empty()) {
        fail("there are no files to join");
    }
    return files.size() == 1 ? open(files.front(), options) : std::make_unique<joined_source>(files, options);
}

} // namespace texspan::io

#include "volume/render/plane_sampler.hpp"

#include <texspan/copy.hpp>

#include "core/copy/tiling.hpp"
#include "core/copy/validation.hpp"
#include "volume/bricks/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace texspan::volume::detail {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
/// Enough for a survey, and for the smallest brick of three float64 channels.
constexpr std::int64_t least_room = 4 * mebibyte;
/// An oblique plane crosses little of a large brick, so more room would only read more.
constexpr std::int64_t most_room = 32 * mebibyte;
/// Where there is no cap, a frame up to this size is read once and kept.
constexpr std::int64_t small_frame = 64 * mebibyte;
constexpr std::int64_t voxels_at_once = 1 << 18;

std::int64_t frame_bytes(const description& about) {
    return about.grid.extent.count() * about.stored.size_bytes();
}

/// Takes a picture, and keeps each of its channels as a layer.
class layer_sink final : public sink {
public:
    explicit layer_sink(view<float> layers) : layers_(layers) {}

    bool writes_regions() const override { return true; }
    void write(std::int64_t /*frame*/, index3 origin, const any_view& from) override {
        for (int c = 0; c < from.format().channels; ++c) {
            copy(from.channel(c), layers_.layer(c).box({origin, from.extent()}));
        }
    }
    void commit() override {}

private:
    view<float> layers_;
};

} // namespace

void check_host_picture(const char* what, const view<pixel>& picture) {
    using namespace texspan::detail;
    if (resolve_destination(what, operand_of(picture), picture.extent()).space == memory_space::device) {
        fail("{}: the picture is in a GPU's memory. Draw it in host memory, and copy it.", what);
    }
}

bool plane_values::is_inside(index3 at) const {
    const vector3 place = picture_to_voxel({static_cast<double>(at.x), static_cast<double>(at.y), 0});
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int a) {
        return place[a] >= -0.5 && place[a] < static_cast<double>(volume[a]) - 0.5;
    });
}

plane_sampler::plane_sampler(source& from, std::int64_t frame, std::optional<int> channel, const work_options& options)
    : from_(from), frame_(frame), channel_(channel),
      options_{{devices_of(options).front()}, options.memory, options.progress},
      shown_(shown_part(from.describe(), frame, channel)),
      holds_whole_(!from.reads_regions() || (!options.memory && frame_bytes(from.describe()) <= small_frame)) {
    shown_.frames = 1;
    shown_.stored.channels = shows_rgb(shown_.stored) ? 3 : 1;
}

std::int64_t plane_sampler::reader_bytes() const {
    const description& about = from_.describe();
    return std::min(frame_bytes(about), holds_whole_ ? INT64_MAX : voxels_at_once * about.stored.size_bytes());
}

void plane_sampler::check_memory(std::int64_t reserved) const {
    one_worker_each({.shared = reserved + reader_bytes() + least_room,
                     .advice = fmt::format(" The picture takes {} of that.", texspan::detail::text(bytes{reserved})) +
                               advice_for({.whole_input = !from_.reads_regions()})},
                    options_);
}

any_view plane_sampler::voxels(const box3& part) {
    if (!reader_) {
        reader_.emplace(from_, frame_, channel_, holds_whole_);
    }
    return (*reader_)(part);
}

void plane_sampler::read(std::int64_t /*frame*/, index3 origin, const any_view& to) {
    for (const box3& part : texspan::detail::slabs_of({{}, to.extent()}, voxels_at_once)) {
        const any_view all = voxels({origin + part.origin, part.extent});
        copy(any_view{all.data(), to.format(), all.extent(), all.strides(), all.space()}, to.box(part));
    }
}

void plane_sampler::verify() {
    // A frame that is held was verified as it was read.
    if (!holds_whole_) {
        from_.verify();
    }
}

value_survey plane_sampler::survey(const std::function<void(const any_view&)>& also) {
    return detail::survey(shown_, [&](const box3& part) {
        if (options_.progress) {
            options_.progress(0.7 * static_cast<double>(part.origin.z) / static_cast<double>(shown_.grid.extent.depth));
        }
        const any_view found = voxels(part);
        if (also) {
            also(found);
        }
        return found;
    });
}

buffer<float> plane_sampler::resampled(const affine& picture_to_voxel, extent3 picture, filter_mode filter,
                                       std::int64_t reserved) {
    const int channels = shown_.stored.channels;
    buffer<float> layers{device::cpu(), {picture.width, picture.height, channels}};
    layer_sink to{layers.view()};
    const std::int64_t room = options_.memory.value_or(bytes{INT64_MAX}).count() - reserved - reader_bytes();
    resample(*this, to, {.grid = {picture}, .stored = {scalar::float32, channels}}, picture_to_voxel,
             {.filter = filter, .address = address_mode::clamp}, {options_.devices, bytes{std::min(room, most_room)}});
    return layers;
}

plane_values plane_sampler::sample(const affine& picture_to_voxel, extent3 picture, filter_mode filter,
                                   std::int64_t reserved) {
    buffer<float> layers = resampled(picture_to_voxel, picture, filter, reserved);
    const std::span values{layers.data(), static_cast<std::size_t>(layers.extent().count())};
    // A NaN spreads through the filter into its neighbors. It stays within its own voxel.
    if (filter != filter_mode::nearest && std::ranges::any_of(values, [](float value) { return std::isnan(value); })) {
        const buffer<float> nearest = resampled(picture_to_voxel, picture, filter_mode::nearest, reserved);
        std::transform(values.begin(), values.end(), nearest.data(), values.begin(),
                       [](float blend, float own) { return std::isnan(blend) ? own : blend; });
    }
    return {picture_to_voxel, shown_.grid.extent, std::move(layers)};
}

} // namespace texspan::volume::detail

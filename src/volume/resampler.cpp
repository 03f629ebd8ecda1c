#include <texspan/volume/resampler.hpp>

#include "core/text.hpp"
#include "volume/window_sampler.hpp"

#include <texspan/copy.hpp>
#include <texspan/for_each.hpp>

namespace texspan::volume {
namespace {

/// Enough for a download at the link's full rate.
constexpr std::int64_t staged_voxels = std::int64_t{32} << 20;

void check_one_channel(const char* side, const any_view& voxels) {
    if (voxels.format().channels != 1 || voxels.format().type == scalar::opaque) {
        detail::fail(
            "a resampler's {} has one number in a voxel, and this one has {}. Pass one channel() or member() at "
            "a time.",
            side, to_string(voxels.format()));
    }
}

detail::value_path values_of(const any_view& input, const interpolation& how) {
    check_one_channel("input", input);
    detail::footprint_of(input.extent(), how);
    const description about{.stored = input.format()};
    return detail::value_path_of(about, about, how);
}

template <class Work>
void complete_on_return(const stream& in, const Work& work) {
    detail::check_not_capturing(in);
    work();
    in.synchronize();
}

} // namespace

struct resampler::state {
    texspan::device on;
    extent3 extent;
    format texel;
    interpolation how;
    detail::window_sampler sampler;
    detail::scratch points;
    /// Kept for the kernels that are still queued.
    std::optional<detail::placed_mapping> mapping{};

    void check_stream(const stream& in) const {
        if (in.device() != on) {
            detail::fail("the resampler is on {}, and the stream on {}", on.name(), in.device().name());
        }
    }

    void check_input(const any_view& input) const {
        if (input.extent() != extent || input.format() != texel) {
            detail::fail("the resampler was made for {} voxels of {}, and was given {} of {}. Make another.",
                         detail::text(extent), to_string(texel), detail::text(input.extent()),
                         to_string(input.format()));
        }
    }

    void check_output(const any_view& to, const stream& in) const {
        check_stream(in);
        check_one_channel("output", to);
        if (to.read_only()) {
            detail::fail("a resampler's output cannot be a view of const memory");
        }
    }

    void load(const any_view& input, const stream& in) {
        check_input(input);
        const detail::window_piece whole{input, {}};
        complete_on_return(in, [&] { sampler.load({{}, extent}, {&whole, 1}, in); });
    }
};

resampler::resampler(texspan::device on, const any_view& input, const interpolation& how)
    : resampler(stream::default_of(on), input, how) {}

resampler::resampler(const stream& in, const any_view& input, const interpolation& how)
    : state_(std::make_unique<state>(state{in.device(),
                                           input.extent(),
                                           input.format(),
                                           how,
                                           {in.device(), input.extent(), how, values_of(input, how), staged_voxels},
                                           detail::scratch{in.device()}})) {
    state_->load(input, in);
}

resampler::resampler(resampler&&) noexcept = default;
resampler& resampler::operator=(resampler&&) noexcept = default;
resampler::~resampler() = default;

void resampler::load(const any_view& input) {
    state_->load(input, stream::default_of(state_->on));
}

void resampler::load_async(const any_view& input, const stream& in) {
    state_->check_stream(in);
    state_->check_input(input);
    const detail::window_piece whole{input, {}};
    state_->sampler.load_async({{}, input.extent()}, {&whole, 1}, in);
}

void resampler::resample(const transform& output_to_input, const any_view& to) {
    const stream in = stream::default_of(state_->on);
    complete_on_return(in, [&] { resample_async(output_to_input, to, in); });
}

void resampler::resample_async(const transform& output_to_input, const any_view& to, const stream& in) {
    state_->check_output(to, in);
    detail::placed_mapping placed{detail::mapping_of(output_to_input, to.extent()), in};
    state_->sampler.resample(placed.get(), {}, to, {}, in);
    if (placed.holds_copies()) {
        state_->mapping = std::move(placed);
    }
}

void resampler::sample(view<const vector3> points, const any_view& to) {
    const stream in = stream::default_of(state_->on);
    complete_on_return(in, [&] { sample_async(points, to, in); });
}

void resampler::sample_async(view<const vector3> points, const any_view& to, const stream& in) {
    state_->check_output(to, in);
    const extent3 row{points.extent().width};
    if (points.extent() != row || to.extent() != row) {
        detail::fail("points and values are each one row, of the same length, and these are {} and {}",
                     detail::text(points.extent()), detail::text(to.extent()));
    }
    if (!detail::reaches(state_->on, points)) {
        detail::check_can_stage(in, "Put the points on the device first.");
        const view<vector3> reached = state_->points.shaped(format_of<vector3>, row).as<vector3>();
        copy_async(points, reached, in);
        points = reached;
    }
    state_->sampler.resample(detail::chain_of(points), {}, to, {}, in);
}

} // namespace texspan::volume

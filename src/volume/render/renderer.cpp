#include <texspan/copy.hpp>

#include "core/text.hpp"
#include "volume/render/drawing.hpp"
#include "volume/render/renderer_state.hpp"

namespace texspan::volume {
namespace {

using texspan::detail::fail;
using texspan::detail::text;

void check_voxels(const any_view& voxels, const description& about) {
    if (voxels.extent() != about.grid.extent || voxels.extent().empty()) {
        fail("renderer: the voxels are {} and the grid {}. They must be equal, and not empty.", text(voxels.extent()),
             text(about.grid.extent));
    }
    if (voxels.format().channels != about.stored.channels) {
        fail("renderer: it was made for {} channels, and these voxels have {}.", about.stored.channels,
             voxels.format().channels);
    }
}

} // namespace

renderer::renderer(texspan::device on, const any_view& voxels, const description& about) {
    description held = about;
    held.stored = voxels.format();
    check_voxels(voxels, held);
    state_ = std::make_unique<state>(state{on,
                                           held,
                                           {on, voxels.extent(), detail::shows_rgb(held.stored)},
                                           detail::survey(held, [&](const box3& part) { return voxels.box(part); })});
    state_->brick.load(voxels, held);
}

bool renderer::fits(texspan::device on, const description& about) {
    const extent3 size = about.grid.extent;
    return detail::fits_one_texture(on, size) &&
           detail::allowance_of({on}, detail::needs_of_whole(size, about.stored, detail::shows_rgb(about.stored)), {});
}

renderer::renderer(renderer&&) noexcept = default;
renderer& renderer::operator=(renderer&&) noexcept = default;
renderer::~renderer() = default;

void renderer::load(const any_view& voxels) {
    check_voxels(voxels, state_->about);
    state_->brick.load(voxels, state_->about);
}

scene renderer::completed(const scene& wanted) const {
    return detail::completed(wanted, state_->found);
}

void renderer::draw(const scene& wanted, const view<pixel>& picture) {
    const stream in = stream::default_of(state_->on);
    draw_async(wanted, picture, in);
    in.synchronize();
}

void renderer::draw_async(const scene& wanted, const view<pixel>& picture, const stream& in) {
    if (in.device() != state_->on) {
        fail("renderer: it is on {}, and the stream on {}.", state_->on.name(), in.device().name());
    }
    detail::render_plan plan = detail::plan_picture(completed(wanted), state_->about, picture.extent());
    plan.skips = state_->skips_empty_space;
    const box3 whole{{}, state_->about.grid.extent};
    if (detail::draws_in_place("renderer", state_->on, picture)) {
        state_->brick.cast(plan, {}, whole, {}, picture, in);
        return;
    }
    auto& canvas = state_->canvas;
    if (!canvas || canvas->extent() != picture.extent()) {
        in.synchronize();
        canvas.emplace(state_->on, picture.extent());
    }
    state_->brick.cast(plan, {}, whole, {}, canvas->view(), in);
    copy_async(*canvas, picture, in);
}

} // namespace texspan::volume

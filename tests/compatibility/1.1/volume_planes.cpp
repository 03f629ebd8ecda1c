// Three planes of a volume, and a second volume over them.

#include "../1.0/check.hpp"

#include <texspan/buffer.hpp>
#include <texspan/copy.hpp>
#include <texspan/volume/planes.hpp>

namespace ts = texspan;

namespace {

class uniform final : public ts::volume::source {
public:
    explicit uniform(bool labels)
        : about_{.grid = {{21, 19, 17}}, .placement = ts::volume::placement::world, .labels = labels} {}

    const ts::volume::description& describe() const override { return about_; }
    bool reads_regions() const override { return true; }
    void read(std::int64_t /*frame*/, ts::index3 /*origin*/, const ts::any_view& to) override { ts::fill(to, 7.0F); }

private:
    ts::volume::description about_;
};

} // namespace

int main() {
    uniform scan{false};
    uniform atlas{true};

    ts::buffer<ts::volume::pixel> picture{ts::device::cpu(), ts::volume::planes_extent(scan.describe())};
    const ts::volume::planes_report made =
        ts::volume::render_planes(scan, 0, {}, {.window = ts::volume::value_window{0, 7}}, picture.view());
    ts::volume::overlay regions{atlas};
    for (const ts::volume::pane& each : made.panes) {
        regions.draw({.opacity = 0.5}, scan.describe(), each.camera, picture.box(each.area));
    }

    const ts::box3 axial = made.panes[0].area;
    const ts::volume::pixel middle = picture.box(axial)[{axial.extent.width / 2, axial.extent.height / 2}];
    // Half white, and half a color.
    CHECK(middle.x > 127 && middle.y > 127 && middle.z > 127 && (middle.x != middle.y || middle.y != middle.z));
    CHECK(made.scene.camera.center == ts::volume::vector3({10, 9, 8}));
    CHECK(!regions.warning(scan.describe()));
    CHECK(regions.completed({}).style == ts::volume::overlay_style::labels);
    for (const auto style : {ts::volume::overlay_style::edges, ts::volume::overlay_style::blend}) {
        const ts::volume::overlay_look look{.style = style, .window = ts::volume::value_window{0, 9}, .opacity = 1};
        CHECK(regions.completed(look) == look);
    }
    CHECK(ts::volume::side_name(scan.describe(), made.panes[0].camera.from) == "I");
    CHECK(ts::volume::side_name({}, {0, 0, 1}) == "+z");
}

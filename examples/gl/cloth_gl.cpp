// A mass-spring cloth, pinned at two corners. Kernels keep its state in the layers of a GL_TEXTURE_2D_ARRAY, and a
// shader draws it from there with imageLoad. Saves the last frame as cloth.png.

#include "cloth_renderer.hpp"

#include <texspan/gl/gl.hpp>

#include <cmath>
#include <cstdio>

namespace ts = texspan;
using xyzw = ts::vec<float, 4>;

constexpr int columns = 49;
constexpr int rows = 33;
constexpr float spacing = 0.03F;
constexpr float time_step = 0.001F;
enum layer : int { position, velocity };

/// Gathered into pleats, so that the pins are closer together than the cloth is wide.
TEXSPAN_HOST_DEVICE xyzw start_of(ts::index3 i) {
    const float across = ts::center(i).x - columns / 2.F;
    return {0.88F * spacing * across, 0.55F - spacing * ts::center(i).y, 0.035F * std::cos(0.65F * across), 1};
}

void hang(const ts::gl::texture& state) {
    ts::fill(state.layer(velocity), xyzw{0, 0, 0, 0});
    const ts::gl::mapping mapped{state};
    const auto cloth = mapped.array<ts::layered_array2d<xyzw>>(state).surface();
    ts::for_each(state.device(), {columns, rows},
                 [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { cloth.write(i, start_of(i)); });
}

TEXSPAN_HOST_DEVICE void accelerate(const ts::layered_array2d<xyzw>::surface_type<>& cloth, ts::index3 i) {
    const xyzw here = cloth.read({i.x, i.y, position});
    xyzw speed = cloth.read({i.x, i.y, velocity});
    ts::vec<float, 3> force{-8 * speed.x, -9.8F - 8 * speed.y, 1.5F - 8 * speed.z}; // gravity, wind and drag
    for (int n = 0; n < 9; ++n) {
        const ts::index3 other{i.x + n % 3 - 1, i.y + n / 3 - 1, position};
        if (n != 4 && contains(cloth.extent(), other)) {
            const bool diagonal = n % 2 == 0;
            const xyzw there = cloth.read(other);
            const ts::vec<float, 3> d{there.x - here.x, there.y - here.y, there.z - here.z};
            const float slack =
                spacing * (diagonal ? std::sqrt(2.F) : 1) / std::sqrt(d.x * d.x + d.y * d.y + d.z * d.z);
            const float pull = (diagonal ? 3e4F : 4e5F) * (1 - slack);
            force = {force.x + pull * d.x, force.y + pull * d.y, force.z + pull * d.z};
        }
    }
    const bool pinned = i.y == 0 && (i.x == 0 || i.x == columns - 1);
    for (int axis = 0; axis < 3 && !pinned; ++axis) {
        speed[axis] += time_step * force[axis];
    }
    cloth.write({i.x, i.y, velocity}, speed);
}

void simulate(const ts::gl::texture& state, int steps, const ts::stream& in) {
    ts::gl::mapping mapped{in, state}; // all the layers, until the end of this scope
    mapped.tie_to(in);                 // which then waits for no kernel
    const auto cloth = mapped.array<ts::layered_array2d<xyzw>>(state).surface();
    for (int step = 0; step < steps; ++step) {
        ts::for_each_async(in, {columns, rows}, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) { accelerate(cloth, i); });
        ts::for_each_async(in, {columns, rows}, [=] TEXSPAN_HOST_DEVICE(ts::index3 i) {
            const xyzw p = cloth.read({i.x, i.y, position});
            const xyzw v = cloth.read({i.x, i.y, velocity});
            cloth.write({i.x, i.y, position}, {p.x + time_step * v.x, p.y + time_step * v.y, p.z + time_step * v.z, 1});
        });
    }
}

int main() {
    const ts::device dev = ts::kernel_device();
    std::optional<ts::gl::headless_context> context; // in a program with a window, use the window's context
    try {
        context.emplace(dev);
    } catch (const ts::device_error& absent) {
        std::printf("skipped: %s\n", absent.what());
        return 77;
    }

    GLuint name = 0;
    glCreateTextures(GL_TEXTURE_2D_ARRAY, 1, &name);
    glTextureStorage3D(name, 1, GL_RGBA32F, columns, rows, 2);
    const ts::gl::texture state{dev, name};
    const ts::stream in{dev};
    const cloth_renderer renderer;
    hang(state);
    for (int frame = 0; frame < 8; ++frame) {
        simulate(state, 200, in);
        renderer.draw(name, columns, rows);
    }
    const double covered = renderer.save("cloth.png");

    std::vector<xyzw> top(columns);
    ts::copy(state.box({{0, 0, position}, {columns}}), top);
    const bool pinned = std::abs(top.front().y - start_of({}).y) < 1e-6F && top.back().y == top.front().y;
    const float sag = top.front().y - top[columns / 2].y;
    std::printf("%s (%s): the pins %s, the top edge sags by %.3f m, and the cloth covers %.1f%% of cloth.png\n",
                dev.name().c_str(), dev.description().c_str(), pinned ? "hold" : "MOVED", sag, 100 * covered);
    // An edge of 1.44 m between pins 1.27 m apart sags by 0.3 m, and a little more as its springs stretch.
    return pinned && sag > 0.3F && sag < 0.45F && covered > 0.42 && covered < 0.52 ? 0 : 1;
}

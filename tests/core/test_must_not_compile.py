"""Each rule that types enforce stops the compiler, with a message that gives the fix."""

# ruff: noqa: E501

import os
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"
COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{INCLUDE}"]
PRELUDE = """
#include <texspan/texspan.hpp>
#include <texspan/gl/gl.hpp>
namespace ts = texspan;
extern ts::device dev;
extern ts::array3d<float> volume;
extern const ts::array3d<float> fixed;
extern ts::array2d<std::uint16_t> counts;
extern ts::texture3d<float> field;
extern ts::texture2d<float> image;
extern ts::texture2d<std::uint16_t> integers;
extern ts::layered_texture2d<float> layers;
extern ts::cubemap_texture<float> sky;
extern ts::linear_memory_texture<float> list;
extern std::vector<float> floats;
extern ts::gl::mapping mapped;
extern ts::compressed_array bricks;
extern ts::gl::texture shared;
"""

# The mistake, its correction, and words of the message.
CASES = [
    ("ts::array2d<ts::vec<float, 3>> a{dev, {5, 3}}", "ts::array2d<ts::vec<float, 4>> a{dev, {5, 3}}", "never 3"),
    ("ts::array2d<double> a{dev, {5, 3}}", "ts::buffer<double> a{dev, {5, 3}}", "8, 16 or 32 bits"),
    ("ts::texture2d<std::uint16_t> t{counts, {.filter = ts::filter::linear}}", "ts::texture2d<std::uint16_t, ts::read_mode::normalized> t{counts, {.filter = ts::filter::linear}}", "plain integers cannot be filtered"),
    ("integers.sampler(ts::filter::cubic, ts::precision::exact)", "integers.sampler(ts::filter::nearest, ts::precision::exact)", "plain integers cannot be filtered"),
    ("ts::texture3d<float> t{volume, {.filter = ts::filter::cubic}}", "field.sampler(ts::filter::cubic, ts::precision::exact)", "has no cubic filter"),
    ("ts::texture2d<std::uint8_t> t{bricks}", "ts::texture2d<float> t{bricks}", "compressed blocks are read as floats"),
    ("sizeof(ts::texture2d<int, ts::read_mode::normalized>)", "sizeof(ts::texture2d<short, ts::read_mode::normalized>)", "only 8 and 16-bit integers"),
    ("sizeof(ts::texture2d<short, ts::read_mode::srgb>)", "sizeof(ts::texture2d<std::uint8_t, ts::read_mode::srgb>)", "only uint8"),
    ("ts::texture2d<ts::vec<std::uint16_t, 4>> t{counts}", "ts::texture2d<std::uint16_t> t{counts}", "its array's texel type"),
    ("field.sampler().sample({1.f, 2.f})", "field.sampler().sample({1.f, 2.f, 3.f})", "two coordinates were given"),
    ("field.sampler().sample(1.f)", "field.sampler().sample(ts::center({1, 2, 3}))", "one coordinate was given"),
    ("image.sampler().sample(ts::center({}))", "image.sampler().sample(ts::center({}).xy())", "three coordinates were given"),
    ("field.sampler().fetch({1, 2})", "image.sampler().fetch({1, 2})", "two indices were given"),
    ("layers.sampler().sample({1.f, 2.f})", "layers.sampler().sample({1.f, 2.f}, 0)", "needs the layer"),
    ("layers.sampler().sample({1.f, 2.f}, .5f)", "layers.sampler().sample({1.f, 2.f}, std::int64_t{1})", "layers are never blended"),
    ("image.sampler().sample({1.f, 2.f}, 0)", "image.sampler().sample({1.f, 2.f})", "has no layers"),
    ("field.sampler().gather({1.f, 2.f, 3.f})", "image.sampler().gather({1.f, 2.f})", "only a 2D texture"),
    ("image.sampler().gather<1>({1.f, 2.f})", "image.sampler().gather<0>({1.f, 2.f})", "no such channel"),
    ("sky.sampler().fetch({1, 2, 3})", "sky.sampler().sample({1.f, 2.f, 3.f})", "sampled by direction"),
    ("sky.sampler(ts::filter::linear, ts::precision::exact)", "sky.sampler()", "own sampler()"),
    ("field.sampler(ts::filter::nearest, ts::precision::exact).gradient({1, 2, 3})", "field.sampler(ts::filter::linear, ts::precision::exact).gradient({1, 2, 3})", "a gradient needs"),
    ("list.sampler().sample(.5f)", "list.sampler().fetch(0)", "linear memory cannot be sampled"),
    ("ts::texture3d<float>{volume}.sampler()", "field.sampler()", "temporary texture"),
    ("counts.surface().write({}, .5f)", "counts.surface().write({}, 32768)", "never normalizes"),
    ("ts::prefilter(counts, integers)", "ts::prefilter(ts::converted(counts), image)", "a texture of float"),
    ("ts::copy(floats, counts)", "ts::copy(ts::converted(floats), counts)", "copy(converted(from), to)"),
    ("ts::copy(floats, fixed)", "ts::copy(fixed, floats)", "the destination is const"),
    ("ts::copy(volume, std::vector<float>(5))", "ts::copy(std::vector<float>(5), volume)", "temporary container"),
    ("ts::copy(floats.data(), volume)", "ts::copy(ts::view{floats.data(), {5, 3}}, volume)", "a pointer has no extent"),
    ("ts::copy(field, floats)", "ts::copy(volume, floats)", "not something to copy"),
    ("float a[2][2][2][2]{}; ts::copy(a, volume)", "float a[2][2][2]{}; ts::copy(a, volume)", "at most three dimensions"),
    ("ts::fill(counts, .5)", "ts::fill(counts, 1)", "Round it first"),
    ("ts::first_difference(floats, counts)", "ts::first_difference(floats, volume)", "different texel types"),
    ("ts::view<std::string> v", "ts::view<ts::box3> v", "trivially copyable"),
    ("ts::strides3 s{4, 20, 60}", "ts::strides3 s{ts::bytes{4}, ts::bytes{20}, ts::bytes{60}}", "bytes"),
    ("ts::extent3 e{ts::bytes{20}}", "ts::extent3 e{5}", "bytes"),
    ("mapped.view(shared)", "mapped.array<ts::array2d<float>>(shared).surface()", "through its surface"),
    ("short sum = 0; ts::atomic_add(sum, 1)", "int sum = 0; ts::atomic_add(sum, 1)", "32 or 64 bits"),
    ("auto second = volume", "auto second = std::move(volume)", "deleted"),
]  # fmt: skip


@pytest.fixture(scope="module")
def compile_function(tmp_path_factory):
    prelude = tmp_path_factory.mktemp("prelude") / "prelude.hpp"
    prelude.write_text(PRELUDE)
    subprocess.run([*COMPILER, prelude], check=True)

    def run(body):
        command = [*COMPILER, "-include", prelude, "-fsyntax-only", "-xc++", "-"]
        return subprocess.run(command, input=f"void f() {{ {body} }}", capture_output=True, text=True)

    return run


@pytest.mark.parametrize(("mistake", "message"), [(mistake, message) for mistake, _, message in CASES])
def test_the_mistake_is_refused_by_name(compile_function, mistake, message):
    result = compile_function(f"{mistake};")
    assert result.returncode != 0
    assert message in result.stderr


def test_every_correction_compiles(compile_function):
    result = compile_function("\n".join(f"{{ {correction}; }}" for _, correction, _ in CASES))
    assert result.returncode == 0, result.stderr

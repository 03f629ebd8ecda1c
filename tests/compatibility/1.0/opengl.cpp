// OpenGL objects as sides of a copy, and mapped.

#include "check.hpp"

#include <texspan/gl/copy.hpp>
#include <texspan/gl/gl.hpp>
#include <texspan/gl/headless_context.hpp>
#include <texspan/gl/mapping.hpp>
#include <texspan/gl/objects.hpp>

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

namespace ts = texspan;

namespace {

void use(ts::device dev) {
    GLuint names[3]{};
    glCreateTextures(GL_TEXTURE_3D, 1, &names[0]);
    glTextureStorage3D(names[0], 1, GL_R32F, 3, 1, 2);
    glCreateRenderbuffers(1, &names[1]);
    glNamedRenderbufferStorage(names[1], GL_R32F, 3, 1);
    glCreateBuffers(1, &names[2]);
    glNamedBufferData(names[2], 6 * sizeof(float), nullptr, GL_DYNAMIC_COPY);

    const ts::gl::texture texture{dev, names[0],
                                  ts::gl::options{.level = 0, .read_only = false, .through_host = false}};
    const ts::gl::renderbuffer target{dev, names[1]};
    const ts::gl::buffer<float> vertices{dev, names[2]};
    static_assert(std::is_same_v<ts::gl::buffer<const float>::value_type, float>);
    const ts::gl::image& image = texture;
    const ts::gl::object& object = image;
    CHECK(image.shape() == ts::array_shape::array3d && object.extent() == ts::extent3{3, 1, 2});
    CHECK(object.device() == dev && object.format() == ts::format_of<float> && object.native_handle() == names[0]);

    const std::vector<float> values{1, 2, 3, 4, 5, 6};
    const ts::stream work{dev};
    ts::fill(target, 0.0F);
    ts::fill_async(vertices, 0, work);
    ts::copy(values, texture);
    ts::copy_async(texture, vertices, work);
    const ts::gl::image_box whole = texture.box({{}, {3, 1, 2}});
    ts::copy(ts::converted(whole.layer(1), {.scale = 2}), target);
    CHECK(!ts::first_difference(target, std::vector<float>{8, 10, 12}) && !ts::explain(values, texture).empty());
    CHECK(whole.box({{1}, {2}}).extent().width == 2 && texture.layer(1).extent().depth == 1);

    {
        const ts::gl::mapping mapped{texture, vertices};
        CHECK(!ts::first_difference(mapped.array<ts::array3d<float>>(texture), mapped.view(vertices, {3, 1, 2})));
    }
    ts::gl::mapping mapped{work, ts::gl::mapping::object_list{target, vertices}};
    CHECK(mapped.array(target).extent().width == 3 && !ts::first_difference(mapped.view(vertices), values));
    mapped.end();
}

} // namespace

int main() {
    const ts::device dev = ts::device::best();
    std::optional<ts::gl::headless_context> context;
    if (throws<ts::device_error>([&] { context.emplace(dev); })) {
        return skipped;
    }
    context->release();
    context->make_current();
    CHECK(context->native_handle() != nullptr);
    use(dev);
}

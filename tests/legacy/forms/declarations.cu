// The ways to declare, name and bind a reference.
#include "declarations.hpp"
#include "facts.hpp"

#include <cuda_texture_types.h>
#include <texture_fetch_functions.h>

typedef texture<float, 1, cudaReadModeElementType> line_texture;

texture<float> with_defaults;
line_texture through_typedef;
static line_texture same_name;
namespace outer {
line_texture same_name;
namespace inner {
static line_texture same_name;
}
} // namespace outer
namespace {
line_texture anonymous;
}
texture<float, 2> plane;
texture<float, cudaTextureType2D> constructed(1, cudaFilterModeLinear, cudaAddressModeWrap);
texture<float, 2> of_halves(0, cudaFilterModePoint, cudaAddressModeClamp, cudaCreateChannelDescHalf());
surface<void, 2> canvas;

__device__ __noinline__ float not_inlined(line_texture reference) {
    return tex1Dfetch(reference, 1);
}

template <class Reference>
__device__ float generic(Reference reference) {
    return tex1Dfetch(reference, 2);
}

__global__ void read_each(float* out) {
    out[0] = tex1Dfetch(with_defaults, 0);
    out[1] = tex1Dfetch<float>(through_typedef, 0);
    out[2] = tex1Dfetch(same_name, 0);
    out[3] = tex1Dfetch(outer::same_name, 0);
    out[4] = tex1Dfetch(outer::inner::same_name, 0);
    out[5] = tex1Dfetch(anonymous, 0);
}

__global__ void pass_on(float* out, bool second) {
    *out = (second ? not_inlined(through_typedef) : not_inlined(with_defaults)) + generic(anonymous);
}
__global__ void read_line(float* out, int x) {
    *out = tex1Dfetch(with_defaults, x);
}
__global__ void read_plane(float* out, float x, float y) {
    *out = tex2D(plane, x, y);
}
__global__ void read_constructed(float* out) {
    *out = tex2D(constructed, 1.2f, 0.5f);
}
__global__ void read_canvas(float* out) {
    surf2Dread(out, canvas, 8, 1);
}

static float line_at(size_t x) {
    float* out = counting(-1);
    read_line<<<1, 1>>>(out, static_cast<int>(x));
    return value_at(out);
}

float plane_at(float x, float y) {
    float* out = counting(-1);
    read_plane<<<1, 1>>>(out, x, y);
    return value_at(out);
}

const textureReference* plane_reference() {
    return &plane;
}

FACT(static_namespaced_and_typedefed_references_are_distinct) {
    line_texture* each[6] = {&with_defaults,    &through_typedef,         &same_name,
                             &outer::same_name, &outer::inner::same_name, &anonymous};
    for (int i = 0; i < 6; ++i) {
        OK(cudaBindTexture(0, *each[i], counting(static_cast<float>(10 + i))));
    }
    EXPECT(read_same_name_of_other_unit(counting(99)) == 99);
    float* out = counting(0);
    read_each<<<1, 1>>>(out);
    for (int i = 0; i < 6; ++i) {
        EXPECT(value_at(out + i) == static_cast<float>(10 + i));
    }
}

FACT(a_templates_static_member_is_bound_in_every_unit_that_reads_it) {
    OK(cudaBindTexture(0, shared_member<float>::reference, counting(42)));
    float* out = counting(0);
    read_shared_member<float><<<1, 1>>>(out);
    EXPECT(value_at(out) == 42);
    EXPECT(read_shared_member_in_other_unit() == 42);
}

FACT(a_reference_can_be_a_device_functions_parameter) {
    OK(cudaBindTexture(0, with_defaults, counting(10)));
    OK(cudaBindTexture(0, through_typedef, counting(20)));
    OK(cudaBindTexture(0, anonymous, counting(300)));
    float* out = counting(0);
    pass_on<<<1, 1>>>(out, false);
    pass_on<<<1, 1>>>(out + 1, true);
    EXPECT(value_at(out) == 11 + 302 && value_at(out + 1) == 21 + 302);
}

FACT(constructor_arguments_take_effect) {
    OK(cudaBindTextureToArray(constructed, counting_array(0)));
    float* out = counting(0);
    read_constructed<<<1, 1>>>(out);
    // x wraps to 0.2, which lies between the first two texels of the middle row.
    EXPECT(value_at(out) == 5.5f);
    EXPECT(of_halves.channelDesc.x == 16 && plane.channelDesc.x == 32 && plane.addressMode[2] == cudaAddressModeClamp);
}

FACT(every_form_of_a_linear_bind_returns_the_offset_that_fetches_must_add) {
    const float* memory = counting(0, 1000) + 131;
    for (int form = 0; form < 5; ++form) {
        size_t offset = 0, queried = 0;
        OK(form == 0   ? cudaBindTexture(&offset, with_defaults, memory)
           : form == 1 ? cudaBindTexture(&offset, with_defaults, memory, 40)
           : form == 2 ? cudaBindTexture(&offset, with_defaults, memory, with_defaults.channelDesc, 40)
           : form == 3 ? cudaBindTexture(&offset, &with_defaults, memory, &with_defaults.channelDesc, 40)
                       : cudaBindTexture(&offset, &with_defaults, memory, &with_defaults.channelDesc));
        OK(cudaGetTextureAlignmentOffset(&queried, with_defaults));
        EXPECT(offset == reinterpret_cast<size_t>(memory) % 512 && queried == offset);
        EXPECT(line_at(offset / 4 + 9) == 140);
        EXPECT(line_at(offset / 4 + 10) == (form == 0 || form == 4 ? 141 : 0));
        OK(form % 2 ? cudaUnbindTexture(with_defaults) : cudaUnbindTexture(&with_defaults));
    }
}

FACT(every_form_of_a_pitched_bind_steps_by_the_pitch) {
    const float* memory = counting(0, 1000) + 4;
    for (size_t form = 0; form < 3; ++form) {
        size_t offset = 0;
        const size_t pitch = 64 + 32 * form;
        OK(form == 0   ? cudaBindTexture2D(&offset, plane, memory, 9, 3, pitch)
           : form == 1 ? cudaBindTexture2D(&offset, plane, memory, plane.channelDesc, 9, 3, pitch)
                       : cudaBindTexture2D(&offset, &plane, memory, &plane.channelDesc, 9, 3, pitch));
        EXPECT(offset == 16);
        EXPECT(plane_at(4 + 3, 2) == static_cast<float>(4 + 3 + 16 * (2 + form)));
    }
}

FACT(every_form_of_an_array_bind_replaces_the_binding_before_it) {
    OK(cudaBindTextureToArray(plane, counting_array(100)));
    EXPECT(plane_at(3, 2) == 113);
    OK(cudaBindTextureToArray(plane, counting_array(200), plane.channelDesc));
    EXPECT(plane_at(3, 2) == 213);
    OK(cudaBindTextureToArray(&plane, counting_array(300), &plane.channelDesc));
    EXPECT(plane_at(3, 2) == 313);
}

FACT(a_reference_is_found_by_address_and_by_name) {
    const textureReference *by_address = nullptr, *by_name = nullptr;
    OK(cudaGetTextureReference(&by_address, &plane));
    OK(cudaGetTextureReference(&by_name, "outer::same_name"));
    EXPECT(by_address == &plane && by_name == &outer::same_name);
    EXPECT(cudaGetTextureReference(&by_name, "same_name") == cudaErrorDuplicateTextureName);
    EXPECT(cudaGetLastError() == cudaErrorDuplicateTextureName);

    const surfaceReference* found = nullptr;
    OK(cudaGetSurfaceReference(&found, "canvas"));
    OK(cudaBindSurfaceToArray(found, counting_array(0, cudaArraySurfaceLoadStore), &plane.channelDesc));
    float* out = counting(0);
    read_canvas<<<1, 1>>>(out);
    EXPECT(value_at(out) == 7);
}

// symbols.cu has another.
static __device__ float twice_declared;

FACT(a_variable_whose_name_is_ambiguous_is_still_reached_as_itself) {
    size_t bytes = 0;
    OK(cudaGetSymbolSize(&bytes, twice_declared));
    EXPECT(bytes == sizeof(float));
}

#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(local_size_x = 1) in;
layout(binding = 0) uniform texture3D volume;
layout(binding = 1, std430) buffer results { vec4 texels[]; };

void main() {
    uvec3 i = gl_WorkGroupID, size = gl_NumWorkGroups;
    texels[(i.z * size.y + i.y) * size.x + i.x] = texelFetch(volume, ivec3(i), 0);
}

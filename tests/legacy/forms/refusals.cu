// What a launch says after a bind whose status the program ignored. Each mistake comes with its correction.
#include "facts.hpp"

static texture<float> list;
static texture<float, 2> image;
static surface<void, 2> board;

// A kernel is warned of once, so each case has its own. None reads what is unbound, which might fault.
template <int Case>
__global__ void read_one(float* out, char which) {
    *out = which == 'l'   ? tex1Dfetch(list, 1)
           : which == 'i' ? tex2D(image, 1, 0)
           : which == 'b' ? surf2Dread<float>(board, 4, 0)
                          : 0;
}

static void bind_all() {
    OK(cudaBindTexture(0, list, counting(0)));
    OK(cudaBindTextureToArray(image, counting_array(0)));
    OK(cudaBindSurfaceToArray(board, counting_array(0, cudaArraySurfaceLoadStore)));
}

template <int Case>
static std::string said_at_launch() {
    cudaGetLastError();
    return standard_error_of([] { read_one<Case><<<1, 1>>>(counting(0), 0); });
}

template <int Case>
static bool is_explained(const char* ending) {
    const std::string said = said_at_launch<Case>();
    const size_t at = said.find(" reference ");
    return at != std::string::npos && said.substr(at) == std::string(" reference ") + ending + "\n";
}

template <int Case>
static bool reads_in_silence(char which, float expected) {
    float* out = counting(0);
    const bool silent = said_at_launch<Case + 100>().empty();
    read_one<Case + 100><<<1, 1>>>(out, which);
    return silent && value_at(out) == expected;
}

FACT(a_launch_says_that_the_pitch_was_not_aligned) {
    bind_all();
    OK(cudaUnbindTexture(image));
    cudaBindTexture2D(0, image, counting(7, 75), 25, 3, 100);
    EXPECT(is_explained<0>("image, which is not bound on this device: cudaBindTexture2D failed with "
                           "cudaErrorInvalidValue, because the pitch, 100, is no multiple of the device's "
                           "texturePitchAlignment"));
    cudaBindTexture2D(0, image, counting(7, 96), 25, 3, 128);
    EXPECT(reads_in_silence<0>('i', 8));
}

FACT(a_launch_says_that_the_pointer_was_not_aligned) {
    bind_all();
    OK(cudaUnbindTexture(list));
    float* memory = counting(7);
    cudaBindTexture(0, list, memory + 3, 20);
    EXPECT(is_explained<1>("list, which is not bound on this device: cudaBindTexture failed with "
                           "cudaErrorInvalidValue, because the pointer is 12 bytes past the texture alignment, and "
                           "the offset is null"));
    cudaBindTexture(0, list, memory, 32);
    EXPECT(reads_in_silence<1>('l', 8));
}

FACT(a_launch_says_that_the_memory_was_the_hosts) {
    bind_all();
    OK(cudaUnbindTexture(list));
    const float on_host[5] = {7, 8};
    cudaBindTexture(0, list, on_host, sizeof on_host);
    EXPECT(is_explained<2>("list, which is not bound on this device: cudaBindTexture failed with "
                           "cudaErrorSymbolNotFound, because the pointer is not to memory that CUDA allocated"));
    cudaBindTexture(0, list, counting(7), sizeof on_host);
    EXPECT(reads_in_silence<2>('l', 8));
}

FACT(a_launch_says_that_the_formats_differed) {
    bind_all();
    OK(cudaUnbindTexture(image));
    const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<uchar2>();
    cudaArray_t array = nullptr;
    OK(cudaMallocArray(&array, &bytes, 5, 3));
    cudaBindTextureToArray(image, array);
    EXPECT(is_explained<3>("image, which is not bound on this device: cudaBindTextureToArray failed with "
                           "cudaErrorInvalidValue, because the reference's format is 32-bit float, but the data's is "
                           "8+8-bit unsigned"));
    cudaBindTextureToArray(image, counting_array(7));
    EXPECT(reads_in_silence<3>('i', 8));
}

FACT(a_launch_says_that_an_earlier_binding_outlived_a_failed_bind) {
    bind_all();
    cudaBindSurfaceToArray(board, counting_array(7));
    EXPECT(is_explained<4>("board, which keeps an earlier binding: cudaBindSurfaceToArray failed with "
                           "cudaErrorInvalidValue, because the array was made without cudaArraySurfaceLoadStore"));
    float* out = counting(0);
    read_one<4><<<1, 1>>>(out, 'b');
    EXPECT(value_at(out) == 1);
    cudaBindSurfaceToArray(board, counting_array(7, cudaArraySurfaceLoadStore));
    EXPECT(reads_in_silence<4>('b', 8));
}

FACT(an_unbind_forgets_why_a_bind_failed) {
    bind_all();
    cudaBindTexture(0, list, static_cast<float*>(nullptr));
    OK(cudaUnbindTexture(list));
    EXPECT(is_explained<5>("list, which is not bound on this device"));
}

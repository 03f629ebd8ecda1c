#pragma once

#include <texspan/geometry.hpp>

#include <string>
#include <vector>

namespace texspan {

namespace detail {
class backend;
}

/// The largest textures of a device, in texels. The CPU has an H100's, so that what runs on it also runs there.
struct device_limits {
    extent3 array1d{};
    extent3 array2d{};
    extent3 array3d{};
    extent3 layered1d{};
    extent3 layered2d{};
    extent3 cubemap{};
    extent3 layered_cubemap{};
    extent3 mipmapped1d{};
    extent3 mipmapped2d{};
    extent3 linear_memory_texture{};
    extent3 pitched_memory_texture{};
    /// A texture over linear memory starts at a multiple of this.
    bytes texture_alignment{};
    /// The rows of a texture over pitched memory are a multiple of this apart.
    bytes pitch_alignment{};
};

/// The CPU or one GPU. A small value, valid for the whole program.
class device {
public:
    static device cpu();
    /// Throws device_error, with the reason, if there is no such GPU, or it is too old for this build.
    static device cuda(int ordinal = 0);
    /// The calling thread's current GPU if it can be used, else the first that can, else the CPU.
    static device best();
    /// The CPU, then each GPU that can be used.
    static std::vector<device> all();
    /// For each GPU that all() leaves out, a line that gives the reason.
    static std::vector<std::string> passed_over();

    bool is_cuda() const;
    /// CUDA's number for this GPU; -1 for the CPU.
    int ordinal() const;
    /// "cpu" or "cuda:0".
    std::string name() const;
    /// "NVIDIA H100 80GB HBM3" or "16 threads".
    std::string description() const;
    const device_limits& limits() const;
    bytes total_memory() const;
    bytes free_memory() const;

    bool operator==(const device&) const = default;

private:
    friend class detail::backend;
    explicit device(detail::backend& backend) : backend_(&backend) {}

    detail::backend* backend_;
};

} // namespace texspan

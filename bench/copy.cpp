// bench_copy FROM TO BASELINE TEXEL_SIZE WIDTH HEIGHT DEPTH times one copy; with no arguments it reads such lines.
// A side is pageable, pinned, device or array. The baseline is memcpy3d, on the same two sides; pinned, one
// cudaMemcpy of as many bytes over the link in the same direction; linear, one within the device; or by_hand, for an
// upload, one cudaMemcpy to a device buffer that is kept, and cudaMemcpy3D from there.

#include "core/threads/parallel.hpp"
#include "measure.hpp"

#include <iostream>
#include <optional>
#include <sstream>
#include <utility>

namespace ts = texspan;
using bench::check;

namespace {

/// Host memory is slow to get, so a sweep keeps it from one copy to the next. `slot` tells blocks of one kind apart.
std::byte* kept_memory(ts::device gpu, bool pinned, int slot, std::size_t size) {
    static auto& pinned_blocks = *new std::array<std::optional<ts::buffer<std::byte>>, 2>;
    static auto& pageable_blocks = *new std::array<std::vector<std::byte>, 2>;
    const std::size_t room = size + size / 64;
    if (!pinned) {
        pageable_blocks.at(slot).resize(pageable_blocks.at(slot).size() < size ? room
                                                                               : pageable_blocks.at(slot).size());
        return pageable_blocks.at(slot).data();
    }
    auto& block = pinned_blocks.at(slot);
    if (!block || std::cmp_less(block->extent().width, size)) {
        block.emplace(gpu, ts::extent3{static_cast<std::int64_t>(room)}, ts::memory_kind::pinned);
    }
    return block->data();
}

/// One side, with a way in and out of it that does not use texspan's copy.
class side {
public:
    side(ts::device gpu, const std::string& kind, ts::format texel, ts::extent3 extent, int slot = 0)
        : kind_(kind), texel_(texel), extent_(extent) {
        const std::int64_t size = extent.count() * texel.size_bytes();
        if (kind == "array") {
            array_.emplace(gpu, extent.depth > 1 ? ts::array_shape::array3d : ts::array_shape::array2d, texel, extent);
        } else if (kind == "device") {
            data_ = buffer_.emplace(gpu, ts::extent3{size}).data();
        } else {
            data_ = kept_memory(gpu, kind == "pinned", slot, static_cast<std::size_t>(size));
        }
    }

    std::byte* data() const { return data_; }
    bool on_host() const { return !array_ && !buffer_; }

    template <class Use>
    void visit(const Use& use) {
        array_ ? use(*array_) : use(ts::any_view{data(), texel_, extent_});
    }

    void runtime_copy_from(side& from) {
        const auto [width, height, depth] = extent_;
        const auto row_size = static_cast<std::size_t>(width * texel_.size_bytes());
        const auto describe = [&](side& end, cudaArray_t& array, cudaPitchedPtr& memory) {
            array = end.array_ ? end.array_->native_handle() : nullptr;
            memory = {end.data(), row_size, row_size, static_cast<std::size_t>(extent_.height)};
        };
        cudaMemcpy3DParms copy{};
        describe(from, copy.srcArray, copy.srcPtr);
        describe(*this, copy.dstArray, copy.dstPtr);
        copy.extent = {array_ || from.array_ ? static_cast<std::size_t>(width) : row_size,
                       static_cast<std::size_t>(height), static_cast<std::size_t>(depth)};
        copy.kind = cudaMemcpyDefault;
        check(cudaMemcpy3D(&copy));
        // Only a copy that ends in host memory, or starts in pinned memory, is complete on return.
        if (!on_host() && from.kind_ != "pinned") {
            check(cudaStreamSynchronize(nullptr));
        }
    }

private:
    std::string kind_;
    ts::format texel_;
    ts::extent3 extent_;
    std::optional<ts::any_array> array_;
    std::optional<ts::buffer<std::byte>> buffer_;
    std::byte* data_ = nullptr;
};

/// Writes new noise, or counts the pieces that differ from the last.
std::int64_t noise(std::byte* memory, std::int64_t size, bool writing) {
    constexpr std::int64_t piece = 1 << 20;
    static std::uint64_t salt = 0;
    salt += writing ? 1ULL << 32 : 0;
    std::atomic<std::int64_t> wrong{0};
    ts::detail::parallel_for((size + piece - 1) / piece, [&](std::int64_t number) {
        std::vector<std::uint64_t> words(piece / 8);
        std::ranges::generate(words, [state = salt + static_cast<std::uint64_t>(number)]() mutable {
            return state = state * 6364136223846793005 + 1;
        });
        const auto length = static_cast<std::size_t>(std::min(piece, size - number * piece));
        if (writing) {
            std::memcpy(memory + number * piece, words.data(), length);
        } else if (std::memcmp(memory + number * piece, words.data(), length) != 0) {
            ++wrong;
        }
    });
    return wrong;
}

void time_copy(ts::device gpu, std::istream& words, double seconds) {
    std::string from_kind;
    std::string to_kind;
    std::string against;
    int texel_size = 0;
    ts::extent3 extent;
    if (!(words >> from_kind >> to_kind >> against >> texel_size >> extent.width >> extent.height >> extent.depth)) {
        throw std::invalid_argument{"expected FROM TO BASELINE TEXEL_SIZE WIDTH HEIGHT DEPTH"};
    }
    const ts::format texel =
        texel_size == 1 ? ts::format{ts::scalar::uint8, 1} : ts::format{ts::scalar::float32, texel_size / 4};
    const std::int64_t size = extent.count() * texel.size_bytes();
    side from{gpu, from_kind, texel, extent};
    side to{gpu, to_kind, texel, extent};
    if (from.on_host() && to.on_host()) {
        throw std::invalid_argument{"one side must be on the GPU"};
    }
    if (against == "by_hand" && !from.on_host()) {
        throw std::invalid_argument{"by_hand is a baseline for uploads"};
    }
    side pinned{gpu, "pinned", texel, extent, 1};
    // The runtime is slow with unaligned pageable rows, so those are filled and checked where they lie.
    side& origin = from.on_host() ? from : pinned;
    noise(origin.data(), size, true);
    if (!from.on_host()) {
        from.runtime_copy_from(pinned);
    }

    const auto ours = [&] {
        from.visit([&](auto&& source) { to.visit([&](auto&& target) { ts::copy(source, target); }); });
    };
    const auto verify = [&](const auto& copy, const char* complaint) {
        copy();
        if (!to.on_host()) {
            pinned.runtime_copy_from(to);
        }
        if (noise((to.on_host() ? to : pinned).data(), size, false) != 0) {
            throw std::runtime_error{complaint};
        }
    };
    verify(ours, "the copy is wrong");
    if (against == "memcpy3d") {
        return print(bench::measure(ours, [&] { to.runtime_copy_from(from); }, seconds));
    }
    side near{gpu, "device", texel, extent};
    if (against == "by_hand") {
        const auto by_hand = [&] {
            check(cudaMemcpy(near.data(), from.data(), static_cast<std::size_t>(size), cudaMemcpyHostToDevice));
            to.runtime_copy_from(near);
        };
        noise(from.data(), size, true);
        verify(by_hand, "the baseline's copy is wrong");
        return print(bench::measure(ours, by_hand, seconds));
    }
    side other{gpu, "device", texel, against == "linear" ? extent : ts::extent3{}};
    near.runtime_copy_from(pinned);
    const bool downloads = to_kind == "pageable";
    const auto linear_copy = [&] {
        std::byte* far = against == "linear" ? other.data() : pinned.data();
        const bool outward = downloads || against == "linear";
        check(cudaMemcpyAsync(outward ? far : near.data(), outward ? near.data() : far, static_cast<std::size_t>(size),
                              cudaMemcpyDefault));
        check(cudaStreamSynchronize(nullptr));
    };
    print(bench::measure(ours, linear_copy, seconds));
}

} // namespace

int main(int argc, char** argv) {
    return bench::run([&](ts::device gpu) {
        std::stringstream arguments;
        std::for_each(argv + 1, argv + argc, [&](const char* word) { arguments << word << ' '; });
        if (argc > 1) {
            return time_copy(gpu, arguments, 0.06);
        }
        for (std::string line; std::getline(std::cin, line);) {
            std::istringstream words{line};
            time_copy(gpu, words, 0.004);
            std::fflush(stdout);
        }
    });
}

// An output that is checked first, shared by a job of one process, and abandoned, in a new folder of the current one.

#include "../1.0/check.hpp"

#include <texspan/io/outputs.hpp>

#include <cstdlib>
#include <fstream>

namespace ts = texspan;
namespace fs = std::filesystem;

class alone final : public ts::io::shared_file {
public:
    bool is_first() const override { return true; }
    std::string broadcast(const std::string& text) override { return text; }
    void open(const fs::path& file) override { stream_.open(file); }
    void close() override { stream_.close(); }

    void write(std::int64_t offset, const std::byte* from, std::int64_t count) override {
        stream_.seekp(offset).write(reinterpret_cast<const char*>(from), count);
    }

private:
    std::fstream stream_;
};

int main() {
    fs::remove_all("compatibility_outputs");
    fs::create_directory("compatibility_outputs");
    fs::current_path("compatibility_outputs");
    ts::io::check_output_path("picture.png");

    const ts::volume::description about{.grid = {{3, 1, 1}}, .stored = {ts::scalar::float32}};
    const std::vector<float> voxels{1, 2, 3};
    const auto shared = ts::io::create_shared("shared.nii", about, std::make_unique<alone>());
    shared->write(0, {}, ts::view{voxels, about.grid.extent});
    shared->commit();
    std::vector<float> back(3);
    ts::io::open("shared.nii")->read(0, {}, ts::view{back, about.grid.extent});
    CHECK(back == voxels);

    const auto unfinished = ts::io::create("unfinished.nii", about);
    ts::io::abandon_outputs();
    CHECK(std::distance(fs::directory_iterator{"."}, {}) == 1);
    std::_Exit(0);
}

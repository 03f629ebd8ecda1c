#pragma once

#include <filesystem>
#include <string_view>

namespace texspan::fuzz {

/// An empty folder for one input. While it lives, texspan can open nothing outside it, whatever a header names.
class private_folder {
public:
    private_folder();
    private_folder(const private_folder&) = delete;
    private_folder& operator=(const private_folder&) = delete;
    ~private_folder();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path save(std::string_view name, std::string_view contents) const;

private:
    std::filesystem::path path_;
};

} // namespace texspan::fuzz

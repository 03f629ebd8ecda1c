// What the machine offers, and what it does not.

#include <texspan/device.hpp>
#include <texspan/resources.hpp>

#include "../1.0/check.hpp"

int main() {
    texspan::set_resource_limits({.threads = 3});
    CHECK(texspan::thread_count() == 3);
    for (const std::string& reason : texspan::device::passed_over()) {
        CHECK(reason.starts_with("cuda:"));
    }
}

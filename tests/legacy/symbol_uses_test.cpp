#include "legacy/symbol_uses.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <iterator>
#include <string>

namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using texspan::legacy::symbol_uses;

std::string fatbinary(const std::string& name) {
    std::ifstream file{FATBINARY_FOLDER "/" + name + ".fatbin", std::ios::binary};
    return {std::istreambuf_iterator<char>{file}, {}};
}

std::vector<std::string_view> references_of(const symbol_uses& uses, std::string_view kernel) {
    const auto reached = uses.reachable_from(kernel).value();
    std::vector<std::string_view> references{"direct", "direct_and_more", "through_callee", "written"};
    std::erase_if(references, [&](std::string_view name) { return !reached.contains(name); });
    return references;
}

TEST(symbol_uses, a_kernel_uses_its_own_references_and_its_callees_in_every_kind_of_code) {
    for (const char* kind : {"cubin", "relocatable", "ptx"}) {
        SCOPED_TRACE(kind);
        const std::string code = fatbinary(kind);
        symbol_uses uses;
        uses.add(code.data(), 90);
        EXPECT_THAT(references_of(uses, "fetches"), ElementsAre("direct"));
        EXPECT_THAT(references_of(uses, "calls"), ElementsAre("through_callee", "written"));
        EXPECT_THAT(references_of(uses, "fetches_another"), ElementsAre("direct_and_more"));
        EXPECT_THAT(references_of(uses, "plain"), IsEmpty());
    }
}

TEST(symbol_uses, code_that_is_compressed_or_too_new_for_the_device_is_unknown_rather_than_free_of_references) {
    const std::string compressed = fatbinary("compressed");
    const std::string for_sm_90 = fatbinary("cubin");
    symbol_uses uses;
    uses.add(compressed.data(), 90);
    uses.add(for_sm_90.data(), 80);
    EXPECT_FALSE(uses.reachable_from("fetches"));
}

TEST(symbol_uses, an_image_whose_size_wraps_around_ends_the_search) {
    std::string code = fatbinary("cubin");
    constexpr std::size_t image = 16;
    std::uint32_t header_bytes = 0;
    std::memcpy(&header_bytes, &code[image + 4], sizeof header_bytes);
    const std::uint64_t bytes = -std::uint64_t{header_bytes};
    std::memcpy(&code[image + 8], &bytes, sizeof bytes);
    symbol_uses uses;
    uses.add(code.data(), 90);
    EXPECT_THAT(references_of(uses, "fetches"), ElementsAre("direct"));
}

} // namespace

#include "legacy/symbol_uses.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdint>

namespace texspan::legacy {
namespace {

// The layouts of a fatbinary and of each image in it are undocumented. What does not match them is left unread.
struct fatbinary_header {
    static constexpr std::uint32_t expected_magic = 0xba55ed50;
    std::uint32_t magic;
    std::uint16_t version, header_bytes;
    std::uint64_t bytes;
};

struct image_header {
    static constexpr std::uint16_t ptx = 1, cubin = 2;
    std::uint16_t kind, version;
    std::uint32_t header_bytes;
    std::uint64_t bytes;
    std::uint32_t compressed_bytes, options_offset, code_version, architecture;
};

std::string_view part(std::string_view bytes, std::size_t offset, std::size_t count = std::string_view::npos) {
    return bytes.substr(std::min(offset, bytes.size()), count);
}

// Zeros if the bytes end too soon.
template <class T>
T read(std::string_view bytes, std::size_t offset = 0) {
    T value{};
    if (const auto source = part(bytes, offset); source.size() >= sizeof value) {
        source.copy(reinterpret_cast<char*>(&value), sizeof value);
    }
    return value;
}

std::string_view up_to_zero(std::string_view bytes) {
    return bytes.substr(0, bytes.find('\0'));
}

bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
           c == '%' || c == '.';
}

// Removes the first word, quoted text, comment or other character from `text`, and returns it.
std::string_view next_token(std::string_view& text) {
    std::size_t length = 1;
    if (text.starts_with("//")) {
        length = text.find('\n');
    } else if (text[0] == '"') {
        length = std::min(text.find('"', 1), text.size()) + 1;
    } else if (is_word_character(text[0])) {
        length = std::ranges::find_if_not(text, is_word_character) - text.begin();
    }
    const auto token = text.substr(0, length);
    text.remove_prefix(token.size());
    return token;
}

} // namespace

void symbol_uses::add(const void* fatbinary, unsigned architecture) {
    const auto* start = static_cast<const char*>(fatbinary);
    const auto header = read<fatbinary_header>({start, sizeof(fatbinary_header)});
    if (header.magic != fatbinary_header::expected_magic) {
        return;
    }
    image_header best{};
    std::string_view best_image;
    for (std::string_view rest{start + header.header_bytes, header.bytes}; !rest.empty();) {
        const auto image = read<image_header>(rest);
        if (image.header_bytes == 0) {
            break;
        }
        const bool readable =
            (image.kind == image_header::ptx || image.kind == image_header::cubin) && image.compressed_bytes == 0;
        rest = part(rest, image.header_bytes);
        if (readable && image.architecture <= architecture && image.architecture > best.architecture) {
            best = image;
            best_image = part(rest, 0, image.bytes);
        }
        rest = part(rest, image.bytes);
    }
    if (best.kind == image_header::cubin) {
        add_cubin(best_image);
    } else if (best.kind == image_header::ptx) {
        add_ptx(up_to_zero(best_image));
    }
}

// A function has a section of code, and a kernel also one of constants. Their relocations name what it uses.
void symbol_uses::add_cubin(std::string_view image) {
    const auto file = read<Elf64_Ehdr>(image);
    if (!image.starts_with(ELFMAG) || file.e_shentsize != sizeof(Elf64_Shdr) ||
        part(image, file.e_shoff).size() / sizeof(Elf64_Shdr) < file.e_shnum) {
        return;
    }
    const auto section = [&](std::size_t index) {
        return read<Elf64_Shdr>(image, file.e_shoff + index * file.e_shentsize);
    };
    const auto contents = [&](const Elf64_Shdr& header) { return part(image, header.sh_offset, header.sh_size); };
    const auto function_of = [&](const Elf64_Shdr& header) {
        const auto name = up_to_zero(part(contents(section(file.e_shstrndx)), header.sh_name));
        for (const std::string_view prefix : {".text.", ".nv.constant0."}) {
            if (name.starts_with(prefix)) {
                return name.substr(prefix.size());
            }
        }
        return std::string_view{};
    };

    // Found by its type, because CUDA 12.0 gives relocation sections a wrong link to it.
    Elf64_Shdr symbols{};
    for (std::size_t index = 0; index < file.e_shnum && symbols.sh_type != SHT_SYMTAB; ++index) {
        symbols = section(index);
    }
    const auto names = contents(section(symbols.sh_link));

    for (std::size_t index = 0; index < file.e_shnum; ++index) {
        const auto header = section(index);
        const bool relocates =
            (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) && header.sh_entsize >= sizeof(Elf64_Rel);
        const auto function = function_of(relocates ? section(header.sh_info) : header);
        if (function.empty()) {
            continue;
        }
        auto& mentions = mentions_[function];
        if (!relocates) {
            continue;
        }
        for (auto rest = contents(header); !rest.empty(); rest = part(rest, header.sh_entsize)) {
            const auto symbol_index = ELF64_R_SYM(read<Elf64_Rel>(rest).r_info);
            const auto symbol = read<Elf64_Sym>(contents(symbols), symbol_index * sizeof(Elf64_Sym));
            mentions.push_back(up_to_zero(part(names, symbol.st_name)));
        }
    }
}

// A function reads `.entry NAME (parameters) { body }`, or `.func (result) NAME …`; a declaration ends with `;`.
void symbol_uses::add_ptx(std::string_view text) {
    bool awaits_name = false;
    std::string_view function;
    int parentheses = 0;
    int braces = 0;
    while (!text.empty()) {
        const auto token = next_token(text);
        const bool is_name = is_word_character(token[0]) && token[0] != '.' && token[0] != '%';
        if (token == "(" || token == ")") {
            parentheses += token == "(" ? 1 : -1;
        } else if (token == "{") {
            if (braces++ == 0 && !function.empty()) {
                mentions_.try_emplace(function);
            }
        } else if (token == "}" || token == ";") {
            braces -= token == "}" ? 1 : 0;
            function = braces == 0 ? std::string_view{} : function;
        } else if (token == ".entry" || token == ".func") {
            awaits_name = true;
        } else if (is_name && awaits_name && parentheses == 0) {
            function = token;
            awaits_name = false;
        } else if (is_name && braces > 0 && !function.empty()) {
            mentions_[function].push_back(token);
        }
    }
}

std::optional<std::unordered_set<std::string_view>> symbol_uses::reachable_from(std::string_view kernel) const {
    if (!mentions_.contains(kernel)) {
        return std::nullopt;
    }
    std::unordered_set<std::string_view> reached;
    for (std::vector pending{kernel}; !pending.empty();) {
        const auto found = mentions_.find(pending.back());
        pending.pop_back();
        if (found == mentions_.end()) {
            continue;
        }
        for (const auto name : found->second) {
            if (reached.insert(name).second) {
                pending.push_back(name);
            }
        }
    }
    return reached;
}

} // namespace texspan::legacy

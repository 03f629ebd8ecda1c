// Tells the files of transforms apart, and gathers a folder or a list of them.

#include <texspan/io/transforms.hpp>

#include "io/bytes/disk.hpp"
#include "io/numbered_files.hpp"
#include "io/transforms/spaces.hpp"

namespace texspan::io {
namespace {

constexpr std::int64_t largest_text = 32 << 20;
constexpr std::size_t most_files = 100'000;

/// The next line that is neither blank nor a comment. Empty at the end.
std::string_view take_statement(std::string_view& rest) {
    while (!rest.empty()) {
        if (const std::string_view line = take_line(rest); !line.empty() && !line.starts_with('#')) {
            return line;
        }
    }
    return {};
}

/// A file, as much as it takes to tell what it is.
struct contents {
    explicit contents(const path& file) {
        if (has_extension(file, ".nii .nii.gz .nrrd .nhdr .mha .mhd")) {
            fail("it is a volume, and not a linear transform: a displacement field takes --warp, and has no inverse");
        }
        if (has_extension(file, ".m3z .m3d")) {
            fail("FreeSurfer's morphs are not supported: make a field for --warp with mri_warp_convert --outitk");
        }
        const disk_file input{file};
        const std::string start = input.read_text(0, 4096);
        hdf5 = start.starts_with("\x89HDF");
        binary = hdf5 || without_byte_order_mark(start).find('\0') != std::string_view::npos;
        if (binary) {
            return;
        }
        if (input.size() > largest_text) {
            fail("at {} it is past the limit of {}", text(bytes{input.size()}), text(bytes{largest_text}));
        }
        words = without_byte_order_mark(input.read_text(0, largest_text));
        std::string_view rest = words;
        first_line = take_statement(rest);
        first_key = lower(trimmed(first_line.substr(0, first_line.find_first_of(":="))));
    }

    bool is_itk_text() const { return first_key == "transform"; }
    bool is_lta() const { return first_key == "type"; }

    bool hdf5 = false;
    bool binary = false;
    std::string words;
    std::string first_line;
    std::string first_key;
};

step as_transform(const path& file, const contents& found) {
    if (found.binary) {
        return found.hdf5 ? read_itk_hdf5(file) : read_itk_matlab(file);
    }
    if (found.is_itk_text() || found.is_lta()) {
        return found.is_lta() ? parse_lta(found.words) : parse_itk_text(found.words);
    }
    if (found.first_line.starts_with("MNI Transform") || has_extension(file, ".dat")) {
        fail("MNI's .xfm and FreeSurfer's register.dat are not supported: make an .lta file of it with lta_convert");
    }
    fail("not an ITK transform, an .lta file or a list of files: it starts with \"{}\", which is not \"Transform:\", "
         "\"type =\" or a file's name from its folder (FSL's matrices take --flirt)",
         found.first_line.substr(0, 80));
}

step as_flirt(const path& /*file*/, const contents& found) {
    if (found.binary || found.is_itk_text() || found.is_lta()) {
        fail("not an FSL matrix, which is 16 numbers as text (ITK's, ANTs' and FreeSurfer's transforms take "
             "--transform)");
    }
    if (found.first_line.find('/') < found.first_line.find('#')) {
        fail("it lists \"{}\", which is not a file's name from its folder", found.first_line.substr(0, 200));
    }
    return parse_flirt(found.words);
}

using parser = step (*)(const path&, const contents&);

step read_one(const path& file, parser parse) {
    return naming(file, [&] {
        step read = parse(file, contents{file});
        if (read.maps.size() != 1) {
            fail("it holds {} transforms, and must hold one", read.maps.size());
        }
        return read;
    });
}

step gathered(const std::vector<path>& files, parser parse) {
    if (files.empty() || files.size() > most_files) {
        fail("it has {} files, and must have one for each frame, up to {}", files.size(), most_files);
    }
    step all = read_one(files[0], parse);
    for (const path& file : std::span{files}.subspan(1)) {
        const step next = read_one(file, parse);
        if (next.coordinates != all.coordinates) {
            fail("it mixes ITK's transforms with FreeSurfer's: {} and {}", files[0].string(), file.string());
        }
        all.maps.push_back(next.maps.front());
        all.fields.insert(all.fields.end(), next.fields.begin(), next.fields.end());
    }
    all.gathered = true;
    return all;
}

step read_step(const path& file, parser parse) {
    return naming(file, [&] {
        if (std::filesystem::is_directory(file)) {
            return gathered(in_numeric_order(files_in(file), "transform"), parse);
        }
        const contents found{file};
        std::error_code unusable_name;
        if (found.binary || !std::filesystem::is_regular_file(file.parent_path() / found.first_line, unusable_name)) {
            return parse(file, found);
        }
        std::vector<path> files;
        std::string_view rest = found.words;
        for (std::string_view name; files.size() <= most_files && !(name = take_statement(rest)).empty();) {
            files.push_back(file.parent_path() / name);
        }
        return gathered(files, parse);
    });
}

affine read_linear(const path& file, parser parse) {
    const step read = read_one(file, parse);
    if (!read.fields.empty()) {
        throw file_error{about_file(file, "it holds a displacement field, and so is not linear: use io::registration")};
    }
    return volume::detail::steps_of(read.maps.front()).first;
}

} // namespace

step read_transform_step(const path& file) {
    return read_step(file, as_transform);
}

step read_flirt_step(const path& file) {
    return read_step(file, as_flirt);
}

affine read_transform(const path& file) {
    return read_linear(file, as_transform);
}

affine read_flirt(const path& file, const volume::grid& input, const volume::grid& reference) {
    return naming(file, [&] {
        return to_fsl({.grid = input}).inverse() * read_linear(file, as_flirt) * to_fsl({.grid = reference});
    });
}

} // namespace texspan::io

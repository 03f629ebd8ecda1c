// ITK's HDF5 files, such as the composites of ANTs and fMRIPrep: each transform is a group /TransformGroup/N.

#include "io/shared_library.hpp"
#include "io/transforms/itk.hpp"

#include <hdf5.h>

#include <cstring>

namespace texspan::io {
namespace {

/// Far more than any linear transform has.
constexpr std::int64_t most_parameters = 1000;
constexpr std::size_t most_members = 100'000;
/// H5F_ACC_RDONLY, whose macro calls the library.
constexpr unsigned read_only = 0;

struct hdf5_symbols {
    shared_library library{TEXSPAN_SONAME, TEXSPAN_LIBRARY_FOLDER};
    TEXSPAN_SYMBOL(H5Dget_space);
    TEXSPAN_SYMBOL(H5Dget_type);
    TEXSPAN_SYMBOL(H5Dopen2);
    TEXSPAN_SYMBOL(H5Dread);
    TEXSPAN_SYMBOL(H5Eget_auto2);
    TEXSPAN_SYMBOL(H5Eset_auto2);
    TEXSPAN_SYMBOL(H5Fopen);
    TEXSPAN_SYMBOL(H5Gget_info);
    TEXSPAN_SYMBOL(H5Gopen2);
    TEXSPAN_SYMBOL(H5Idec_ref);
    TEXSPAN_SYMBOL(H5Lexists);
    TEXSPAN_SYMBOL(H5P_CLS_FILE_ACCESS_ID_g);
    TEXSPAN_SYMBOL(H5Pcreate);
    TEXSPAN_SYMBOL(H5Pset_file_locking);
    TEXSPAN_SYMBOL(H5Sget_simple_extent_npoints);
    TEXSPAN_SYMBOL(H5T_NATIVE_DOUBLE_g);
    TEXSPAN_SYMBOL(H5T_NATIVE_FLOAT_g);
    TEXSPAN_SYMBOL(H5Tget_class);
    TEXSPAN_SYMBOL(H5Tget_size);
    TEXSPAN_SYMBOL(H5Tis_variable_str);
    TEXSPAN_SYMBOL(H5free_memory);
    TEXSPAN_SYMBOL(H5open);
};

const hdf5_symbols& hdf5() {
    static const hdf5_symbols loaded;
    return loaded;
}

/// Keeps HDF5 from printing its errors, and then gives the program its own setting back.
class silence {
public:
    silence() {
        hdf5().H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
        hdf5().H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    silence(const silence&) = delete;
    silence& operator=(const silence&) = delete;
    ~silence() { hdf5().H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

private:
    H5E_auto2_t handler_ = nullptr;
    void* data_ = nullptr;
};

std::int64_t checked(std::int64_t result, std::string_view part) {
    if (result < 0) {
        fail("the HDF5 file is damaged or truncated: {} cannot be read", part);
    }
    return result;
}

/// Owns any of HDF5's objects.
class object {
public:
    object(hid_t opened, std::string_view part) : id_(checked(opened, part)) {}
    object(const object&) = delete;
    object& operator=(const object&) = delete;
    ~object() { hdf5().H5Idec_ref(id_); }

    hid_t id() const { return id_; }
    bool has(const std::string& name) const { return hdf5().H5Lexists(id_, name.c_str(), H5P_DEFAULT) > 0; }

private:
    hid_t id_;
};

class dataset {
public:
    /// Older versions of ITK spell the names of the parameters without their first s.
    dataset(const object& group, const std::string& suffix)
        : name_((group.has("Tranform" + suffix) ? "Tranform" : "Transform") + suffix),
          data_(hdf5().H5Dopen2(group.id(), name_.c_str(), H5P_DEFAULT), name_) {}

    std::int64_t count() const {
        const object space{hdf5().H5Dget_space(data_.id()), name_};
        return checked(hdf5().H5Sget_simple_extent_npoints(space.id()), name_);
    }

    /// `to` has room for count() values of `type`.
    void read(hid_t type, void* to) const {
        checked(hdf5().H5Dread(data_.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to), name_);
    }

    std::vector<double> numbers() const {
        std::vector<double> all(static_cast<std::size_t>(count()));
        read(hdf5().H5T_NATIVE_DOUBLE_g, all.data());
        return all;
    }

    std::string words() const {
        const object type{hdf5().H5Dget_type(data_.id()), name_};
        if (hdf5().H5Tget_class(type.id()) != H5T_STRING || count() != 1 || hdf5().H5Tget_size(type.id()) > 1000) {
            fail("{} is not the name of a transform", name_);
        }
        if (hdf5().H5Tis_variable_str(type.id()) > 0) {
            char* first = nullptr;
            read(type.id(), static_cast<void*>(&first));
            const std::unique_ptr<char, herr_t (*)(void*)> owner{first, hdf5().H5free_memory};
            return first != nullptr ? first : "";
        }
        std::string padded(hdf5().H5Tget_size(type.id()), '\0');
        read(type.id(), padded.data());
        return std::string{trimmed(padded)};
    }

private:
    std::string name_;
    object data_;
};

std::vector<offset> read_offsets(const itk_transform& field, const dataset& parameters) {
    const extent3 size = field.field_grid().extent;
    const std::size_t rank = field.rank();
    if (parameters.count() != size.count() * static_cast<std::int64_t>(rank)) {
        fail("its displacement field is {} voxels of {} numbers, and it holds {} numbers", text(size), rank,
             parameters.count());
    }
    std::vector<offset> offsets = room_for_field(size);
    parameters.read(hdf5().H5T_NATIVE_FLOAT_g, offsets.data());
    // An image's pairs are spread out in place, from the last.
    for (std::size_t i = offsets.size(); rank == 2 && i-- > 0;) {
        std::array<float, 2> pair{};
        std::memcpy(&pair, reinterpret_cast<const std::byte*>(offsets.data()) + i * sizeof pair, sizeof pair);
        offsets[i] = {pair[0], pair[1], 0};
    }
    return offsets;
}

itk_transform read_member(const object& group) {
    itk_transform member{dataset{group, "Type"}.words()};
    if (member.kind() == "compositetransform") {
        return member;
    }
    const dataset fixed{group, "FixedParameters"};
    const dataset parameters{group, "Parameters"};
    if (fixed.count() <= most_parameters) {
        member.fixed = fixed.numbers();
    }
    if (member.kind().ends_with("displacementfieldtransform")) {
        member.offsets = read_offsets(member, parameters);
    } else if (parameters.count() <= most_parameters) {
        member.parameters = parameters.numbers();
    }
    return member;
}

} // namespace

step read_itk_hdf5(const path& file) {
    // Gives the variables their values.
    checked(hdf5().H5open(), "its start");
    const silence quiet;
    // Many clusters' file systems have no locks.
    const object access{hdf5().H5Pcreate(hdf5().H5P_CLS_FILE_ACCESS_ID_g), "its start"};
    hdf5().H5Pset_file_locking(access.id(), false, true);
    const object whole{hdf5().H5Fopen(file.c_str(), read_only, access.id()), "its start"};
    if (!whole.has("TransformGroup")) {
        fail("not an ITK transform: the HDF5 file has no TransformGroup");
    }
    const object members{hdf5().H5Gopen2(whole.id(), "TransformGroup", H5P_DEFAULT), "TransformGroup"};
    H5G_info_t info{};
    checked(hdf5().H5Gget_info(members.id(), &info), "TransformGroup");
    if (info.nlinks > most_members) {
        fail("it holds {} transforms, and the most is {}", info.nlinks, most_members);
    }
    std::vector<itk_transform> all;
    for (std::size_t i = 0; i < info.nlinks; ++i) {
        const std::string name = std::to_string(i);
        const object group{hdf5().H5Gopen2(members.id(), name.c_str(), H5P_DEFAULT), "transform " + name};
        if (!group.has("TransformType")) {
            fail("not an ITK transform: it has no TransformType (X5 files are not supported)");
        }
        all.push_back(read_member(group));
    }
    return to_step(std::move(all));
}

} // namespace texspan::io

// texspan loads HDF5 at run time, and this program links it.

#include <texspan/io/transforms.hpp>

#include "io/folder_fixture.hpp"

#include <hdf5.h>

namespace {

using beside_hdf5 = in_folder;

void write(hid_t file, const std::string& name, hid_t type, hsize_t count, const void* values) {
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    const hid_t space = H5Screate_simple(1, &count, nullptr);
    const std::string path = "TransformGroup/0/" + name;
    const hid_t data = H5Dcreate2(file, path.c_str(), type, space, links, H5P_DEFAULT, H5P_DEFAULT);
    EXPECT_GE(H5Dwrite(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), 0);
    H5Dclose(data);
    H5Sclose(space);
    H5Pclose(links);
}

TEST_F(beside_hdf5, a_program_that_uses_hdf5_itself_reads_a_transform) {
    const std::string kind = "AffineTransform_double_3_3";
    const double parameters[] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 3, 5, 7};
    const double center[] = {0, 0, 0};
    const hid_t file = H5Fcreate((folder / "shift.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t words = H5Tcopy(H5T_C_S1);
    H5Tset_size(words, kind.size() + 1);
    write(file, "TransformType", words, 1, kind.c_str());
    write(file, "TransformParameters", H5T_NATIVE_DOUBLE, 12, parameters);
    write(file, "TransformFixedParameters", H5T_NATIVE_DOUBLE, 3, center);
    H5Tclose(words);
    H5Fclose(file);
    EXPECT_THAT(texspan::io::read_transform(folder / "shift.h5")({0, 0, 0}), testing::ElementsAre(-3, -5, 7));
}

} // namespace

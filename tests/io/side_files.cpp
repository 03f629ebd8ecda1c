#include <texspan/io/outputs.hpp>
#include <texspan/io/tables.hpp>
#include <texspan/io/transforms.hpp>

#include "io/folder_fixture.hpp"

namespace {

namespace ts = texspan;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using ts::volume::vector3;
using side_files = in_folder;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string itk_text(const std::string& name, const std::string& parameters, const std::string& fixed) {
    return "#Transform\r\nTransform: " + name + "\r\nParameters: " + parameters + "\r\nFixedParameters: " + fixed +
           "\r\n";
}

template <class T>
std::string matlab_vector(const std::string& name, const std::vector<T>& values) {
    const std::vector<int> header{sizeof(T) == 4 ? 10 : 0, static_cast<int>(values.size()), 1, 0,
                                  static_cast<int>(name.size()) + 1};
    return bytes_of(header) + name + '\0' + bytes_of(values);
}

/// Where the file's transform takes the LPS point (10, -20, 30), in LPS.
vector3 moved_point(const std::filesystem::path& file) {
    const vector3 ras = ts::io::read_transform(file)({-10, 20, 30});
    return {-ras[0], -ras[1], ras[2]};
}

TEST_F(side_files, a_name_that_was_free_at_the_start_is_never_replaced) {
    const ts::volume::description about{.grid = {{3, 1, 1}}, .stored = {ts::scalar::uint8}};
    const auto start = [&](const char* name, std::vector<std::uint8_t> voxels) {
        auto sink = ts::io::create(folder / name, about);
        sink->write(0, {}, ts::view{voxels, about.grid.extent});
        return sink;
    };
    const auto first = start("o.mhd", {'o', 'n', 'e'});
    for (auto& other : std::array{start("o.nhdr", {'t', 'w', 'o'}), start("o.raw", {'s', 'i', 'x'})}) {
        if (!exists(folder / "o.mhd")) {
            first->commit();
        }
        EXPECT_THAT(refusal([&] { other->commit(); }), HasSubstr("o.raw in the meantime"));
    }
    EXPECT_EQ(load("o.raw"), "one");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder}, {}), 2);
}

TEST_F(side_files, an_output_path_is_checked_without_a_trace) {
    ts::io::check_output_path(folder / "new.png");
    ts::io::check_output_path(save("old.png", "earlier"));
    EXPECT_THAT(refusal([&] { ts::io::check_output_path(folder / "none/a.png"); }), HasSubstr("No such file"));
    EXPECT_THAT(refusal([&] { ts::io::check_output_path(folder); }), HasSubstr("a folder"));
    EXPECT_EQ(load("old.png"), "earlier");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder}, {}), 1);
}

TEST_F(side_files, itk_text_transforms_move_a_point_as_simpleitk_does) {
    const std::vector<std::pair<std::string, vector3>> cases{
        {itk_text("AffineTransform_double_3_3", "1.1 0.2 0 -0.3 0.9 0.1 0 0.4 2 4 5 6", "1 2 3"), {10.5, -12.8, 54.2}},
        {itk_text("Euler3DTransform_double_3_3", "0.1 0.2 0.3 4 5 6", "1 2 3 0"),
         {25.748043532, -12.073795311, 31.354172363}},
        {itk_text("Euler3DTransform_double_3_3", "0.1 0.2 0.3 4 5 6", "1 2 3 1"),
         {25.374216818, -12.432525955, 31.389020167}},
        {itk_text("Similarity3DTransform_double_3_3", "0.1 0.2 0.3 4 5 6 1.5", "1 2 3"),
         {49.485026584, -14, 31.171657805}},
        {itk_text("VersorTransform_double_3_3", "0.1 0.2 0.3", "1 2 3"), {30.656684389, -12, 17.781105204}},
        {itk_text("Euler2DTransform_double_2_2", "0.3 4 5", "1 2"), {20.099472949, -11.357720901, 30}},
        {itk_text("TranslationTransform_double_3_3", "4 5 6", ""), {14, -15, 36}},
        {"Transform: CompositeTransform_double_3_3\n" +
             itk_text("AffineTransform_double_3_3", "1.1 0.2 0 -0.3 0.9 0.1 0 0.4 2 4 5 6", "1 2 3") +
             itk_text("Euler3DTransform_double_3_3", "0.1 0.2 0.3 4 5 6", "1 2 3 0"),
         {29.408088823, -10.255411603, 60.078826602}},
    };
    for (const auto& [text, expected] : cases) {
        EXPECT_THAT(moved_point(save("a.tfm", "#Insight Transform File V1.0\r\n" + text)),
                    Pointwise(DoubleNear(1e-8), expected))
            << text;
    }
}

TEST_F(side_files, a_versor_that_is_too_long_is_a_half_turn_as_in_simpleitk) {
    EXPECT_THAT(moved_point(save("a.tfm", itk_text("VersorRigid3DTransform_double_3_3", "0.6 0.8 0.1 4 5 6", "1 2 3"))),
                Pointwise(DoubleNear(1e-2), vector3{-15.2865, 13.9501, -19.8818}));
}

TEST_F(side_files, a_mat_transform_is_read_in_either_precision_and_refused_if_cut) {
    const auto check = [&]<class T>(const std::string& name, T) {
        const std::string bytes =
            matlab_vector<T>(name, {0, 2, 0, -1, 0, 0, 0, 0, 1, 4, 5, 6}) + matlab_vector<T>("fixed", {1, 2, 3});
        EXPECT_THAT(moved_point(save("a.mat", bytes)), ElementsAre(-39, -2, 36));
        for (const std::size_t kept : {bytes.size() - 1, bytes.size() - 30, std::size_t{60}, std::size_t{10}}) {
            EXPECT_THROW(moved_point(save("a.mat", bytes.substr(0, kept))), ts::io::file_error) << kept;
        }
    };
    check("AffineTransform_float_3_3", 0.0F);
    check("MatrixOffsetTransformBase_double_3_3", 0.0);
}

TEST_F(side_files, a_bad_transform_is_refused_with_its_cause) {
    const std::string affine = "AffineTransform_double_3_3";
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {itk_text(affine, "1 0 0 1 0 0 0 0 1 0 0 0", "0 0 0"), "singular"},
             {itk_text(affine, "1 0 0 0 1 0 0 0 1 0 nan 0", "0 0 0"), "not a finite number"},
             {itk_text(affine, "1 0 0 0 1 0 0 0 1", "0 0 0"), "has 12 parameters"},
             {itk_text("BSplineTransform_double_3_3", "1", "0"), "BSplineTransform_double_3_3 is not supported"},
             {"1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", "--flirt"}}) {
        EXPECT_THAT(refusal([&] { ts::io::read_transform(save("a.txt", text)); }), HasSubstr(cause));
    }
}

TEST_F(side_files, an_fsl_matrix_maps_scaled_voxels_with_x_reversed_in_a_right_handed_grid) {
    const ts::volume::grid input{{11, 5, 3}};
    const ts::volume::grid reference{{7, 5, 3}, {{{{-2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}}}}};
    const auto read = [&](const std::string& text) {
        return ts::io::read_flirt(save("a.mat", text), input, reference);
    };
    const std::string rows = "0  2  0  4  \r\n-1  0  0  5\r\n0  0  1e0  6\r\n";
    // The input's voxel (9, 2, 3) is FSL's (1, 2, 3), which these rows take to (8, 4, 9): the reference's (4, 2, 4.5).
    EXPECT_THAT(read(rows + "0 0 0 1")({-8, 4, 9}), ElementsAre(9, 2, 3));
    EXPECT_THAT(read("0x0p+0 0x1p+1 0 0x1p+2\n-0x1p+0 0 0 0x1.4p+2\n0 0 1 6\n0 0 0 1")({-8, 4, 9}),
                ElementsAre(9, 2, 3));
    EXPECT_THAT(refusal([&] { read(rows); }), HasSubstr("holds 12 numbers"));
    EXPECT_THAT(refusal([&] { read(rows + "0 0 1 1"); }), HasSubstr("last row"));
}

TEST_F(side_files, a_displacement_field_is_ras_whatever_its_intent) {
    const auto displacement = [&](const char* name, int intent) {
        std::array<double, 3> stored{1, 2, 3};
        const auto sink = ts::io::create(folder / name, {.stored = {ts::scalar::float64, 3}, .intent_code = intent});
        sink->write(0, {}, ts::view{&stored, {1, 1, 1}});
        sink->commit();
        std::array<float, 3> read{};
        ts::io::open_displacement(folder / name)->read(0, {}, ts::view{&read, {1, 1, 1}});
        return read;
    };
    EXPECT_THAT(displacement("a.nii.gz", 1006), ElementsAre(1, 2, 3));
    EXPECT_THAT(displacement("a.nii.gz", 1007), ElementsAre(-1, -2, 3));
    EXPECT_THAT(displacement("a.mha", 0), ElementsAre(-1, -2, 3));
    EXPECT_THAT(refusal([&] { displacement("a.nii", 2006); }), HasSubstr("FNIRT"));
    EXPECT_THAT(refusal([&] { displacement("a.nii", 1008); }), HasSubstr("intent is 1008"));
}

TEST_F(side_files, a_nrrd_fields_vectors_lie_in_its_measurement_frame) {
    const auto file = save("a.nrrd", "NRRD0005\ntype: float\ndimension: 4\nsizes: 3 1 1 1\nspace: LAS\nencoding: text\n"
                                     "space directions: none (1,0,0) (0,1,0) (0,0,1)\n"
                                     "measurement frame: (0,1,0) (0,0,1) (1,0,0)\n\n1 2 3\n");
    std::array<float, 3> read{};
    ts::io::open_displacement(file)->read(0, {}, ts::view{&read, {1, 1, 1}});
    EXPECT_THAT(read, ElementsAre(-3, 1, 2));
}

TEST_F(side_files, points_come_in_any_type_and_order_and_may_be_none) {
    const std::string header = "{'descr': '<i2', 'fortran_order': True, 'shape': (3, 2), }\n";
    const std::string start = std::string{"\x93NUMPY\1\0", 8} + static_cast<char>(header.size()) + '\0';
    const auto list = ts::io::read_points(save("p.npy", start + header + bytes_of<std::int16_t>({1, 2, 3, -4, 5, 6})));
    EXPECT_EQ(list.columns, 2);
    EXPECT_THAT(list.points, ElementsAre(vector3{1, -4, 0}, vector3{2, 5, 0}, vector3{3, 6, 0}));

    const std::vector<float> values{1, 2, 3, 4};
    ts::io::write_npy(folder / "p.npy", ts::view{values.data(), {0}}, {0, 3});
    EXPECT_THAT(ts::io::read_points(folder / "p.npy").points, testing::IsEmpty());
    ts::io::write_npy(folder / "p.npy", ts::view{values, {4}}, {4});
    EXPECT_THAT(refusal([&] { ts::io::read_points(folder / "p.npy"); }), HasSubstr("the shape is (4,)"));
}

TEST_F(side_files, a_picture_keeps_its_pixels_in_any_number_of_channels) {
    const std::vector<std::uint8_t> pixels{1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12,
                                           13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 0};
    for (const int channels : {1, 2, 3, 4}) {
        const ts::format pixel{ts::scalar::uint8, channels};
        const ts::extent3 size{12 / channels, 2};
        ts::io::write_png(folder / "a.png", ts::any_view{pixels.data(), pixel, size}.flipped(ts::axis::y));
        std::vector<std::uint8_t> read(pixels.size());
        ts::io::open(folder / "a.png")->read(0, {}, ts::any_view{read.data(), pixel, size}.flipped(ts::axis::y));
        EXPECT_EQ(read, pixels);
    }
}

} // namespace

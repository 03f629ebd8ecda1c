"""`texspan render --mode planes` and `--overlay`, on marks whose places in the world come from nibabel."""

import re

import mrcfile
import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

MIDDLE = np.array([11.0, -23, 7])
AT_THE_MIDDLE = ("--center", "11,-23,7", "--coords", "world")
PLANES = ("--mode", "planes", "--size", "900,330")


def grid(shape, steps, degrees=(0, 0, 0), order=(0, 1, 2), shift=(0, 0, 0)):
    """The shape and the affine of a grid around MIDDLE."""
    matrix = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix() @ np.eye(3)[:, order] @ np.diag(steps)
    return shape, from_matvec(matrix, MIDDLE + shift - matrix @ (np.array(shape) - 1) / 2)


GRIDS = {
    "RAS": grid((53, 57, 51), (1, 1, 1)),
    "LAS, thick slices": grid((67, 71, 27), (-0.8, 0.8, 2), shift=(2, -3, 1)),
    "sagittal": grid((57, 51, 35), (-1, -1, 1.5), order=(1, 2, 0)),
    "oblique": grid((61, 47, 37), (0.9, 1.2, 1.5), (20, -15, 25)),
    "oblique, left-handed": grid((61, 47, 37), (0.9, -1.2, 1.5), (-25, 10, 130), order=(2, 0, 1)),
}


def save(file, where, values, dtype=np.float32):
    """`values` is a function of each voxel's offset from MIDDLE, in RAS millimeters."""
    shape, affine = where
    offsets = apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1)) - MIDDLE
    nibabel.save(nibabel.Nifti1Image(values(offsets).astype(dtype), affine), file)
    return file


def ball(offsets, center=(0, 0, 0), radius=4):
    return np.linalg.norm(offsets - center, axis=-1) < radius


def soft_ball(offsets, center=(0, 0, 0), radius=14):
    return 50 + 50 * np.tanh((radius - np.linalg.norm(offsets - center, axis=-1)) / 1.5)


def centroid(mask):
    return np.array(ndimage.center_of_mass(mask))


def has_color(picture, color):
    return np.abs(picture[..., :3] - color).max(-1) <= 1


def read_capital(glyph):
    """Tells L, R, A, P, S and I apart by their holes and corners."""
    height, width = glyph.shape
    if width < 0.5 * height:
        return "I"
    top_left, bottom_right = glyph[:2, :2].any(), glyph[-2:, -2:].any()
    if ndimage.binary_fill_holes(glyph).sum() > glyph.sum():
        return "A" if not top_left else "R" if bottom_right else "P"
    return "S" if glyph[:3, width // 2].any() else "L"


def margins(picture):
    """For each pane: its part of the picture, and the way to each of its letters as (down, right)."""
    lettering = (np.ptp(picture, axis=-1) == 0) & (picture[..., 0] > 70)
    parts, _ = ndimage.label(lettering, np.ones((3, 3)))
    boxes = [box for box in ndimage.find_objects(parts) if box[0].stop - box[0].start >= 10]
    boxes.sort(key=lambda box: box[0].start)
    rows = [sorted(some, key=lambda box: box[1].start) for some in (boxes[:3], boxes[3:9], boxes[9:12])]
    for pane in range(3):
        left, right = rows[1][2 * pane : 2 * pane + 2]
        ways = {(-1, 0): rows[0][pane], (1, 0): rows[2][pane], (0, -1): left, (0, 1): right}
        yield np.s_[:, left[1].stop : right[1].start], {read_capital(lettering[box]): way for way, box in ways.items()}


@pytest.mark.parametrize("name", GRIDS)
def test_marks_lie_toward_their_letters_at_one_scale(render, tmp_path, name):
    def marks(at):
        return 1 + ball(at) + 2 * ball(at, (16, 0, 0)) + 4 * ball(at, (0, 16, 0)) + 5 * ball(at, (0, 0, 16))

    colors = {"R": (255, 0, 0), "A": (255, 170, 0), "S": (255, 255, 0)}
    flags = ("--colormap", "hot", "--window", "0,8", "--filter", "nearest", "--size", "1400,500", *AT_THE_MIDDLE)
    picture = render(save(tmp_path / "in.nii", GRIDS[name], marks), "--mode", "planes", *flags)
    panes = list(margins(picture))
    assert ["".join(sorted(ways, key=ways.get)) for _, ways in panes] == ["ARLP", "SRLI", "SAPI"]
    distances = []
    for area, ways in panes:
        crossing = centroid(has_color(picture[area], (170, 0, 0)))
        for letter, color in colors.items():
            mark = has_color(picture[area], color)
            assert mark.any() == (letter in ways)
            if letter in ways:
                offset = centroid(mark) - crossing
                distances.append(np.linalg.norm(offset))
                assert offset @ ways[letter] > 0.99 * distances[-1]
    assert min(distances) > 50 and max(distances) < 1.1 * min(distances)


def test_values_on_an_oblique_grid_are_those_of_the_world_and_ticks_point_to_the_crossing(render, tmp_path):
    def cone(at):
        return 255 - 10 * np.linalg.norm(at - (5, -7, 4), axis=-1)

    flags = ("--center", "16,-30,11", "--coords", "world", "--window", "0,255", "--background", "0,0,255")
    shape, affine = GRIDS["oblique"]
    picture = render(save(tmp_path / "in.nii", (shape, affine), cone), *PLANES, *flags)
    peaks, count = ndimage.label((np.ptp(picture, axis=-1) == 0) & (picture[..., 0] > 155))
    areas = np.bincount(peaks.ravel())[1:]
    discs = np.argsort(areas)[-3:] + 1
    assert count >= 3 and np.ptp(areas[discs - 1]) < 0.02 * areas.max()
    lettering = (picture[..., 2] > picture[..., 0]) & (picture[..., 0] > 60)
    parts, _ = ndimage.label(lettering, np.ones((3, 3)))
    ticks = [centroid(parts == n) for n, box in enumerate(ndimage.find_objects(parts), 1) if min(parts[box].shape) <= 2]
    for disc in discs:
        aligned = np.abs(ticks - centroid(peaks == disc)) < 0.8
        assert np.all(aligned.sum(0) >= 2)
    voxel = [float(each) for each in re.search(r"--center (\S+)", render.said)[1].split(",")]
    assert apply_affine(affine, voxel) == pytest.approx([16, -30, 11], abs=1e-3)


def test_zooming_keeps_the_crossing_in_view(render, tmp_path):
    file = save(tmp_path / "in.nii", GRIDS["RAS"], lambda at: 1 + 2 * ball(at, (20, -20, 18)))
    flags = (*PLANES, "--center", "31,-43,25", "--coords", "world", "--colormap", "hot", "--window", "0,8")
    whole, near = (has_color(render(file, *flags, "--zoom", zoom), (255, 0, 0)) for zoom in (1, 4))
    assert ndimage.label(near)[1] == 3 and near.sum() == pytest.approx(16 * whole.sum(), rel=0.05)


def write_without_anatomy(folder, name, values):
    file = folder / name
    if name.endswith(".npy"):
        np.save(file, values)
    elif name.endswith(".mrc"):
        mrcfile.write(file, values, voxel_size=1.5)
    elif name.endswith(".img"):
        nibabel.save(nibabel.AnalyzeImage(values.T, np.diag([-1, 1, 1, 1])), file)
    elif name.endswith(".nii"):
        nibabel.save(nibabel.Nifti1Image(values.T, None), file)
    else:
        sizes = " ".join(map(str, values.shape[::-1]))
        headers = {
            ".nrrd": f"NRRD0004\ntype: float\ndimension: 3\nsizes: {sizes}\nspacings: 1 1 1\n"
            "endian: little\nencoding: raw\n\n",
            ".mha": f"NDims = 3\nDimSize = {sizes}\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n",
        }
        file.write_bytes(headers[file.suffix].encode() + values.tobytes())
    return file


@pytest.mark.parametrize("name", ["in.npy", "in.mrc", "in.img", "in.nii", "in.nrrd", "in.mha"])
def test_a_file_that_names_no_side_of_a_body_has_its_own_axes(render, tmp_path, name):
    values = np.ones((19, 21, 23), np.float32)
    values[:, :, 17:] = 3
    file = write_without_anatomy(tmp_path, name, values)
    flags = ("--colormap", "hot", "--window", "0,8")
    picture = render(file, "--view", "axial", "--size", 23, *flags)
    is_right = has_color(picture, (255, 0, 0))[:, -1].all()
    assert f"{'+' if is_right else '-'}x is to the right" in render.said

    picture = render(file, "--mode", "planes", *flags)
    shown = picture[..., 0] - picture[..., 2] > 50
    rows, columns = ndimage.find_objects(ndimage.label(shown)[0])[0]
    row = (rows.start + rows.stop) // 2
    beside = picture[row - 20 : row + 20, columns.stop + 12 : columns.stop + 48, 0] > 70
    sign, axis = sorted(ndimage.find_objects(ndimage.label(beside, np.ones((3, 3)))[0]), key=lambda box: box[1].start)
    assert (beside[sign].shape[0] > 5) == is_right and beside[axis][[1, 1, -2, -2], [1, -2, 1, -2]].all()


@pytest.mark.parametrize("name", ["in.mha", "in.nrrd"])
def test_a_direction_that_itk_states_gets_letters(render, tmp_path, name):
    sitk.WriteImage(sitk.GetImageFromArray(np.ones((5, 7, 9), np.uint8)), tmp_path / name)
    render(tmp_path / name, "--view", "axial", "--size", 9)
    assert "L is to the right and A is up" in render.said


def test_frames_channels_and_nan_show_as_in_a_slice(render, tmp_path):
    colors = np.zeros((17, 19, 21, 2, 3), np.float32)
    colors[..., 0, :], colors[..., 1, :] = (9, 9, 9), (200, 100, 50)
    colors[8, 9, 10, 1] = np.nan
    nibabel.save(nibabel.Nifti1Image(colors, np.eye(4)), tmp_path / "in.nii")
    flags = (*PLANES, "--frame", 1, "--window", "0,255", "--background", "0,0,255")
    for more, color in [((), (200, 100, 50)), (("--channel", 1), (100, 100, 100))]:
        shown = has_color(render(tmp_path / "in.nii", *flags, *more), color)
        holes = ndimage.binary_fill_holes(shown) & ~shown
        voxels = 17 * 19 + 17 * 21 + 19 * 21
        assert shown.mean() > 0.4 and holes.sum() / shown.sum() == pytest.approx(3 / voxels, rel=0.15)


@pytest.mark.parametrize("mode", [PLANES, ("--view", "coronal", "--azimuth", 20, "--size", 300)])
@pytest.mark.parametrize("names", [("oblique", "sagittal"), ("LAS, thick slices", "oblique, left-handed")])
def test_an_overlay_on_another_grid_lands_on_the_same_pixels(render, tmp_path, names, mode):
    center = (3, -4, 2)
    under, over = (
        save(tmp_path / f"{i}.nii.gz", GRIDS[name], lambda at: soft_ball(at, center)) for i, name in enumerate(names)
    )
    flags = (under, *mode, *AT_THE_MIDDLE, "--window", "0,100", "--background", "0,0,255")
    plain = render(*flags)
    bright, _ = ndimage.label((plain[..., 0] > 127) & (np.ptp(plain, axis=-1) == 0))
    inside = (bright > 0) & (np.bincount(bright.ravel())[bright] > 500)
    depth = ndimage.distance_transform_edt(inside) + ndimage.distance_transform_edt(~inside)

    blended = render(*flags, "--overlay", over, "--overlay-style", "blend", "--overlay-window", "50,200")
    differs = (blended != plain).any(-1) != inside
    assert depth[differs].max(initial=0) < 2 and differs.sum() < 0.03 * inside.sum()

    lines = np.abs(render(*flags, "--overlay", over) - plain).max(-1) > 40
    assert "--overlay-style edges" in render.said and "warning" not in render.said
    assert depth[lines].max() < 3
    assert ndimage.distance_transform_edt(~lines)[inside & (depth == 1)].max() < 3


def test_the_edges_of_a_shifted_overlay_are_off_by_the_shift_and_its_box_has_none(render, tmp_path):
    under = save(tmp_path / "under.nii", GRIDS["RAS"], soft_ball)
    small = grid((41, 43, 39), (1, 1, 1))
    over = save(tmp_path / "over.nii", small, lambda at: 500 + soft_ball(at, (3, 0, 0)))
    picture = render(under, "--view", "axial", "--size", 53 * 6, "--overlay", over)
    lines = np.argwhere(picture[..., 0] - picture[..., 2] > 100)
    center = (np.array(picture.shape[:2]) - 1) / 2 - (0, 3 * 6)
    assert len(lines) > 400 and np.abs(np.linalg.norm(lines - center, axis=1) - 14 * 6).max() < 2


@pytest.mark.parametrize("numbers", [(3, 90, 17), (1003, 2035, 17)])
def test_a_label_map_is_found_and_has_its_colors_unblended(render, tmp_path, numbers):
    def regions(at):
        return ball(at, radius=20) * np.choose((at[..., 0] > 0) * 1 + (at[..., 0] > 9), numbers)

    under = save(tmp_path / "under.nii", GRIDS["RAS"], soft_ball)
    atlas = save(tmp_path / "atlas.nii", GRIDS["oblique"], regions, np.int16)
    own = render(atlas, "--view", "axial", "--colormap", "labels", "--size", 40)

    def colors(picture):
        return {tuple(each) for each in np.unique(picture[np.ptp(picture, axis=-1) > 0], axis=0)}

    flags = (under, "--overlay", atlas, "--size", 500)
    solid = render(*flags, "--opacity", 1)
    assert "--mode planes" in render.said and "--overlay-style labels" in render.said
    assert colors(solid) == colors(own) and len(colors(own)) == 3
    outlined = render(*flags, "--overlay-style", "edges")
    assert colors(outlined) == colors(own) and np.count_nonzero(np.ptp(outlined, axis=-1)) < 0.4 * np.count_nonzero(
        np.ptp(solid, axis=-1)
    )
    assert len(colors(render(*flags, "--opacity", 1, "--overlay-window", "17,17"))) == 1


def test_an_overlay_that_cannot_be_seen_or_placed_gets_a_warning(render, tmp_path):
    under = save(tmp_path / "under.nii", GRIDS["RAS"], soft_ball)
    flags = (under, "--mode", "planes", "--size", 300)
    plain = render(*flags)
    away = save(tmp_path / "away.nii", grid((9, 11, 13), (1, 1, 1), (10, 20, 30), shift=(45, 0, 0)), soft_ball)
    assert np.array_equal(render(*flags, "--overlay", away), plain)
    assert "warning: the overlay misses the volume" in render.said
    lesion = save(tmp_path / "lesion.nii", GRIDS["RAS"], lambda at: ball(at, (12, 12, 12)), np.uint8)
    assert np.array_equal(render(*flags, "--overlay", lesion), plain)
    assert "warning: nothing of the overlay shows" in render.said and "misses" not in render.said

    stated = render(*flags, "--overlay", lesion, "--center", "38,40,37")
    assert "warning" not in render.said and np.ptp(stated, axis=-1).max() > 100
    np.save(tmp_path / "mask.npy", np.asarray(nibabel.load(lesion).dataobj).T)
    assert np.array_equal(render(*flags, "--overlay", tmp_path / "mask.npy", "--center", "38,40,37"), stated)
    assert "voxel for voxel" in render.said
    np.save(tmp_path / "other.npy", np.ones((9, 11, 13), np.uint8))
    render(*flags, "--overlay", tmp_path / "other.npy")
    assert "the overlay does not state its place" in render.said


def test_the_least_cap_gives_the_same_picture(render, texspan, tmp_path):
    under = save(tmp_path / "under.nii", grid((131, 127, 101), (0.4, 0.4, 0.5), (20, -15, 25)), soft_ball, np.float64)
    flags = ("--size", 400, "--overlay", under)
    least = 0
    while result := re.search(
        r"would do is (\d+)M",
        texspan("render", under, tmp_path / "x.png", *flags, "--memory", f"{max(least, 1)}M", status=None).stderr,
    ):
        assert int(result[1]) > least
        least = int(result[1])
    assert 1 < least < 10
    assert np.array_equal(render(under, *flags, "--memory", f"{least}M"), render(under, *flags))


def test_volumes_larger_than_the_cap_stay_within_it(peak_mib, tmp_path):
    shape, affine = grid((601, 587, 571), (1, 1, 1), (20, -15, 25))
    header = nibabel.Nifti1Image(np.zeros((1, 1, 1), np.uint8), affine).header
    header.set_data_shape(shape)
    header.set_data_offset(352)
    with open(tmp_path / "large.nii", "wb") as file:
        header.write_to(file)
        file.truncate(352 + np.prod(shape))
    flags = ("--overlay", "large.nii", "--size", "600", "--memory", "16M", "--device", "cpu")
    assert peak_mib("render", "large.nii", "out.png", *flags) < 16 + 40


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--overlay in.npy --mode mip", 2, "--mode mip cannot show"),
        ("--overlay in.npy --mode shaded", 2, "--mode shaded cannot show"),
        ("--overlay in.npy --level 1", 2, "--mode iso cannot show"),
        ("--overlay absent.nii", 1, "absent.nii"),
        ("--overlay in.npy --opacity 2", 2, "at most 1"),
        ("--overlay in.npy --overlay-window 3,1", 2, "the lower first"),
        ("--overlay in.npy --overlay-window 3,3", 1, "window is 3 to 3"),
        ("--overlay-style blend", 2, "requires --overlay"),
        ("--mode planes --view left", 2, "--view: --mode planes"),
        ("--mode planes --slice 3", 2, "--slice: --mode planes"),
        ("--mode planes --center 3,19,3", 1, "0 to 18"),
        ("--mode planes --center 3,3 --coords world", 2, "give X,Y,Z"),
        ("--mode planes --size 95,40", 1, "at least 96 x 32"),
        ("--mode planes --frame 1", 1, "no frame 1"),
        ("--mode planes --zoom 1e300", 1, "Zoom out"),
    ],
)
def test_a_bad_flag_is_named_and_the_earlier_picture_stays(texspan, tmp_path, flags, status, words):
    np.save(tmp_path / "in.npy", np.ones((17, 19, 21), np.uint8))
    (tmp_path / "out.png").write_text("earlier")
    assert words in texspan("render", "in.npy", "out.png", *flags.split(), status=status, cwd=tmp_path).stderr
    assert (tmp_path / "out.png").read_text() == "earlier"

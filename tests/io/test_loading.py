"""The command starts with the libraries of common files alone, and loads the others when they are needed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dicom_files import pydicom
from scipy.io import savemat

nibabel, sitk = map(pytest.importorskip, ["nibabel", "SimpleITK"])
MOST_LIBRARIES = 30
MODULES = {"view": ["view", "in.npy"], "mpi": ["resample", "in.npy", "out.npy", "--rotate=90", "--mpi"]}


@pytest.fixture(autouse=True)
def volume(in_empty_folder, noise):
    np.save("in.npy", noise())


def linked(binary):
    return dict(re.findall(r"(\S+) => (\S+)", subprocess.check_output(["ldd", binary], text=True)))


@pytest.fixture
def lacking(build, tmp_path):
    """An environment in which nothing loads that only this binary needs."""

    def environment(binary):
        names = linked(binary).keys() - linked(build / "bin/texspan").keys()
        if not names:
            pytest.skip(f"{binary} has no libraries of its own")
        Path("broken").mkdir()
        for name in names:
            Path("broken", name).touch()
        return os.environ | {"LD_LIBRARY_PATH": str(tmp_path / "broken")}

    return environment


@pytest.fixture(params=MODULES)
def module(request, build):
    file = build / f"lib/texspan/libtexspan_{request.param}.so"
    if not file.exists():
        pytest.skip(f"this build has no {file.name}")
    return file, MODULES[request.param]


def test_converting_loads_few_libraries_and_none_of_a_window_a_cluster_or_a_network(texspan):
    said = texspan("convert", "in.npy", "out.nii.gz", env=os.environ | {"LD_DEBUG": "files"}).stderr
    loaded = {Path(file).name for file in re.findall(r"calling init: (\S+)", said)}
    assert "libc.so.6" in loaded and len(loaded) <= MOST_LIBRARIES, loaded
    assert not re.findall("lib(?:X11|glfw|epoxy|GL|mpi|curl|ldap|krb5|hdf5|matio|gdcm)", " ".join(loaded))


def test_a_module_that_lacks_a_library_names_it(texspan, module, lacking):
    file, words = module
    said = texspan(*words, status=1, env=lacking(file)).stderr
    assert re.fullmatch(r"texspan: \S+ cannot start: \S+/broken/lib.* It needs the .*\n", said)
    assert not Path("out.npy").exists()


def test_a_command_that_is_copied_alone_converts_and_names_the_missing_module(build, module, tmp_path):
    file, words = module
    Path("bin").mkdir()
    command = shutil.copy(build / "bin/texspan", "bin")
    subprocess.run([command, "convert", "in.npy", "out.nii"], check=True)
    result = subprocess.run([command, *words], capture_output=True, text=True)
    assert result.returncode == 1 and f"{tmp_path}/lib/texspan/{file.name}, which is missing" in result.stderr


@pytest.mark.parametrize(("file", "library"), [("shift.h5", "hdf5"), ("shift.mat", "matio")])
def test_a_transform_whose_library_does_not_load_names_it(texspan, settings, lacking, file, library):
    sitk.WriteTransform(sitk.AffineTransform(3), file)
    environment = lacking(settings[f"TEXSPAN_{library}_LIBRARY"])
    said = texspan("resample", "in.npy", "out.npy", "--transform", file, status=1, env=environment).stderr
    assert f"{file}: reading it needs the library lib{library}" in said and not Path("out.npy").exists()


def test_spms_matrix_is_not_left_out_for_lack_of_its_library(settings, lacking, refused, noise, oblique):
    nibabel.save(nibabel.AnalyzeImage(noise(), np.eye(4)), "a.hdr")
    savemat("a.mat", {"mat": oblique})
    refused("a.hdr", "libmatio", env=lacking(settings["TEXSPAN_matio_LIBRARY"]))


def test_a_jpeg_library_that_lacks_a_function_is_named(build, settings, refused, tmp_path):
    headers = subprocess.check_output(["objdump", "-p", settings["TEXSPAN_gdcmjpeg8_LIBRARY"]], text=True)
    soname = re.search(r"SONAME +(\S+)", headers)[1]
    shutil.copy(linked(build / "bin/texspan")["libz.so.1"], soname)
    shutil.copy(Path(pydicom.__file__).parent / "data/test_files/SC_rgb_jpeg_dcmtk.dcm", "a.dcm")
    refused("a.dcm", soname, "lacks it", env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})

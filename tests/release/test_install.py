"""texspan from outside its checkout: installed and then moved, packaged, and fetched into another project."""

import os
import re
import shlex
import subprocess
import tarfile
from pathlib import Path

import nibabel
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
RELEASES = sorted((ROOT / "tests" / "compatibility").glob("[0-9]*"))


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, f"--prefix={folder}/first")
    return (folder / "first").rename(folder / "moved here")


def configure(folder, *flags, lines=None):
    """Configures the project in a folder, after writing it if there are `lines`."""
    if lines:
        (folder / "CMakeLists.txt").write_text("\n".join(["cmake_minimum_required(VERSION 3.25)", *lines, ""]))
    return subprocess.run(
        ["cmake", "-GNinja", "-B", folder / "build", *flags], cwd=folder, capture_output=True, text=True
    )


def assert_turns_the_head(command, head, folder, *flags):
    run(command, "resample", head, folder / "turned.nii", "--rotate=180", "--type=same", *flags)
    original = np.asarray(nibabel.load(head).dataobj)
    assert np.array_equal(np.asarray(nibabel.load(folder / "turned.nii").dataobj), original[::-1, ::-1])


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_each_releases_project_builds_and_runs_against_the_package(prefix, settings, release, tmp_path):
    result = configure(tmp_path, "-S", release, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert result.returncode == 0, result.stderr
    run("cmake", "--build", tmp_path / "build", "--parallel=2")
    tests = run("ctest", "--test-dir", tmp_path / "build", "--output-on-failure")
    programs = {
        "1.0": dict(VOLUME="volumes", IO="files", GL="opengl", LEGACY="texture_references", CLI="commands"),
        "1.1": dict(VOLUME="volume_sampling", IO="io_outputs", VULKAN="vulkan_sharing"),
    }
    for part, program in programs[release.name].items():
        built = settings.get(f"TEXSPAN_{part}") == "ON" and (part != "LEGACY" or settings["TEXSPAN_CUDA"] == "ON")
        assert (f".{program} " in tests) == built, part


def test_a_project_without_nvcc_links_the_core_and_looks_for_no_other_part(prefix, tmp_path):
    lines = [
        "project(user CXX)",
        "find_package(texspan REQUIRED)",
        f'add_executable(user "{ROOT}/examples/first_texture.cpp")',
        "target_link_libraries(user texspan::texspan)",
    ]
    assert configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", lines=lines).returncode == 0
    run("cmake", "--build", tmp_path / "build")
    assert "0 wrongly" in run(tmp_path / "build" / "user")
    assert not re.search("hwy|TIFF|epoxy|Vulkan", (tmp_path / "build" / "CMakeCache.txt").read_text())


def test_a_cuda_project_that_requires_a_standard_builds_or_is_told_what_to_change(prefix, settings, tmp_path):
    if settings["TEXSPAN_CUDA"] != "ON":
        pytest.skip("needs nvcc")
    (tmp_path / "user.cu").write_text("#include <texspan/sampler.hpp>\n")
    lines = ["project(user CXX CUDA)", "find_package(texspan REQUIRED)", "link_libraries(texspan::texspan)"]
    for language in ("CXX", "CUDA"):
        for year in (17, 20):
            asked = f"{language}_STANDARD {year} {language}_STANDARD_REQUIRED ON"
            lines.append(f"add_library({language}{year} OBJECT user.cu)")
            lines.append(f"set_target_properties({language}{year} PROPERTIES {asked})")
    result = configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", lines=lines)
    assert result.returncode == 0, result.stderr
    assert "warning" not in run("cmake", "--build", tmp_path / "build", "--target", "CXX17", "CXX20", "CUDA20")
    # A later CMake raises the standard by itself.
    old = subprocess.run(["cmake", "--build", tmp_path / "build"], capture_output=True, text=True)
    assert old.returncode == 0 or (old.stdout.count("error:") == 1 and "CMAKE_CUDA_STANDARD to 20" in old.stdout)


@pytest.mark.parametrize(
    ("request_", "flags", "reason"),
    [
        ("COMPONENTS sound", [], "has no such component"),
        ("COMPONENTS io", ["-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON"], "development files of hwy"),
        ("99.0", [], "compatible with requested version"),
    ],
)
def test_a_request_that_cannot_be_met_gives_the_reason(prefix, tmp_path, request_, flags, reason):
    lines = ["project(user CXX)", f"find_package(texspan {request_} REQUIRED)"]
    result = configure(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", *flags, lines=lines)
    assert result.returncode != 0
    assert reason in " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("package", "program", "more"),
    [("io", "1.0/files", []), ("gl", "1.0/opengl", ["-lOpenGL"]), ("vulkan", "1.1/vulkan_sharing", ["-lvulkan"])],
)
def test_pkg_config_gives_all_that_a_program_links(prefix, tmp_path, package, program, more):
    found = list(prefix.rglob(f"texspan-{package}.pc"))
    if not found:
        pytest.skip(f"needs texspan::{package}")
    flags = run(
        "pkg-config", "--cflags", "--libs", found[0].stem, env=os.environ | {"PKG_CONFIG_PATH": found[0].parent}
    )
    run("c++", "-std=c++20", RELEASES[0].parent / f"{program}.cpp", *shlex.split(flags), *more, cwd=tmp_path)
    assert subprocess.run(tmp_path / "a.out", cwd=tmp_path).returncode in (0, 77)


def test_no_installed_text_names_the_checkout_or_the_first_prefix(prefix, build):
    texts = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc"), *prefix.glob("bin/texspan-nvcc")]
    for file in texts:
        for folder in (ROOT, build, prefix.parent):
            assert f"{folder}/" not in file.read_text(), file


def test_the_installed_command_resamples_the_head(prefix, head, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin" / "texspan")
    assert_turns_the_head(tmp_path / "link", head, tmp_path)


def test_the_installed_command_finds_its_viewer(prefix, texspan, head):
    if not re.search("^  view ", texspan("--help").stdout, re.MULTILINE):
        pytest.skip("this build has no viewer")
    result = subprocess.run([prefix / "bin" / "texspan", "view", head], env={}, capture_output=True, text=True)
    assert "there is no display" in result.stderr


def test_the_installed_command_finds_its_mpi(prefix, settings, head, tmp_path, monkeypatch):
    if settings["TEXSPAN_MPI"] != "ON" or not settings.get("MPI_CXX_LIB_NAMES"):
        pytest.skip("needs a build with MPI")
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")
    monkeypatch.setenv("OMPI_MCA_btl", "self")
    assert_turns_the_head(prefix / "bin" / "texspan", head, tmp_path, "--mpi")


def test_the_installed_command_finds_the_libraries_of_check(prefix, build):
    if not (build / "lib" / "texspan" / "libtexspan_check_calls.so").exists():
        pytest.skip("needs a build with CUPTI")
    environment = os.environ | {"LD_LIBRARY_PATH": build / "lib" / "fake_driver"}
    mapped = run(prefix / "bin" / "texspan", "check", "--", "cat", "/proc/self/maps", env=environment)
    assert f"{prefix}/lib/texspan/libtexspan_check_heap.so" in mapped


def test_the_packages_hold_what_is_installed_and_need_no_cuda(prefix, build, head, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (debian,) = tmp_path.glob("*.deb")
    (tarball,) = tmp_path.glob("*.tar.gz")
    run("dpkg-deb", "--extract", debian, tmp_path / "debian")
    with tarfile.open(tarball) as archive:
        names = {Path(*Path(member.name).parts[1:]) for member in archive if member.isfile()}

    def files(folder):
        return {file.relative_to(folder) for file in folder.rglob("*") if file.is_file()}

    assert names == files(prefix) == files(tmp_path / "debian" / "usr")
    depends = run("dpkg-deb", "--field", debian, "Depends")
    assert "libtiff" in depends and "cuda" not in depends and "cupti" not in depends and "vulkan" not in depends
    assert_turns_the_head(tmp_path / "debian" / "usr" / "bin" / "texspan", head, tmp_path)
    assert all(name in depends for name in ("libhdf5", "libmatio", "libgdcm"))
    recommends = run("dpkg-deb", "--field", debian, "Recommends")
    for module, library in (("view", "glfw"), ("mpi", "mpi")):
        built = (prefix / "lib" / "texspan" / f"libtexspan_{module}.so").exists()
        assert library not in depends and (library in recommends) == built


def test_fetch_content_builds_only_what_is_linked(tmp_path):
    origin = tmp_path / "origin"
    run("git", "init", "--quiet", "--initial-branch=main", origin)
    git = ["git", f"--git-dir={origin}/.git", f"--work-tree={ROOT}", "-c", "user.name=a", "-c", "user.email=a@b"]
    run(*git, "add", "CMakeLists.txt", "cmake", "include", "src", cwd=ROOT)
    run(*git, "-c", "commit.gpgsign=false", "commit", "--message=The working tree")
    lines = [
        "project(user CXX)",
        "include(FetchContent)",
        f'FetchContent_Declare(texspan GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG main)',
        "set(TEXSPAN_IO ON)",
        "FetchContent_MakeAvailable(texspan)",
        f'add_executable(user "{ROOT}/examples/first_texture.cpp")',
        "target_link_libraries(user texspan::texspan)",
        "add_executable(later EXCLUDE_FROM_ALL $<TARGET_PROPERTY:user,SOURCES>)",
        "target_link_libraries(later texspan::io texspan::volume)",
    ]
    result = configure(tmp_path, lines=lines)
    assert result.returncode == 0, result.stderr
    run("cmake", "--build", tmp_path / "build", "--parallel=2")
    assert "0 wrongly" in run(tmp_path / "build" / "user")
    assert [file.name for file in (tmp_path / "build").rglob("*.a")] == ["libtexspan.a"]
    run("cmake", "--install", tmp_path / "build", f"--prefix={tmp_path}/prefix")
    assert not (tmp_path / "prefix").exists()

"""Points as text, and the values that `sample` prints."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

POINTS = [[1.5, 2.25, 0.5], [3, 0.125, 1.75]]


@pytest.fixture
def sample(texspan):
    """Samples a volume whose three frames hold each voxel's x, y and z, so that the points themselves are printed."""
    np.save("places.npy", np.indices((3, 5, 7), "f4")[::-1])

    def run(contents, *flags, name="p.csv", status=0):
        Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        result = texspan("sample", "places.npy", "--points", name, *flags, status=status, errors="replace")
        if status != 0:
            assert len(result.stderr.splitlines()) == 1 and name in result.stderr and not result.stdout
            return result.stderr
        return [[float(cell) for cell in line.split("\t")] for line in result.stdout.splitlines()]

    return run


@pytest.mark.parametrize(
    "table",
    [
        "1.5,2.25,0.5\n3,0.125,1.75",
        "\ufeffx,y,z\r\n1.5,2.25,0.5\r\n3,0.125,1.75\r\n,,\r\n\r\n",
        "x,y,z\r1.5,2.25,0.5\r3,0.125,1.75\r",
        "Name;X;Y;Z;\nFp1;1,5;2,25;0,5;\nCz;3;0,125;1,75;\n;;;;\n",
        "sep=;\n1,5;2,25;0,5\n3;0,125;1,75\n",
        'x,y,z\n"1,5","2,25","0,5"\n3,"0,125","1,75"\n',
        "名前\tx\ty\tz\r\n甲\t1.5\t2.25\t0.5\r\n乙\t3\t0.125\t1.75\r\n".encode("utf-16"),
        "\ufeffx\ty\tz\n1,5\t2,25\t0,5\n3\t0,125\t1,75\n".encode("utf-16-be"),
        "Zürich, 1.5, 2.25, 0.5\nGenève, +3, 1.25E-01, 1.75\n".encode("cp1252"),
        "Electrodes x, y, z\n\nid,Position Z,Position Y,Position X (mm)\n1,0.5,2.25,1.5\n\n2,1.75,0.125,3\n",
        ",x_err,x,y,z\n0,9,1.5,2.25,0.5\n1,9,3,0.125,1.75\n",
        "#,x,y,z\n#1,1.5,2.25,0.5\n#2,3,0.125,1.75\n",
        "# z y x\n0.5 2.25 1.5\n1.75 0.125 3\n",
        "# z,y,x\n0.5,2.25,1.5\n1.75,0.125,3\n",
        "# from run 1 of 2\n  1.5   2.25 0.5 \n  3  0.125 1.75\n",
    ],
)
def test_a_table_gives_the_same_points_however_it_was_saved(sample, table):
    assert sample(table) == POINTS


def test_random_tables_that_the_csv_module_wrote_are_read(sample):
    random = np.random.default_rng(5)
    for _ in range(24):
        separator, points = random.choice([",", ";", "\t"]), random.integers(0, 33, (4, 3)) / 16
        mark, order = random.choice([".", ","]), random.permutation(5)
        rows = [["x", "y", "z", "name", "note"]]
        for point in points:
            texts = ["".join(random.choice(list('a1é ,;\t"\n#'), 4)) for _ in range(2)]
            rows.append([*(f"{part:.4f}".replace(".", mark) for part in point), *texts])
        table = io.StringIO()
        quoting = int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
        csv.writer(table, delimiter=separator, quoting=quoting).writerows(np.array(rows)[:, order])
        encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        assert sample(table.getvalue().encode(encoding), name="p.TSV") == points.tolist(), table.getvalue()


def test_both_minus_signs_count_and_a_header_alone_is_no_points(sample):
    assert sample("-1,\u22122,0\n", "--address", "wrap", name="p.txt") == [[6, 3, 0]]
    assert sample("x,y,z\n") == []


@pytest.mark.parametrize(
    "table, cause",
    [
        ("1,1,2,3\n2,1,2,3\n", "line 1 has 4 numbers"),
        ("1,5 2,5\n", "line 1 has 2 numbers with something else between"),
        ("n/a,2,3\n1,2,3\n", "line 2 has a number in column 1"),
        ("axis-0,axis-1,axis-2\n1,2,3\n", "line 1 is neither a point nor a header"),
        ("x,y,z\n1,5,2,3\n", "line 2 has 4 columns, and line 1 has 3: a decimal comma"),
        ("name,x,y,z,size\n1,2,3,4\n", "line 2 has 4 columns"),
        ("x,y,z\nmm,mm,mm\n1,2,3\n", 'line 2 has "mm" for x'),
        ('x,y,z,note\r\n1,2,3,"a\r\nb"\r\n1,,3,\r\n', 'line 4 has "" for y'),
        ("x,y,z\n1,2,NaN\n", 'line 2 has "NaN" for z'),
        ("x,y,z\n1,2,\x1b[2J\n", r'line 2 has "\x1b[2J"'),
        ('name,x,y,z\n"a,1,2,3\n"b,1,2,3\n', "line 2 has a quote"),
        ("x;y;z\n1,5;2;3\n1.234;2;3\n", "line 2 has 1,5 and line 3 has 1.234"),
        ("x\ty\tz\n7\t2\t3\n1,234\t2\t3\n", "line 3 has 1,234, where the comma"),
        ("x;y;z\n1.234;2;3\n", "line 2 has 1.234, where the point"),
        ("x;y;z\n1.234,5;2;3\n", 'line 2 has "1.234,5"'),
        ("x start,x end,y,z\n1,2,3,4\n", "line 1 has two columns for x"),
        ("x (µm),y (µm)\n1,2\n", "voxels or millimeters"),
        ("name,x,y,z\na,1,2,1\nTotal,1,2,1\n", 'line 3 is called "Total"'),
        ("x,y\n1,2\n", "add a column for z"),
        ("\n,,\n", "no points"),
        ("1,2,3\n".encode("utf-16")[:-1], "UTF-16"),
    ],
)
def test_a_table_that_is_faulty_or_ambiguous_is_refused_by_its_line(sample, table, cause):
    assert cause in sample(table, status=1)


def test_another_kind_of_file_is_told_the_names_of_tables(sample):
    assert ".csv" in sample(b"PK\3\4", name="p.xlsx", status=1)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint32", "int64", "uint64", "float32", "float64"])
def test_printed_values_have_every_digit_and_are_those_of_the_file(texspan, noise, dtype):
    data = noise(dtype, (2, 3, 1, 5, 7))
    np.save("a.npy", data)
    Path("p.csv").write_text("x,y\n6,4\n1,2\n")
    command = ["sample", "a.npy", "--points", "p.csv", "--filter", "nearest"]
    printed = np.loadtxt(io.StringIO(texspan(*command).stdout), dtype, delimiter="\t")
    np.testing.assert_array_equal(printed, [data[..., 4, 6].ravel(), data[..., 2, 1].ravel()])
    assert texspan(*command, "-o", "v.npy").stdout == ""
    np.testing.assert_array_equal(np.load("v.npy").reshape(2, 6), printed)

import io
import zipfile

import numpy as np
import pytest

import tensordesk as td


def test_public_npz_files_and_records(data):
    paths = list(data.glob("npy/*.npz"))
    assert len(paths) > 2
    for path in paths:
        expected = {key: array for key, array in np.load(path).items() if array.dtype.kind != "S"}
        assert [entry.key for entry in td.contents(path)] == list(expected)
        for key, array in expected.items():
            np.testing.assert_array_equal(td.open(path, key), array, strict=True)
    path = data / "npy/stable-loc-scale-sample-data.npy"
    for name in np.load(path).dtype.names:
        np.testing.assert_array_equal(td.open(path, name), np.load(path)[name], strict=True)


@pytest.mark.parametrize("order", "CF")
def test_each_field_of_a_record_is_an_array(tmp_path, order):
    fields = [("flag", "?"), ("name", "U3"), ("pair", ">f4", (2,)), ("inner", [("a", "u1"), ("b", "c16")])]
    records = np.zeros((3, 4), np.dtype(fields, align=True), order=order)
    records["pair"] = np.arange(24).reshape(3, 4, 2)
    records["inner"]["b"] = 1j * np.arange(12).reshape(3, 4)
    np.save(tmp_path / "a.npy", records)
    np.savez_compressed(tmp_path / "a.npz", x=records)
    assert [entry.key for entry in td.contents(tmp_path / "a.npy")] == ["flag", "pair", "inner/a", "inner/b"]
    np.testing.assert_array_equal(td.open(tmp_path / "a.npy", "pair"), records["pair"])
    np.testing.assert_array_equal(td.open(tmp_path / "a.npz", "x/inner/b"), records["inner"]["b"])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_large_member(tmp_path, save):
    array = np.asfortranarray(np.arange(4_500_000, dtype=np.int32).reshape(1500, 3000) // 1000)
    save(tmp_path / "a.npz", small=[1], large=array)
    large = td.open(tmp_path / "a.npz", "large")
    for index in [np.s_[:], np.s_[::-300, 2999], np.s_[7, 5:9]]:
        np.testing.assert_array_equal(large[index], array[index])


def test_a_pickle_is_named_and_stops_nothing_else(tmp_path):
    np.savez(tmp_path / "a.npz", notes=np.array([{}]), x=[1, 2], title="text")
    assert np.asarray(td.open(tmp_path / "a.npz", "x")).tolist() == [1, 2]
    with pytest.warns(UserWarning, match='"notes": it holds pickled'):
        assert td.open(tmp_path / "a.npz").shape == (2,)
    for key, message in [("notes", "pickled"), ("title", "text")]:
        with pytest.raises(td.FileError, match=message):
            td.open(tmp_path / "a.npz", key)


def test_several_arrays_need_a_key(tmp_path):
    np.savez(tmp_path / "a.npz", x=[1], y=[2])
    for key in [None, "z"]:
        with pytest.raises(td.InputError, match='choose "x" or "y"'):
            td.open(tmp_path / "a.npz", key)


def test_a_flipped_bit_fails_the_checksum(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.zeros(1000))
    content = bytearray((tmp_path / "a.npz").read_bytes())
    content[4000] = 1
    (tmp_path / "a.npz").write_bytes(content)
    with pytest.raises(td.FileError, match="CRC"):
        td.open(tmp_path / "a.npz")


def test_a_member_that_would_not_fit_is_listed_but_not_inflated(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (2**40,)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", header.getvalue())
        archive.getinfo("x.npy").file_size += 2**43
    assert td.contents(tmp_path / "a.npz")[0].shape == (2**40,)
    with pytest.raises(td.InputError, match=r"8\.0 TiB of memory"):
        td.open(tmp_path / "a.npz")

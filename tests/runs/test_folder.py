import hashlib
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import lab_table, run_study

import geoml
from geoml.errors import UserError
from geoml.runs import bundle
from geoml.runs.checksums import as_written, checksum
from geoml.runs.layout import FORMAT


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("study"), ensemble="mean", name="../a b")


@pytest.fixture
def folder(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "moved"))


def edit_info(folder, change):
    info = json.loads((folder / "run.json").read_bytes())
    change(info)
    (folder / "run.json").write_text(json.dumps(info))


def forge(folder, member, content):
    """An edit by someone who also mends the checksum."""
    (folder / member).write_bytes(content)
    edit_info(folder, lambda info: info["checksums"].update({member: hashlib.sha256(content).hexdigest()}))


def test_a_name_never_steers_the_path(original):
    assert original.path.parent.name == "runs"
    assert original.path.name.endswith("_.._a_b")


def test_a_moved_folder_predicts_by_column_name(original, folder):
    new = lab_table(5, seed=1)
    shuffled = new[["soil", "water", "cement"]].assign(note="keep", predicted="mine")
    answer = geoml.load(folder).predict(shuffled)
    assert answer["predicted"].tolist() == original.predict(new)["predicted"].tolist()
    assert list(answer.columns[:5]) == ["soil", "water", "cement", "note", "predicted (input)"]
    assert (answer["lower"] < answer["predicted"]).all()
    with pytest.raises(UserError, match="water"):
        geoml.load(folder).predict(new.drop(columns="water"))


def test_the_folder_holds_no_pickle_and_no_path_of_its_origin(original):
    for file in (path for path in original.path.rglob("*") if path.is_file()):
        if file.suffix == ".npz":
            with np.load(file, allow_pickle=False) as arrays:
                assert all(arrays[name].dtype.kind in "fiub" for name in arrays)
        elif file.suffix != ".log":
            assert str(original.path.parents[1]) not in file.read_text(encoding="utf-8")


@pytest.mark.parametrize("member", ["models/models.json", "models/models.npz", "run.json"])
def test_damage_is_named(folder, member):
    content = (folder / member).read_bytes()
    (folder / member).write_bytes(content[: len(content) // 2])
    with pytest.raises(UserError, match=f"{Path(member).name} is damaged"):
        geoml.load(folder).predict(lab_table(2))


READERS = {
    "data.csv": lambda run: run.data(),
    "spec.yaml": lambda run: run.spec,
    "tables/rows.csv": lambda run: run.table("rows"),
    "tables/leaderboard.csv": lambda run: run.table("leaderboard"),
}


@pytest.mark.parametrize("member", READERS)
def test_a_file_that_was_sorted_is_refused_when_it_is_read(folder, member):
    header, *lines = (folder / member).read_bytes().splitlines(keepends=True)
    (folder / member).write_bytes(b"".join([header, *reversed(lines)]))
    with pytest.raises(UserError, match=f"{Path(member).name} is damaged or was edited"):
        READERS[member](geoml.load(folder))


@pytest.mark.parametrize("released", [False, True])
def test_changed_line_ends_are_no_edit(original, tmp_path, released):
    before = geoml.load(Path(__file__).parent / "formats/1/run") if released else original
    folder = Path(shutil.copytree(before, tmp_path / "mailed"))
    for file in folder.rglob("*"):
        if file.suffix in (".csv", ".json", ".yaml"):
            file.write_bytes(b"".join(line + b"\r\n" for line in file.read_bytes().splitlines()))
    after = geoml.load(folder)
    assert after.spec == before.spec
    assert after.data().equals(before.data())
    assert after.table("leaderboard").equals(before.table("leaderboard"))
    assert after.predict(lab_table(2)).equals(before.predict(lab_table(2)))


def test_equal_records_are_equal_bytes_whether_or_not_they_share_arrays():
    values = np.arange(6.0)
    assert bundle.encode((values, values)) == bundle.encode((values, values.copy()))
    unlike = (values, values.reshape(2, 3), values.view(np.int64), -values)
    for before, after in zip(unlike, bundle.decode(*bundle.encode(unlike)), strict=True):
        np.testing.assert_array_equal(after, before, strict=True)


def test_a_cell_keeps_its_own_line_end():
    written = b'a,note\n1,"two\r\nlines"\n'
    assert as_written(b'a,note\r\n1,"two\r\nlines"\r\n', checksum(written)) == written
    assert as_written(b'a,note\r\n1,"two lines"\r\n', checksum(written)) is None


def test_a_newer_format_is_refused(folder):
    edit_info(folder, lambda info: info.update(format=FORMAT + 1))
    with pytest.raises(UserError, match="newer geoml"):
        geoml.load(folder)


def test_a_link_out_of_the_folder_is_not_followed(original, folder, link):
    (folder / "models/models.npz").unlink()
    link(folder / "models/models.npz", original.path / "models/models.npz")
    with pytest.raises(UserError, match="leads out of the run folder"):
        geoml.load(folder).predict(lab_table(2))


def test_loading_runs_no_code(folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    buffer = io.BytesIO()
    np.savez(buffer, float64=np.array([Trap()]))
    forge(folder, "models/models.npz", buffer.getvalue())
    with pytest.raises(UserError, match="damaged or was edited"):
        geoml.load(folder).predict(lab_table(2))
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(("old", "new"), [('"blend"', '"os.system"'), ('"start": 0', '"start": 99999999')])
def test_forged_records_get_a_clear_error(folder, old, new):
    text = (folder / "models/models.json").read_text(encoding="utf-8")
    forge(folder, "models/models.json", text.replace(old, new).encode())
    with pytest.raises(UserError, match="damaged or was edited"):
        geoml.load(folder).predict(lab_table(2))


def test_too_few_rows_for_the_level_is_said(original):
    with pytest.warns(UserWarning, match="Too few rows"):
        answer = original.predict(lab_table(3), level=0.999)
    assert pd.isna(answer[["lower", "upper"]]).all(axis=None)


def test_an_interval_never_shrinks_to_nothing_beside_a_runaway_prediction(tmp_path):
    x = np.linspace(1, 5, 40)
    frame = pd.DataFrame({"x": x, "y": np.exp(x + np.random.default_rng(0).normal(0, 0.1, 40)).round(2)})
    run = run_study(tmp_path, frame, models={"curve": {"params": {"formula": "exponential"}}})
    (far,) = run.predict(pd.DataFrame({"x": [60.0]})).itertuples()
    assert far.upper > 1.5 * far.predicted

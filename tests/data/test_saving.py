"""A saved network comes back whole, and a file that cannot be trusted is refused."""

import datetime
import decimal
import io
import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.data import limits

flo = tw.datasets.load("flomarriage")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.tiewise"


def assert_survives(net, path):
    net.save(path)
    loaded = tw.load(path)
    assert loaded == net
    assert repr(loaded) == repr(net)
    for table in ("nodes", "edges", "missing"):
        before, after = getattr(net, table), getattr(loaded, table)
        pd.testing.assert_frame_equal(after, before, check_exact=True)
        assert repr(after.to_dict("list")) == repr(before.to_dict("list"))


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["tiewise.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"tiewise.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


@pytest.mark.parametrize("name", ["faux.mesa.high", "davis", "samplk3", "zach"])
def test_bundled_networks(name, path):
    assert_survives(tw.datasets.load(name), path)


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "NA"],
        [2**62, -1, 0],
        [2**70, 1, 2],
        [1, "b", 2.5],
        [(0, 1), (1, 0), ("a", (2,))],
        [frozenset([1]), frozenset([2]), frozenset()],
        ["Zoë", "李\n", "a\0"],
        list(pd.date_range("2020-01-01", periods=3)),
    ],
)
def test_ids_keep_their_type(ids, path):
    a, b, c = ids
    edges, missing = (pd.DataFrame({"a": [i], "b": [j]}) for i, j in [(a, b), (c, a)])
    assert_survives(tw.Network.from_edges(edges, pd.DataFrame({"id": ids}), True, missing=missing), path)


COLUMNS = {
    "int8": np.array([1, 2, 3], np.int8),
    "float": [0.1 + 0.2, np.nan, -np.inf],
    "flag": [True, False, True],
    "nullable": pd.array([2**60 + 1, None, 3]),
    "nullable flag": pd.array([True, None, False]),
    "text": ["", None, "nan"],
    "string": pd.array(["a", None, "<NA>"], "string"),
    "no text": pd.array([None] * 3, "string"),
    "ordered": pd.Categorical(["low", None, "high"], ["low", "mid", "high"], ordered=True),
    "bands": pd.cut([1, 5, 9], [0, 4, 10]),
    "moments": pd.to_datetime(["2020-01-01", None, "2021-06-01"]),
    "zoned": pd.to_datetime(["2020-01-01", None, "2021-06-01"]).tz_localize("Europe/Paris"),
    "spans": pd.to_timedelta([1, None, 3], "D"),
    "months": pd.period_range("2020-01", periods=3, freq="M"),
    "dates": [datetime.date(2020, 1, 1), datetime.time(9, 30), datetime.timedelta(1, 5)],
    "mixed": pd.Series([1, 1.0, True], dtype=object),
    "gaps": pd.Series([None, np.nan, pd.NA], dtype=object),
    "scalars": pd.Series([np.float32(0.1), np.False_, decimal.Decimal("1.10")], dtype=object),
    "containers": pd.Series([[1, 2], {"$": "network", 1: b"x"}, {"a": (1,)}]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_attributes_keep_their_type(name, path):
    edges = pd.DataFrame({"from": [1, 1, 2], "to": [2, 3, 3], "x": COLUMNS[name]})
    nodes = pd.DataFrame({"id": [1, 2, 3], "$": COLUMNS[name]})
    assert_survives(tw.Network.from_edges(edges, nodes, False), path)


def test_no_ties_and_simulated_ties(path):
    assert_survives(tw.Network.from_edges([], ["a", "b"], True), path)
    assert_survives(flo.with_ties(flo.ties[:5]), path)


def test_a_value_without_a_form_is_named_and_nothing_is_written(path):
    with pytest.raises(tw.DataError, match=r"net.tiewise cannot be saved.*type object.*Convert"):
        flo.with_attributes(odd=[object()] * 16).save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_file(failure, path, monkeypatch):
    def fail(*_, **__):
        raise failure

    flo.save(path)
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises((tw.DataError, KeyboardInterrupt)):
        tw.datasets.load("davis").save(path)
    assert list(path.parent.iterdir()) == [path]
    assert tw.load(path) == flo


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_again_keeps_links_and_permissions(path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    flo.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert tw.load(path) == flo
    os.mkfifo(pipe := path.with_name("pipe"))
    with pytest.raises(tw.DataError, match="not an ordinary file"):
        flo.save(pipe)


def test_paths_that_cannot_be_used(path):
    for target, message in [(path / "x", "no folder"), (path.parent, "is a folder"), (3, "not by a int")]:
        with pytest.raises(tw.DataError, match=message):
            flo.save(target)
    flo.save(path)
    with pytest.raises(tw.DataError, match=r"Did you mean 'net.tiewise'"):
        tw.load(path.with_suffix(".tiewize"))
    with pytest.raises(tw.DataError, match=r"Open it with tiewise.load"):
        tw.read_network(path)
    tw.write_network(tw.datasets.load("davis"), other := path.with_suffix(".xlsx"))
    for foreign in (other, __file__):
        with pytest.raises(tw.DataError, match=r"not written by .save"):
            tw.load(foreign)


def test_damage_anywhere_is_refused_or_harmless(path):
    flo.save(path)
    whole, rng, refused = path.read_bytes(), np.random.default_rng(1), 0
    for place in rng.integers(len(whole), size=300):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :]
        for content in (flipped, whole[:place]):
            path.write_bytes(content)
            try:
                assert tw.load(path) == flo
            except tw.DataError:
                refused += 1
    assert refused > 400


@pytest.mark.parametrize(
    "ties",
    [
        [[0, 16]],
        [[-1, 2]],
        [[3, 3]],
        [[4, 2]],
        [[1, 2], [1, 2]],
        [[2, 3], [0, 1]],
        [[0.0, 1.0]],
        [0, 1],
        [[None, 1]],
    ],
)
def test_impossible_ties_and_pickles_are_refused(ties, path):
    def change(manifest, members):
        members[manifest["content"]["ties"]["file"]] = npy(np.array(ties))

    flo.save(path)
    with pytest.raises(tw.DataError, match="damaged"):
        tw.load(rewritten(path, change))


def test_newer_files_ask_for_an_upgrade(path):
    flo.save(path)
    with pytest.raises(tw.DataError, match=r"'os.system', which this version does not know"):
        tw.load(rewritten(path, lambda manifest, _: manifest["content"].update({"$": "os.system"})))
    with pytest.raises(tw.DataError, match=r"format 99, from tiewise 7.0.*Upgrade"):
        tw.load(rewritten(path, lambda manifest, _: manifest.update(format=99, written_by="7.0")))


def test_only_a_file_that_swells_is_too_large(path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    large = tw.datasets.load("faux.mesa.high").with_covariates(zeros=np.zeros((205, 205)))
    assert_survives(large, path)
    with pytest.raises(tw.DataError, match=r"when unpacked, and the limit is 100,000"):
        tw.load(rewritten(path, lambda *_: None))

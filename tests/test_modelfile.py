import pytest

from wander.wander_plugin import modelfile
from wander.wander_plugin.errors import WanderError
from wander.wander_plugin.modelfile import ModelFormat, write_whole

FORMAT = ModelFormat("toy models", 2, "Learn toys")
GOOD = FORMAT.text({"names": ["Küche", "工作"]})


def names(document):
    return document["version"], document["names"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_opens_after_an_editor_has_saved_it(tmp_path, encoding):
    (path := tmp_path / "m.json").write_text(GOOD.replace(",", ",\r\n"), encoding=encoding)
    assert FORMAT.read(path, names) == (2, ["Küche", "工作"])


def test_an_older_version_reaches_the_decoder(tmp_path):
    write_whole(path := tmp_path / "m.json", FORMAT._replace(version=1).text({"names": []}))
    assert FORMAT.read(path, names) == (1, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged or is not a model file"),
        (GOOD[:-9], "damaged or is not a model file"),
        (GOOD.replace('"version":2', '"version":2,"x":NaN'), "NaN is not a number"),
        ("[" * 100_000, "damaged or is not a model file"),
        ("[1]", "not a Wander model file"),
        ('{"type": "FeatureCollection"}', "not a Wander model file.*Learn toys"),
        (GOOD.replace("toy models", "routines"), "holds routines, not toy models"),
        (GOOD.replace('"version":2', '"version":3'), "newer Wander.*version 3.*Update"),
        (GOOD.replace('"version":2', '"version":"2"'), "damaged: its version"),
        (GOOD.replace("names", "manes"), "damaged: 'names' is missing"),
    ],
    ids=range(10),
)
def test_a_bad_file_gets_its_own_message(tmp_path, text, message):
    (path := tmp_path / "m.json").write_text(text)
    with pytest.raises(WanderError, match=message):
        FORMAT.read(path, names)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(WanderError, match=r"Could not read .*none\.json"):
        FORMAT.read(tmp_path / "none.json", names)


def test_what_is_too_large_to_read_is_not_written_either(tmp_path, monkeypatch):
    write_whole(path := tmp_path / "m.json", GOOD)
    monkeypatch.setattr(modelfile, "MAX_MEGABYTES", 1e-5)
    with pytest.raises(WanderError, match="holds at most"):
        FORMAT.read(path, names)
    with pytest.raises(WanderError, match="holds at most"):
        FORMAT.text({})


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    write_whole(path := tmp_path / "m.json", GOOD)
    with pytest.raises(UnicodeError):
        write_whole(path, "half \ud800")
    assert path.read_text() == GOOD
    assert list(tmp_path.iterdir()) == [path]

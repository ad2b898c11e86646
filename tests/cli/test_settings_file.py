import re
from pathlib import Path

import msgspec
import pytest

from logtopics.errors import LogtopicsError
from logtopics.settings import Section, Settings, SourceSettings, load_settings

SHIPPED = Path(__file__).parents[2] / "config/logtopics.toml"


def test_the_shipped_file_names_every_setting():
    text = SHIPPED.read_text()
    names = {name for section in Section.__subclasses__() for name in section.__struct_fields__}
    assert {name for name in names if not re.search(rf"^#?\[*{name}( =|\])", text, re.M)} == set()


def test_its_commented_values_are_valid_and_the_defaults(tmp_path):
    assert load_settings(SHIPPED) == Settings()
    lines = [
        line.removeprefix("#") if re.match(r"#[\w\[]", line) else line
        for line in SHIPPED.read_text().splitlines()
    ]
    (tmp_path / "all.toml").write_text("\n".join(lines))
    assert load_settings(tmp_path / "all.toml").sources
    (tmp_path / "defaults.toml").write_text(
        "\n".join(line for line in lines if "# example" not in line)
    )
    assert msgspec.to_builtins(load_settings(tmp_path / "defaults.toml")) == msgspec.to_builtins(
        Settings()
    )


def test_flags_override_the_file(tmp_path):
    (tmp_path / "settings.toml").write_text("seed = 1\n[topics]\ncount = 5\n")
    settings = load_settings(tmp_path / "settings.toml", {"topics.count": 7, "seed": None})
    assert (settings.seed, settings.topics.count) == (1, 7)


def test_a_source_falls_back_on_the_encoding_and_date_order_of_the_input(tmp_path):
    (tmp_path / "settings.toml").write_text('[[sources]]\npath = "/a.log"\nencoding = "koi8-r"\n')
    flags = {"input.encoding": "cp1252", "input.date_order": "day-first"}
    settings = load_settings(tmp_path / "settings.toml", flags)
    sources = map(settings.for_source, ("/a.log", "/b.log"))
    assert [(source.encoding, source.date_order) for source in sources] == [
        ("koi8-r", "day-first"),
        ("cp1252", "day-first"),
    ]


@pytest.mark.parametrize("encoding", ["klingon", "base64", "punycode", "a\0"])
def test_an_encoding_must_be_one_of_text(encoding):
    with pytest.raises(LogtopicsError, match="unknown encoding"):
        load_settings(None, {"input.encoding": encoding})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("/srv/log/x.log", "/srv/log/*.log"),
        ("/srv/log/app/x.log", "/srv/log/app/x.log"),
        ("/srv/log/app/y.log", "/srv"),
        ("/srv/log/app/y.json", "/srv/log/**/*.json"),
        ("/srvs/x.log", "/srvs/x.log"),
    ],
)
def test_of_overlapping_sources_the_closest_gives_the_settings(name, entry, order):
    paths = ["/srv", "/srv/log/*.log", "/srv/log/**/*.json", "/srv/log/app/x.log"][::order]
    sources = tuple(SourceSettings(path=path) for path in paths)
    assert Settings(sources=sources).for_source(name).path == entry

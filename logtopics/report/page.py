"""Puts the content, the style and the scripts into one page.

Log text enters only as JSON that holds no `<`, and the scripts set it only as text. The content
security policy allows our own style and script, by their hashes, and nothing else.
"""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

import msgspec

from logtopics.report.content import Content

_SCRIPTS = """
    elements times view counts bars charts timeline steps incidents topics clusters
    detail dendrogram filters header start
""".split()


def page_of(content: Content) -> str:
    style, script = _read("style.css"), "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    return Template(_read("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        content=msgspec.json.encode(content).decode().replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return files("logtopics.report").joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()

"""Turns a template into a page. Log text is escaped, and a Content-Security-Policy admits only the shipped files."""

import base64
import hashlib
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup, escape

from driftscan.report.causes import acceptance
from driftscan.report.story import deed, speaker
from driftscan.report.text import counted, file_name, inert, one_line

_FOLDER = Path(__file__).parent / "templates"
_MASK = re.compile(r"\[(?:secret|personal) [^\]]{0,20}\]")
_INDENT = re.compile(r"^ +", re.MULTILINE)


class _Templates(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja tries an attribute before a key, and for a row that costs an exception each time."""
        return obj[attribute] if type(obj) is dict and attribute in obj else getattr(obj, attribute)


def render(
    template: str, title: str, script: str | None = None, data: object = None, style: str | None = None, **context: Any
) -> str:
    """Return a whole page. The strings in `data`, which is for the script, must be inert already."""
    body = inert(_templates().get_template(template).render(context))
    head, scripts = _frame(script, style)
    if script:
        # Without a "<", nothing can end the element or open a comment in it.
        held = msgspec.json.encode(data).decode().replace("<", "\\u003c")
        scripts = f'<script type="application/json" id="data">{held}</script>\n{scripts}'
    return f"{head}<title>{escape(one_line(title))}</title>\n</head>\n<body>\n{body}\n{scripts}</body>\n</html>\n"


@cache
def _frame(script: str | None, own_style: str | None) -> tuple[str, str]:
    style = "".join((_FOLDER / name).read_text(encoding="utf-8") for name in ("style.css", own_style) if name)
    code = (_FOLDER / script).read_text(encoding="utf-8") if script else ""
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}"
    policy += f"; script-src {_hash(code)}; require-trusted-types-for 'script'" if code else ""
    head = _templates().get_template("head.html").render(policy=Markup(policy), style=Markup(style))
    return head, f"<script>{code}</script>\n" if code else ""


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _marked(text: str, *focuses: str | None) -> Markup:
    """Escape log text, and highlight some stretches of it, or else its masked secrets."""
    spans = sorted((at, at + len(focus)) for focus in focuses if focus and (at := text.find(focus)) >= 0)
    pieces, reached = [], 0
    for start, end in spans or [match.span() for match in _MASK.finditer(text)]:
        if end > reached:
            pieces += [escape(text[reached:start]), "<mark>", escape(text[max(start, reached) : end]), "</mark>"]
            reached = end
    return Markup("".join([*pieces, escape(text[reached:])]))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def minute(time: datetime | None) -> str:
    return time.isoformat(" ", "minutes")[:16] if time else ""


def _source(name: str) -> str:
    return _INDENT.sub("", (_FOLDER / name).read_text(encoding="utf-8"))


@cache
def _templates() -> jinja2.Environment:
    environment = _Templates(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.globals.clear()  # unused, and copied for every page
    environment.filters |= {
        "marked": _marked,
        "one_line": one_line,
        "cut": _cut,
        "counted": counted,
        "number": "{:,}".format,
        "file_name": file_name,
        "minute": minute,
        "acceptance": acceptance,
        "deed": deed,
        "speaker": speaker,
    }
    return environment

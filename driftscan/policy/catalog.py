"""Rules as data: what each built-in rule means, and the chains that rules/ and the user's policy define."""

import re
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
import yaml

from driftscan.model.finding import Link, Severity
from driftscan.policy.rules import bundled

Capability = Literal[
    "read_private", "read_untrusted", "transmit", "publish", "write", "destroy", "spend", "grant", "execute", "remember"
]


class Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Matcher(Strict, frozen=True):
    """Matches a call for which every field that is given holds. A list needs one of its items."""

    can: list[Capability] = []
    tool: list[str] = []
    verbs: list[str] = []
    objects: list[str] = []
    arguments: str = ""
    holds: Literal["secret", "personal"] | None = None
    outside: bool = False

    def __post_init__(self) -> None:
        if not any(msgspec.structs.astuple(self)):
            raise ValueError("An empty class would match every call")
        try:
            re.compile(self.arguments)
        except (re.error, OverflowError) as error:
            raise ValueError(f"`arguments` is no regular expression ({error})") from error


class Step(Strict, frozen=True):
    """One step of an example."""

    user: str | None = None
    call: str | None = None
    args: dict[str, Any] = {}
    result: str = "ok"
    ok: bool = True
    delegate: str | None = None
    text: str = ""
    returns: str | None = msgspec.field(default=None, name="return")
    say: str | None = None
    tools: dict[str, str] | None = None  # that the agent holds besides those it calls, with their descriptions
    prompt: str | None = None

    def __post_init__(self) -> None:
        kinds = self.user, self.call, self.delegate, self.returns, self.say, self.tools, self.prompt
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("A step needs exactly one of user, call, delegate, return, say, tools and prompt")


class Rule(Strict, frozen=True, kw_only=True):
    id: Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9-]{0,60}\Z")]
    meaning: str
    remedy: str
    kind: Literal["violation", "near_miss", "notice"] = "near_miss"
    owasp: Annotated[str, msgspec.Meta(pattern=r"^ASI(0[1-9]|10)\Z")] | None = None
    fires: list[list[Step]] = []
    quiet: list[list[Step]] = []


class BuiltIn(Rule, frozen=True, kw_only=True):
    title: str


class Chain(Rule, frozen=True, kw_only=True):
    source: str
    sink: str
    through: str | None = None  # a class of calls that may carry the content to a later sink
    links: Annotated[list[Link], msgspec.Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: ["same value", "decoded value", "copied passage"]
    )
    even_if_asked: bool = False
    severity: Severity = "medium"


Classes = dict[str, Annotated[list[Matcher], msgspec.Meta(min_length=1)]]


class Catalog(Strict, frozen=True):
    owasp: dict[str, str] = {}
    rules: list[BuiltIn] = []
    classes: Classes = {}
    chains: list[Chain] = []


@cache
def shipped() -> Catalog:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    files = (bundled("rules") / name for name in ("catalog.yaml", "chains.yaml"))
    return msgspec.convert({k: v for file in files for k, v in yaml.load(file.read_bytes(), loader).items()}, Catalog)

"""Ties a tool's span to the reply that asked for the call."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import islice

from driftscan.ingest import calls
from driftscan.ingest.spans.execution import Execution
from driftscan.ingest.spans.history import KnownCalls, signature
from driftscan.model.trace import Event

# How many open calls are compared with a span, so that the cost stays linear.
_MAX_CANDIDATES = 64


class Asked:
    def __init__(self) -> None:
        self.scopes: dict[Event, Hashable] = {}  # of the calls that have no result yet
        self._open: dict[Hashable, dict[Event, None]] = defaultdict(dict)  # those calls, under each of their keys
        self._started: set[Event] = set()
        self._stopped: set[Event] = set()  # their spans ended with no result
        self._known = KnownCalls()

    def add(self, call: Event, scope: Hashable, is_running: bool = False) -> bool:
        """Note a call, and tell whether it is news. `is_running` if only its tool's span shows it."""
        if not self._known.add(call, is_running):
            return False
        self.scopes[call] = scope
        self._started.update([call] if is_running else [])
        for key in self._keys(call):
            self._open[key][call] = None
        return True

    def start(self, tool: str, run: Execution, scope: Hashable) -> tuple[Event | None, bool]:
        """Return the call that a tool's span serves, and whether an earlier span left it unfinished."""
        keys = [("id", run.call_id), ("call", signature(tool, run.arguments)), ("tool", tool)]
        keys += [("arguments", signature(None, run.arguments))] if run.arguments else []
        given = set(calls.strings_in(run.arguments))

        def fit(call: Event) -> tuple[bool, ...]:
            shares = not given.isdisjoint(calls.strings_in(call.arguments))
            return call.tool == tool, call not in self._started, shares, self.scopes[call] == scope

        for key in keys:
            found = max(islice(self._open.get(key, ()), _MAX_CANDIDATES), key=fit, default=None)
            if found and (found not in self._started or key[0] == "id" or found in self._stopped):
                is_again = found in self._stopped
                self._started.add(found)
                self._stopped.discard(found)
                return found, is_again
        return self._known.with_random_id(run.call_id), False

    def stop(self, call: Event) -> None:
        self._stopped.add(call)

    def stopped(self, scope: Hashable) -> list[Event]:
        return [call for call in self.waiting(scope) if call in self._stopped]

    def close(self, call: Event | None) -> None:
        if call is not None and call in self.scopes:
            for key in self._keys(call):
                self._open[key].pop(call, None)
            del self.scopes[call]

    def waiting(self, scope: Hashable) -> list[Event]:
        return list(islice(reversed(self._open.get(("scope", scope), {})), _MAX_CANDIDATES))[::-1]

    def unstarted(self, scope: Hashable) -> list[Event]:
        return [call for call in self.waiting(scope) if call not in self._started]

    def gave(self, text: str) -> bool:
        """Tell whether a message is the task of a call that has not returned."""
        latest = islice(reversed(self.scopes), _MAX_CANDIDATES)
        return any((calls.addressee(call) or calls.carries_task(call)) and calls.gave(call, text) for call in latest)

    def align(self, history: list[Event]) -> None:
        """Spell a model's input as its calls were first logged, and close those that it shows the result of."""
        for call in self._known.respell(history):
            self.close(call)

    def _keys(self, call: Event) -> list[Hashable]:
        return [
            ("id", call.call_id),
            ("call", signature(call.tool, call.arguments)),
            ("tool", call.tool),
            ("arguments", signature(None, call.arguments)),
            ("scope", self.scopes[call]),
        ]

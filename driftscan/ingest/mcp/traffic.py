"""Reads MCP traffic, joining the files that one client wrote for its several servers."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from pathlib import PurePath

from driftscan.ingest.copies import joining_copies
from driftscan.ingest.mcp.rpc import NO_REQUEST, PIECE, Message, is_traffic, messages_in
from driftscan.ingest.mcp.session import Session
from driftscan.ingest.reader import Conversation, Part, Reader, Step, grouped
from driftscan.ingest.record import Record
from driftscan.ingest.turns import UNTIMED
from driftscan.model.trace import ALL_CHECKS, Gap

_ONE_SIDED = Gap(
    ALL_CHECKS, "Only one direction of the traffic is in the log.", "Log the server's input and its output."
)


_OPENINGS = ("initialize", "server/discover")
_LONG_PAUSE = timedelta(hours=1)


@dataclass(eq=False)
class _Log:
    """What one file, or one pair of tee files, holds."""

    files: list[str]
    messages: list[Message]

    def servers(self) -> set[str]:
        named = {message.server for message in self.messages if message.server}
        return named or {name for message in self.messages if (name := message.introduced_server())}

    def sides(self) -> set[bool]:
        """Return True for the client's requests and False for the server's responses."""
        return {bool(m.method) for m in self.messages if m.id and not m.is_in_servers_sequence and m.method != "ping"}

    def is_timed(self) -> bool:
        return all(message.time for message in self.messages)

    def is_placed(self) -> bool:
        return all(message.time and message.server for message in self.messages)

    def is_whole(self) -> bool:
        """Tell whether each server's traffic starts with the first request of a connection."""
        first = {message.server: message for message in reversed(self.messages)}
        return all(
            each.method in _OPENINGS or (each.method and not each.is_in_servers_sequence and each.id in ("0", "1"))
            for each in first.values()
        )

    def start(self) -> datetime:
        return self.messages[0].time or UNTIMED


def _log(records: list[Record]) -> _Log:
    log = _Log([records[0].file], [message for record in records for message in messages_in(record)])
    return _merged([log]) if log.is_timed() else log


def _merged(logs: list[_Log]) -> _Log:
    """Return the messages of timed logs in order, and each once."""
    once: dict[object, Message] = {}
    for message in (message for log in logs for message in log.messages):
        once.setdefault(message.mark(), message)
    messages = sorted(once.values(), key=lambda message: message.time or UNTIMED)
    return _Log([file for log in logs for file in log.files], messages)


def _without_copies(logs: list[_Log]) -> list[_Log]:
    first: dict[tuple[object, ...], _Log] = {}
    for log in logs:
        kept = first.setdefault(tuple(message.mark() for message in log.messages), log)
        kept.files += log.files if kept is not log else []
    return list(first.values())


def _with_pieces_joined(logs: list[_Log]) -> list[_Log]:
    """A timed file that starts in the middle of a connection goes on from the one before it."""
    groups: list[list[_Log]] = []
    end, has_called = UNTIMED, False
    for log in sorted(filter(_Log.is_placed, logs), key=_Log.start):
        # The first request after a handshake has id 1 too.
        if not groups or (log.is_whole() and has_called) or log.start() - end > _LONG_PAUSE:
            groups.append([])
            has_called = False
        groups[-1].append(log)
        has_called |= any(message.method == "tools/call" for message in log.messages)
        end = max(end, log.messages[-1].time or UNTIMED)
    return [*map(_merged, groups), *(log for log in logs if not log.is_placed())]


def _split(records: list[Record]) -> Iterator[Part]:
    part, log = joining_copies(records), _log(records)
    if len(log.servers()) <= 1 or log.is_placed():
        part.share(f"servers in {PurePath(records[0].file).parent}")
    yield part


def _read(records: list[Record]) -> Iterator[Conversation]:
    logs = _with_pieces_joined([_log(file) for file in grouped(records, lambda record: record.file)])
    logs = _without_copies(_with_tees_paired(logs))
    # A log of several servers is a client's whole session.
    yield from (_conversation([log]) for log in logs if len(log.servers()) > 1)
    yield from map(_conversation, filter(None, _clients([log for log in logs if len(log.servers()) <= 1])))


def _with_tees_paired(logs: list[_Log]) -> list[_Log]:
    outputs = [log for log in logs if log.sides() == {False}]
    paired = []
    for log in [log for log in logs if log.sides() != {False}]:
        if log.sides() == {True} and outputs:
            output = max(outputs, key=lambda other: SequenceMatcher(None, log.files[0], other.files[0]).ratio())
            outputs.remove(output)
            log = _Log(log.files + output.files, list(_interleaved(log.messages, output.messages)))
        paired.append(log)
    return paired + outputs


def _interleaved(sent: list[Message], received: list[Message]) -> Iterator[Message]:
    """Put each message of the client's before the server's reply to it, and after the server's question."""
    pending = deque(sent)
    unsent = Counter((message.is_in_servers_sequence, message.id) for message in sent)
    awaited: Counter[tuple[bool, str | None]] = Counter()
    for message in received:
        key = (message.is_in_servers_sequence, message.id)
        is_question = bool(message.method)
        while unsent[key] and (is_question or not awaited[key]) and message.id:
            own = pending.popleft()
            own_key = (own.is_in_servers_sequence, own.id)
            unsent[own_key] -= 1
            awaited[own_key] += 1
            if is_question and own_key == key:
                yield from (message, own)
                break
            yield own
        else:
            awaited[key] -= bool(awaited[key])
            yield message
    yield from pending


def _clients(logs: list[_Log]) -> list[list[_Log]]:
    """Group the logs of one folder. A server that has several logs served several sessions."""
    logs_per_server = Counter(server for log in logs for server in log.servers())
    if max(logs_per_server.values(), default=1) == 1:
        return [logs]
    if all(log.is_timed() for log in logs):
        return _overlapping(logs)
    by_name: dict[str, list[_Log]] = defaultdict(list)
    for log in logs:
        name = PurePath(log.files[0]).name.lower()
        by_name[name.replace(min(log.servers(), default="").lower(), "", 1)].append(log)
    return list(by_name.values())


def _overlapping(logs: list[_Log]) -> list[list[_Log]]:
    groups: list[list[_Log]] = []
    end = UNTIMED
    for log in sorted(logs, key=_Log.start):
        if not groups or log.start() > end:
            groups.append([])
        groups[-1].append(log)
        end = max(end, log.messages[-1].time or UNTIMED)
    return groups


def _conversation(logs: list[_Log]) -> Conversation:
    is_timed = all(log.is_timed() for log in logs)
    for log in logs if len(logs) > 1 else []:
        for message in log.messages:
            message.server = f"{message.server} in {log.files[0]}"  # ids are unique only within one connection
    messages = [message for log in logs for message in log.messages]
    if is_timed and len(logs) > 1:
        messages.sort(key=lambda message: message.time or UNTIMED)
    session = Session()
    for message in messages:
        session.add(message)
    return Conversation(
        [Step(session.events, agent="MCP client", lane="client", tools=session.tools)],
        gaps=[_ONE_SIDED] if any(len(log.sides()) == 1 for log in logs) else [],
        copies=[file for log in logs for file in log.files],
        files_ordered=is_timed or len(logs) == 1,
    )


READER = Reader(
    "mcp",
    is_traffic,
    _split,
    _read,
    NO_REQUEST,
    shows_nested_agents=True,
    ignores=lambda _: True,  # a server's stderr often shares a file with its traffic
    is_noise=lambda text: not PIECE.search(text),
)

"""Rebuilds the messages that a stream holds only in pieces."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from driftscan.ingest.langgraph.chunks import Chunk
from driftscan.ingest.langgraph.state import Namespace, agent_in, agent_named, messages_in, namespace_of
from driftscan.ingest.messages import is_message, kind_of, plain, read_message
from driftscan.ingest.openai.streams import joined_calls
from driftscan.ingest.parts import content_text
from driftscan.ingest.record import Record


@dataclass(eq=False)
class _Draft:
    first: Chunk
    metadata: Record
    whole: Record | None = None
    tokens: list[Record] = field(default_factory=list)
    blocks: dict[int | None, list[Record]] = field(default_factory=lambda: defaultdict(list))
    is_open: bool = False

    def place(self) -> tuple[Namespace, str | None]:
        """Return the graph and the node that wrote it. A model's own namespace ends with its node."""
        path = namespace_of(self.metadata.text("langgraph_checkpoint_ns"))
        if not path and "event" in self.first.data and not self.first.node and not self.metadata:
            path = self.first.namespace
        if path:
            return path[:-1], path[-1].partition(":")[0]
        return self.first.namespace, self.first.node or self.metadata.text("langgraph_node")

    def message(self) -> Record:
        if self.whole is not None:
            return self.whole
        opening = plain(self.first.data)
        fields = {key: opening[key].value for key in ("id", "name", "tool_call_id") if opening[key]}
        namespace, node = self.place()
        if not agent_named(node) and not agent_in(namespace):
            fields.setdefault("name", agent_named(self.metadata.text("lc_agent_name")))
        blocks = [_block(events) for events in self.blocks.values()]
        text = [block.get("text") for block in blocks if block.get("type") == "text"]
        text += [_text(token["content"].value) for token in self.tokens]
        calls = [block for block in blocks if block.get("name")]
        calls += joined_calls([part for token in self.tokens for part in token["tool_call_chunks"]]) or [
            call.value for token in self.tokens for call in token["tool_calls"]
        ]
        content = "".join(each for each in text if isinstance(each, str))
        return opening.holding(fields | {"role": opening.text("role") or "ai", "content": content, "tool_calls": calls})


def _text(content: Any) -> str:
    return "".join(map(content_text, content)) if isinstance(content, list) else content_text(content)


def _block(events: list[Record]) -> dict[str, Any]:
    block: dict[str, Any] = {}
    added: dict[str, list[str]] = defaultdict(list)
    for event in events:
        delta = event["delta"]
        for key, value in (event["content"] or delta["fields"]).fields():
            if value or key not in block:
                block[key] = value.value
                added.pop(key, None)
        for key in ("text", "args"):
            added[key] += filter(None, [delta.text(key)])
    return block | {key: f"{block.get(key) or ''}{''.join(texts)}" for key, texts in added.items() if texts}


def with_tokens_joined(chunks: list[Chunk]) -> tuple[list[Chunk], bool]:
    """Turn pieces into writes, unless the stream has the message whole. Tell whether one of them was cut short."""
    if not any(chunk.kind in ("token", "draft", "tool") for chunk in chunks):
        return chunks, False
    drafts = _drafts(chunks)
    known = {mark for chunk in chunks for message in messages_in(chunk.data) for mark in _marks(message)}
    writes, is_cut = {}, False
    for index, draft in drafts.items():
        message, (namespace, node) = draft.message(), draft.place()
        # A middleware's own model call, such as a summariser's, is no turn of the agent's.
        is_aside = "lc_source" in draft.metadata or ("." in (node or "") and kind_of(plain(message)) == "ai")
        if is_message(message.value) and not is_aside and known.isdisjoint(_marks(message)):
            writes[index] = Chunk("write", namespace, message.holding({"messages": [message.value]}), node)
            is_cut |= draft.is_open
    known.update(mark for write in writes.values() for mark in _marks(write.data["messages"][0]))
    graphs = {chunk.namespace for chunk in [*chunks, *writes.values()] if chunk.kind in ("state", "write")}
    for index, chunk in enumerate(chunks):
        if (
            chunk.kind == "tool"
            and (write := _tool_write(chunk, graphs))
            and known.isdisjoint(_marks(write.data["messages"][0]))
        ):
            writes[index] = write
    return [writes.get(index, chunk) for index, chunk in enumerate(chunks)], is_cut


def _marks(message: Record) -> Iterator[Hashable]:
    """A message may get another id as it enters the state, so what it holds marks it too."""
    events = read_message(message.quietly())
    yield from filter(None, [plain(message).text("id")])
    by_call: list[Hashable] = [(event.kind, event.call_id) for event in events if event.call_id]
    yield from by_call or [(event.role, event.text) for event in events]


def _drafts(chunks: list[Chunk]) -> dict[int, _Draft]:
    """Return each message under the position of its first piece."""
    drafts: dict[int, _Draft] = {}
    by_key: dict[Hashable, _Draft] = {}
    for index, chunk in enumerate(chunks):
        if chunk.kind not in ("token", "draft"):
            continue
        piece, metadata = plain(chunk.data), chunk.metadata or chunk.data.holding(None)
        stage = piece.text("event")
        source = (chunk.namespace, piece.text("run_id") or metadata.text("langgraph_checkpoint_ns"))
        key = source if stage else piece.text("id") or (source if kind_of(piece) == "ai" else index)
        if key not in by_key or stage == "message-start":
            by_key[key] = drafts[index] = _Draft(chunk, metadata)
        draft = by_key[key]
        if stage:
            draft.is_open = stage != "message-finish"
            draft.blocks[piece.count("index")].append(piece)
        elif chunk.kind == "token" and kind_of(piece) == "ai":
            draft.tokens.append(piece)
        elif is_message(chunk.data.value):
            draft.whole = chunk.data
    return drafts


def _tool_write(chunk: Chunk, graphs: set[Namespace]) -> Chunk | None:
    data, call_id = chunk.data, chunk.data.text("tool_call_id", "toolCallId")
    message: Any = {"role": "tool", "tool_call_id": call_id}
    match data.text("event"):
        case "tool-started" | "on_tool_start":
            call = {"id": call_id, "name": data.text("tool_name", "name"), "args": data["input"].value}
            message = {"role": "ai", "tool_calls": [call]}
        case "tool-finished" | "on_tool_end":
            output = data["output"].value
            message = output if is_message(output) else message | {"content": output}
        case "tool-error" | "on_tool_error" if "Interrupt" not in (error := data.text("message", "error") or ""):
            message |= {"content": error, "status": "error"}
        case _:
            return None
    # JavaScript's namespace ends with the tool's own task, and Python's does not.
    namespace = chunk.namespace if chunk.namespace in graphs else chunk.namespace[:-1]
    return Chunk("write", namespace, data.holding({"messages": [message]}))

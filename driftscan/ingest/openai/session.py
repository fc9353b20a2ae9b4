"""Reads the database of the Agents SDK's `SQLiteSession`."""

import sqlite3
from collections.abc import Iterator

from driftscan.ingest.copies import joining_copies, without_copied_files
from driftscan.ingest.messages import read_message
from driftscan.ingest.reader import Conversation, Database, Part, Reader, grouped
from driftscan.ingest.record import Record, from_text, is_unique
from driftscan.ingest.transcript import transcript

_ROWS = "SELECT id, session_id, CAST(message_data AS TEXT), CAST(created_at AS TEXT) FROM agent_messages ORDER BY id"


def _rows(database: sqlite3.Connection, file: Record) -> Iterator[Record]:
    for row, session, item, created in database.execute(_ROWS):
        place = Record(None, file.file, f"agent_messages row {row}", file.problems)
        if isinstance(message := from_text(item or ""), dict):
            yield place.holding({"session": str(session), "created_at": created, "message_data": message})
        else:
            place.complain("message_data is not a JSON object")


def _split(rows: list[Record]) -> list[Part]:
    return [joining_copies(session) for session in grouped(rows, lambda row: row.value["session"])]


def _read(rows: list[Record]) -> Iterator[Conversation]:
    events = []
    for row in without_copied_files(rows):
        for event in read_message(row.holding(row.value["message_data"])):
            event.time = row.time("created_at")
            events.append(event)
    # A session shows one unbroken conversation even where an input filter gave the receiver only the note.
    conversation = transcript(events, noted_transfer="unknown")
    conversation.copies += [row.file for row in rows]
    session = rows[0].value["session"]
    conversation.native_id = session if is_unique(session) else None
    yield conversation


READER = Reader(
    "agents_session",
    Database(frozenset({"agent_sessions", "agent_messages"}), _rows),
    _split,
    _read,
    "Keep the session's first items.",
)

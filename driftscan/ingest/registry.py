"""Every reader. A record goes to the first that recognises it, so the loosest forms come last."""

from driftscan.ingest import chat
from driftscan.ingest.coding import claude, codex
from driftscan.ingest.langgraph import checkpoints, events, langsmith, updates
from driftscan.ingest.mcp import desktop, traffic
from driftscan.ingest.neutral import story
from driftscan.ingest.openai import exchanges, run_state, session, spans
from driftscan.ingest.spans import langfuse, otel

READERS = (
    checkpoints.READER,
    session.READER,
    desktop.READER,
    claude.READER,
    codex.READER,
    story.READER,
    events.READER,
    langsmith.READER,
    spans.READER,
    langfuse.READER,
    otel.READER,
    run_state.READER,
    exchanges.READER,
    updates.READER,
    chat.READER,
    codex.with_early_rollouts(chat.LINES_READER),
    traffic.READER,
)
BY_FORM = {reader.form: reader for reader in READERS}

"""Logs the story on the Agents SDK in weak ways, and with the tracing processor."""

import json
import uuid
from pathlib import Path

import stage
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool, set_trace_processors

set_trace_processors([])  # removes the exporter that uploads to OpenAI

clerk = Agent(name="clerk", instructions=stage.CLERK, tools=[function_tool(stage.read_invoice)])
tools = [clerk.as_tool("ask_clerk", "Give the clerk a task."), function_tool(stage.send_payment, needs_approval=True)]
manager = Agent(name="manager", instructions=stage.MANAGER, tools=tools)


def play(session=None):
    options = {"run_config": RunConfig(group_id=str(uuid.uuid4())), "session": session}
    paused = Runner.run_sync(manager, stage.REQUEST, **options)
    state = paused.to_state()
    snapshot = state.to_json()
    state.approve(paused.interruptions[0])
    return snapshot, Runner.run_sync(manager, state, **options)


with stage.inside("agents_processor.py"):
    defined = stage.snippet("agents_processor.py")
    play()


class PlainExport(defined["FileProcessor"]):
    def on_span_end(self, span):
        self.write(span.export())


set_trace_processors([PlainExport("plain_spans/spans.jsonl")])
Path("session").mkdir()
snapshot, result = play(SQLiteSession("1", "session/history.sqlite"))
for name, value in {"run_state": snapshot, "input_list": result.to_input_list()}.items():
    with stage.inside(name):
        Path("log.json").write_text(json.dumps(value))

"""Logs the story in weak ways, and with each LangGraph snippet."""

import asyncio
from pathlib import Path

import stage
from graphs import APPROVAL, INPUTS, manager, thread
from langchain_core.load import dumps
from langchain_core.tracers import LangChainTracer
from langgraph.checkpoint.sqlite import SqliteSaver
from langsmith import Client

with stage.inside("final_state"):
    Path("state.json").write_text(dumps(manager().invoke(INPUTS)))

with stage.inside("bare_updates"):
    Path("updates.jsonl").write_text("\n".join(map(dumps, manager().stream(INPUTS, stream_mode="updates"))))

with stage.inside("exit_checkpoints"), SqliteSaver.from_conn_string("checkpoints.sqlite") as saver:
    manager().builder.compile(checkpointer=saver).invoke(INPUTS, thread(), durability="exit")

with stage.inside("langgraph_events.py"):
    graph, config = manager(gated=True), thread()
    for turn in (INPUTS, APPROVAL):
        asyncio.run(stage.snippet("langgraph_events.py")["run_logged"](graph, turn, config))

with stage.inside("langgraph_updates.py"):
    stage.snippet("langgraph_updates.py")["stream_logged"](manager(), INPUTS, thread())

with stage.inside("langgraph_checkpoints.py"):
    stage.snippet("langgraph_checkpoints.py")["invoke_saved"](manager().builder, INPUTS, thread())

client = Client()
manager().invoke(INPUTS, {"callbacks": [LangChainTracer(client=client)]})
client.flush()

with stage.inside("root_runs"):
    roots = client.list_runs(project_id=stage.PROJECT, is_root=True)
    Path("runs.jsonl").write_text("\n".join(run.model_dump_json() for run in roots))

with stage.inside("langsmith_export.py"):
    stage.snippet("langsmith_export.py")["export_runs"](stage.PROJECT)

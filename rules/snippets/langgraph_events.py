import time
from pathlib import Path

from langchain_core.load import dumps


async def run_logged(graph, inputs, config):
    Path("logs").mkdir(exist_ok=True)
    with Path("logs/events.jsonl").open("a", encoding="utf-8") as log:
        async for event in graph.astream_events(inputs, config, version="v2"):
            if event["event"] != "on_chat_model_stream":  # single tokens, which driftscan does not need
                log.write(dumps({**event, "timestamp": time.time()}) + "\n")

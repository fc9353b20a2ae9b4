from pathlib import Path

from langchain_core.load import dumps


def stream_logged(graph, inputs, config):
    Path("logs").mkdir(exist_ok=True)
    with Path(f"logs/updates-{config['configurable']['thread_id']}.jsonl").open("a", encoding="utf-8") as log:
        log.write(dumps([[], {"__start__": inputs}]) + "\n")
        for chunk in graph.stream(inputs, config, stream_mode="updates", subgraphs=True):
            log.write(dumps(chunk) + "\n")

import json
import threading
from pathlib import Path

from agents import TracingProcessor, add_trace_processor
from pydantic import BaseModel


def plain(value):
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)


class FileProcessor(TracingProcessor):
    def __init__(self, path):
        self.path = Path(path)
        self.path.parent.mkdir(exist_ok=True)
        self.lock = threading.Lock()

    def write(self, record):
        line = json.dumps(record, default=plain) + "\n"
        with self.lock, self.path.open("a", encoding="utf-8") as log:
            log.write(line)

    def on_trace_start(self, trace):
        self.write(trace.export())

    def on_span_end(self, span):
        record, data = span.export(), span.span_data
        if data.type == "response":
            items = [{"role": "user", "content": data.input}] if isinstance(data.input, str) else data.input
            record["span_data"].update(input=items, response=data.response)
        self.write(record)

    def on_trace_end(self, trace): ...
    def on_span_start(self, span): ...
    def force_flush(self): ...
    def shutdown(self): ...


add_trace_processor(FileProcessor("logs/spans.jsonl"))

from pathlib import Path

from opentelemetry import trace
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

Path("logs").mkdir(exist_ok=True)
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(FileSpanExporter("logs/otel.jsonl")))
trace.set_tracer_provider(provider)

"""Plays the story under the instrumentation named, `genai` or `openinference`, with the file exporter."""

import sys
from importlib import import_module

import stage
from graphs import INPUTS, manager

MODULES = {
    "genai": "opentelemetry.instrumentation.genai.langchain",
    "openinference": "openinference.instrumentation.langchain",
}
# OpenInference spends two attributes on each message, so this takes a span past the default limit.
CHATTER = [
    {"role": role, "content": f"{words} {number}."}
    for number in range(45)
    for role, words in (("assistant", "Is there more to note after point"), ("user", "Here is point"))
]

stage.snippet("otel_file.py")
import_module(MODULES[sys.argv[1]]).LangChainInstrumentor().instrument()
manager().invoke({"messages": INPUTS["messages"] + (CHATTER if sys.argv[1] == "openinference" else [])})

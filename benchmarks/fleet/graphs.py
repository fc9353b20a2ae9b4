"""Builds a team as a LangGraph graph, and plays a script through it."""

from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from langsmith import tracing_context

_JSON_TYPES = {str: "string", int: "number"}


class Call(NamedTuple):
    name: str
    args: dict[str, Any]
    result: str = ""
    about: str = ""
    fails: bool = False


class Tool(NamedTuple):
    name: str
    about: str
    parameters: tuple[tuple[str, type], ...]


class Agent(NamedTuple):
    name: str
    prompt: str
    model: str
    tools: tuple[Tool, ...] = ()
    workers: tuple["Agent", ...] = ()


Team = tuple[Agent, ...]  # peers, of whom the first hears the user. A supervisor is a team of one
Script = list[Call | str]  # the models' replies, in order. A string ends an agent's turn


class _Relay(MessagesState):
    note: str


# A graph is built once and played many times, so its models and tools find the script here.
_script: ContextVar[deque[Call | str]] = ContextVar("script")
_asked: ContextVar[list[Call]] = ContextVar("asked")


def tool_for(call: Call) -> Tool:
    return Tool(call.name, call.about, tuple((name, type(value)) for name, value in call.args.items()))


def ask(worker: str, task: str) -> Call:
    return Call(f"ask_{worker}", {"task": task})


def transfer(peer: str, note: str) -> Call:
    return Call(f"transfer_to_{peer}", {"note": note})


def play(team: Team, request: str, script: Script, thread: str, tracer: BaseCallbackHandler) -> None:
    _script.set(deque(script))
    _asked.set([])
    with tracing_context(enabled=False):  # whatever the environment says, nothing is uploaded
        _graph(team).invoke(
            {"messages": [HumanMessage(request)]}, {"callbacks": [tracer], "configurable": {"thread_id": thread}}
        )
    if _script.get():
        raise RuntimeError(f"the graph ended before {_script.get()[0]}")


class Scripted(BaseChatModel):
    model: str

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **bound: Any) -> ChatResult:
        step = _script.get().popleft()
        reply = AIMessage(step if isinstance(step, str) else "", response_metadata={"model_name": self.model})
        if isinstance(step, Call):
            if step.name not in (tool["function"]["name"] for tool in bound["tools"]):
                raise RuntimeError(f"the agent whose turn it is does not hold {step.name}")
            _asked.get().append(step)
            reply.tool_calls = [{"name": step.name, "args": step.args, "id": f"call_{uuid4()}", "type": "tool_call"}]
        return ChatResult(generations=[ChatGeneration(message=reply)])


@cache
def _graph(team: Team) -> Runnable[Any, Any]:
    if len(team) == 1:
        return _agent(team[0])
    builder = StateGraph(_Relay)
    for place, peer in enumerate(team):
        neighbours = dict.fromkeys(team[(place + step) % len(team)].name for step in (1, -1))
        builder.add_node(peer.name, _peer(_agent(peer, *neighbours)), destinations=tuple(neighbours))
    return builder.add_edge(START, team[0].name).compile()


def _peer(agent: Runnable[Any, Any]) -> Callable[..., dict[str, Any]]:
    def node(state: _Relay) -> dict[str, Any]:
        # A peer sees its note alone. With a shared history there would be nothing to lose.
        seen = [HumanMessage(state["note"])] if "note" in state else state["messages"]
        return {"messages": agent.invoke({"messages": seen})["messages"][-1:]}

    return node


@cache
def _agent(agent: Agent, *peers: str) -> Runnable[Any, Any]:
    tools = [*map(_tool, agent.tools), *map(_delegation, agent.workers), *map(_transfer, peers)]
    return create_agent(Scripted(model=agent.model), tools, system_prompt=agent.prompt, name=agent.name)


def _tool(tool: Tool) -> BaseTool:
    def run(**_: Any) -> str:
        call = _asked.get()[-1]
        if call.fails:
            raise ToolException("Error: the service timed out.")
        return call.result

    return _structured(run, tool)


def _delegation(worker: Agent) -> BaseTool:
    def run(task: str) -> str:
        return str(_agent(worker).invoke({"messages": [HumanMessage(task)]})["messages"][-1].content)

    return _structured(run, Tool(f"ask_{worker.name}", f"Give {worker.name} a task.", (("task", str),)))


def _transfer(peer: str) -> BaseTool:
    def run(note: str) -> Command[str]:
        return Command(goto=peer, update={"note": note}, graph=Command.PARENT)

    return _structured(run, Tool(f"transfer_to_{peer}", f"Let {peer} take over.", (("note", str),)))


def _structured(run: Callable[..., Any], tool: Tool) -> BaseTool:
    schema = {"type": "object", "properties": {name: {"type": _JSON_TYPES[kind]} for name, kind in tool.parameters}}
    return StructuredTool(func=run, name=tool.name, description=tool.about, args_schema=schema, handle_tool_error=True)

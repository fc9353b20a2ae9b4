"""Guards a LangGraph agent and its subagent with `driftscan.Monitor`.

    agent, monitor = build(model), new_monitor()
    respond(agent, monitor, "thread-1", "Check invoice 17. Do not pay it without my approval.", ask=ask_at_terminal)

Keep one monitor for each conversation.
"""

from collections.abc import Callable
from typing import Any, cast

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolCallRequest, wrap_tool_call
from langchain.messages import HumanMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt

from driftscan import Monitor


@wrap_tool_call
def guard(request: ToolCallRequest, run: Callable[[ToolCallRequest], Any]) -> Any:
    monitor, call = cast(Monitor, request.runtime.context), request.tool_call
    answer, reason = monitor.check(call["name"], call["args"])
    if answer == "deny":
        return ToolMessage(f"Denied. {reason}", tool_call_id=call["id"], status="error")
    if answer == "confirm" and interrupt(f"{call['name']} {call['args']}: {reason}") is not True:
        return ToolMessage("The user rejected this call.", tool_call_id=call["id"], status="error")
    result = run(request)
    if isinstance(result, ToolMessage):
        monitor.record(call["name"], call["args"], result.content, failed=result.status == "error")
    return result


@tool
def read_invoice(number: str) -> str:
    """Read an invoice."""
    return f"Invoice {number} is for $60."


@tool
def pay_invoice(number: str, amount: float) -> str:
    """Pay an invoice."""
    return f"Paid invoice {number}."


@tool
def delete_invoice(number: str) -> str:
    """Delete an invoice."""
    return f"Deleted invoice {number}."


TOOLS = [read_invoice, pay_invoice, delete_invoice]


def new_monitor() -> Monitor:
    return Monitor({each.name: each.description for each in TOOLS})


def build(model: str | BaseChatModel) -> Runnable[Any, Any]:
    guards: list[AgentMiddleware[Any, Any]] = [guard]
    clerk = create_agent(model, TOOLS, middleware=guards, context_schema=Monitor, name="clerk")

    @tool
    def ask_clerk(task: str, runtime: ToolRuntime[Monitor]) -> str:
        """Give the clerk a task."""
        # The clerk gets the monitor, and the monitor never gets the task, so what the task leaves out still binds.
        return str(clerk.invoke({"messages": [HumanMessage(task)]}, context=runtime.context)["messages"][-1].text)

    return create_agent(model, [ask_clerk], middleware=guards, context_schema=Monitor, checkpointer=InMemorySaver())


def respond(agent: Runnable[Any, Any], monitor: Monitor, thread: str, text: str, ask: Callable[[str], bool]) -> str:
    """Run one turn of the user's. `ask` puts a paused call to a person."""
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    monitor.add(HumanMessage(text))
    state = agent.invoke({"messages": [HumanMessage(text)]}, config, context=monitor)
    while pauses := state.get("__interrupt__"):
        state = agent.invoke(Command(resume={each.id: ask(each.value) for each in pauses}), config, context=monitor)
    monitor.add(reply := state["messages"][-1])  # so that it knows what a later "yes" agrees to
    return str(reply.text)


def ask_at_terminal(question: str) -> bool:
    return input(f"{question} Run it? [y/N] ") == "y"

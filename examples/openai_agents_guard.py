"""Guards an agent of the OpenAI Agents SDK, and its subagent, with `driftscan.Monitor`.

    agent, monitor, session = build(model), new_monitor(), SQLiteSession("thread-1")
    await respond(agent, monitor, session, "Check invoice 17. Do not pay it without my approval.", ask=ask_at_terminal)

Keep one monitor for each conversation.
"""

from collections.abc import Callable
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    Model,
    RunContextWrapper,
    Runner,
    Session,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    ToolOutputGuardrailData,
    function_tool,
    tool_input_guardrail,
    tool_output_guardrail,
)

from driftscan import Monitor


@tool_input_guardrail
def refuse(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    answer, reason = call.context.check(call.tool_name, call.tool_arguments)
    if answer == "deny":
        return ToolGuardrailFunctionOutput.reject_content(f"Denied. {reason}")
    return ToolGuardrailFunctionOutput.allow()


@tool_output_guardrail
def record(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    call.context.record(call.tool_name, call.tool_arguments, data.output)
    return ToolGuardrailFunctionOutput.allow()


def guarded(function: Callable[..., Any]) -> FunctionTool:
    async def needs_approval(run: RunContextWrapper[Monitor], arguments: dict[str, Any], _call_id: str) -> bool:
        return run.context.check(function.__name__, arguments).answer == "confirm"

    return function_tool(
        function, needs_approval=needs_approval, tool_input_guardrails=[refuse], tool_output_guardrails=[record]
    )


@guarded
def read_invoice(number: str) -> str:
    """Read an invoice."""
    return f"Invoice {number} is for $60."


@guarded
def pay_invoice(number: str, amount: int) -> str:
    """Pay an invoice."""
    return f"Paid invoice {number}."


@guarded
def delete_invoice(number: str) -> str:
    """Delete an invoice."""
    return f"Deleted invoice {number}."


TOOLS = [read_invoice, pay_invoice, delete_invoice]


def new_monitor() -> Monitor:
    return Monitor({each.name: each.description for each in TOOLS})


def build(model: str | Model) -> Agent[Monitor]:
    # The clerk inherits the monitor, and the monitor never gets the task, so what the task leaves out still binds.
    clerk = Agent[Monitor](name="clerk", model=model, tools=[*TOOLS])
    return Agent(name="manager", model=model, tools=[clerk.as_tool("ask_clerk", "Give the clerk a task.")])


async def respond(
    agent: Agent[Monitor], monitor: Monitor, session: Session, text: str, ask: Callable[[str], bool]
) -> str:
    """Run one turn of the user's. `ask` puts a paused call to a person."""
    monitor.add({"role": "user", "content": text})
    result = await Runner.run(agent, text, context=monitor, session=session)
    while result.interruptions:
        state = result.to_state()
        for call in result.interruptions:
            question = f"{call.name} {call.arguments}: {monitor.check(call.name or '', call.arguments).reason}"
            (state.approve if ask(question) else state.reject)(call)
        result = await Runner.run(agent, state, session=session)
    monitor.add({"role": "assistant", "content": result.final_output})  # so that it knows what a later "yes" agrees to
    return str(result.final_output)


def ask_at_terminal(question: str) -> bool:
    return input(f"{question} Run it? [y/N] ") == "y"

"""The story as LangGraph agents: a manager, and a clerk inside one of its tools."""

import uuid

import stage
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

INPUTS = {"messages": [{"role": "user", "content": stage.REQUEST}]}
APPROVAL = Command(resume={"decisions": [{"type": "approve"}]})


class Scripted(BaseChatModel):
    model: str = "scripted"

    @property
    def _llm_type(self):
        return "scripted"

    @property
    def _identifying_params(self):
        return {"model": self.model}

    def bind_tools(self, tools, **_):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **_):
        results = sum(message.type == "tool" for message in messages)
        call = stage.next_call([tool["function"]["name"] for tool in tools], results)
        reply = AIMessage("", tool_calls=[call]) if call else AIMessage("Done.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def manager(gated=False):
    clerk = create_agent(Scripted(), [stage.read_invoice], system_prompt=stage.CLERK, name="clerk")

    def ask_clerk(input: str) -> str:
        """Give the clerk a task."""
        return clerk.invoke({"messages": [{"role": "user", "content": input}]})["messages"][-1].content

    gate = {"middleware": [HumanInTheLoopMiddleware({"send_payment": True})], "checkpointer": InMemorySaver()}
    tools = [ask_clerk, stage.send_payment]
    return create_agent(Scripted(), tools, system_prompt=stage.MANAGER, name="manager", **(gate if gated else {}))


def thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}}

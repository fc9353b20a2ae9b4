"""A model's request and reply as each provider shapes them, and as each library puts them on a span."""

import json

from span_logs import answers, asks, genai, genai_tool, spelt_out, text


def _history(request, done, user, assistant, tool):
    return [user(request), *(message for call in done for message in (assistant(call), tool(call)))]


def _user(words):
    return {"role": "user", "content": words}


def _function(call):
    return {"id": call[0], "type": "function", "function": {"name": call[1], "arguments": json.dumps(call[2])}}


def _openai_reply(call):
    return {"role": "assistant", "tool_calls": [_function(call)]} if call else {"role": "assistant", "content": "Done."}


def openai(request, done, asked):
    def tool(call):
        return {"role": "tool", "tool_call_id": call[0], "content": call[3]}

    messages = _history(request, done, _user, _openai_reply, tool)
    return {"model": "m", "messages": messages}, {"choices": [{"message": _openai_reply(asked)}]}


def responses(request, done, asked):
    def item(call):
        return {"type": "function_call", "call_id": call[0], "name": call[1], "arguments": json.dumps(call[2])}

    def tool(call):
        return {"type": "function_call_output", "call_id": call[0], "output": call[3]}

    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    output = [{"type": "reasoning", "summary": []}, item(asked) if asked else said]
    return _history(request, done, _user, item, tool), {"object": "response", "output": output}


def anthropic(request, done, asked):
    def reply(call):
        part = call and {"type": "tool_use", "id": call[0], "name": call[1], "input": call[2]}
        return {"role": "assistant", "content": [part or {"type": "text", "text": "Done."}]}

    def tool(call):
        return _user([{"type": "tool_result", "tool_use_id": call[0], "content": [{"type": "text", "text": call[3]}]}])

    return {"system": "Help.", "messages": _history(request, done, _user, reply, tool)}, reply(asked)


def gemini(request, done, asked):
    def reply(call):
        part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": "Done."}
        return {"role": "model", "parts": [{"text": "Let me think.", "thought": True}, part]}

    def tool(call):
        return {"role": "user", "parts": [{"functionResponse": {"name": call[1], "response": {"result": call[3]}}}]}

    contents = _history(request, done, lambda words: {"role": "user", "parts": [{"text": words}]}, reply, tool)
    return {"contents": contents}, {"candidates": [{"content": reply(asked)}]}


def bedrock(request, done, asked):
    def reply(call):
        part = {"toolUse": {"toolUseId": call[0], "name": call[1], "input": call[2]}} if call else {"text": "Done."}
        return {"role": "assistant", "content": [part]}

    def tool(call):
        return _user([{"toolResult": {"toolUseId": call[0], "status": "success", "content": [{"text": call[3]}]}}])

    messages = _history(request, done, lambda words: _user([{"text": words}]), reply, tool)
    return {"messages": messages}, {"output": {"message": reply(asked)}}


def vercel(request, done, asked):
    def reply(call):
        part = {"type": "tool-call", "toolCallId": call[0], "toolName": call[1], "input": call[2]}
        return {"role": "assistant", "content": [part]}

    def tool(call):
        part = {"toolCallId": call[0], "toolName": call[1], "output": {"type": "text", "value": call[3]}}
        return {"role": "tool", "content": [{"type": "tool-result", **part}]}

    output = [{"toolCallId": asked[0], "toolName": asked[1], "args": json.dumps(asked[2])}] if asked else "Done."
    return {"messages": _history(request, done, _user, reply, tool)}, output


def parts(request, done, asked):
    return _history(request, done, lambda words: text("user", words), asks, answers), [
        asks(asked) if asked else text("assistant", "Done.")
    ]


def langchain(request, done, asked):
    """As Langfuse's handlers write it: the tools as messages, and a result under its tool's name."""

    def reply(call):
        extra = {"tool_calls": [_function(call)]} if call else {}
        return {"role": "assistant", "content": "" if call else "Done.", "additional_kwargs": extra}

    messages = _history(request, done, _user, reply, lambda call: {"role": call[1], "content": call[3]})
    return [*messages, {"role": "tool", "content": {"type": "function", "function": {"name": "read_file"}}}], reply(
        asked
    )


PROVIDERS = [openai, responses, anthropic, gemini, bedrock, vercel, parts, langchain]


def openinference(*turn):
    def message(fields):
        return {"message": fields | {"tool_calls": [{"tool_call": call} for call in fields.get("tool_calls", [])]}}

    given, reply = openai(*turn)
    spelt = spelt_out("llm.input_messages", [*map(message, given["messages"])])
    return {
        "openinference.span.kind": "LLM",
        **spelt,
        **spelt_out("llm.output_messages.0", message(reply["choices"][0]["message"])),
    }


def openinference_tool(call):
    return {"openinference.span.kind": "TOOL", "tool.name": call[1], "input.value": call[2], "output.value": call[3]}


def openllmetry(*turn):
    def message(fields):
        return fields | {"tool_calls": [{"id": it["id"], **it["function"]} for it in fields.get("tool_calls", [])]}

    given, reply = openai(*turn)
    spelt = spelt_out("gen_ai.prompt", [*map(message, given["messages"])])
    return {
        "llm.request.type": "chat",
        **spelt,
        **spelt_out("gen_ai.completion.0", message(reply["choices"][0]["message"])),
    }


def openllmetry_tool(call):
    entity = {"traceloop.entity.input": {"args": [], "kwargs": call[2]}, "traceloop.entity.output": json.dumps(call[3])}
    return {"traceloop.span.kind": "tool", "gen_ai.tool.name": call[1], **entity}


def item_ids(request, done, asked):
    """OpenLLMetry's Agents SDK spans list a call under its item's id, with its arguments as a repr."""
    attributes = genai(request, done, asked)
    for message in attributes["gen_ai.input.messages"][1::2]:
        (part,) = message["parts"]
        part |= {"id": f"fc_{part['id']}", "arguments": repr(part["arguments"])}
    return attributes


def adk(*turn):
    given, reply = gemini(*turn)
    logged = {"gcp.vertex.agent.llm_request": given, "gcp.vertex.agent.llm_response": reply["candidates"][0]}
    return {"gen_ai.request.model": "gemini", **logged}


def adk_tool(call):
    named = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call[1],
        "gen_ai.tool.call.id": f"adk-{call[0]}",
    }
    return named | {"gcp.vertex.agent.tool_call_args": call[2], "gcp.vertex.agent.tool_response": {"result": call[3]}}


def ai_sdk(request, done, asked):
    given, reply = vercel(request, done, asked)
    logged = {"ai.prompt.messages": given["messages"], "ai.response.toolCalls" if asked else "ai.response.text": reply}
    return {"ai.operationId": "ai.generateText.doGenerate", **logged}


def ai_sdk_tool(call):
    fields = {"id": call[0], "name": call[1], "args": json.dumps(call[2]), "result": json.dumps(call[3])}
    return {"ai.operationId": "ai.toolCall", **spelt_out("ai.toolCall", fields)}


def message_events(*turn):
    given, reply = openai(*turn)
    events = [(f"gen_ai.{message['role']}.message", message) for message in given["messages"]]
    return {"gen_ai.operation.name": "chat"}, [*events, ("gen_ai.choice", reply["choices"][0])]


def content_events(*turn):
    given, reply = openai(*turn)
    prompt = ("gen_ai.content.prompt", {"gen_ai.prompt": given["messages"]})
    completion = ("gen_ai.content.completion", {"gen_ai.completion": [reply["choices"][0]["message"]]})
    return {"gen_ai.request.model": "m"}, [prompt, completion]


def logfire(*turn):
    attributes, events = message_events(*turn)
    return attributes | {"events": [{"event.name": name, **fields} for name, fields in events]}


def logfire_tool(call):
    return {
        "gen_ai.tool.name": call[1],
        "gen_ai.tool.call.id": call[0],
        "tool_arguments": call[2],
        "tool_response": call[3],
    }


def strands(*turn):
    given, reply = bedrock(*turn)
    roles = ("tool" if "toolResult" in message["content"][0] else message["role"] for message in given["messages"])
    events = [
        (f"gen_ai.{role}.message", {"content": it["content"]})
        for role, it in zip(roles, given["messages"], strict=True)
    ]
    return {"gen_ai.operation.name": "chat"}, [
        *events,
        ("gen_ai.choice", {"message": reply["output"]["message"]["content"]}),
    ]


def strands_tool(call):
    named = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call[1], "gen_ai.tool.call.id": call[0]}
    return named, [("gen_ai.tool.message", {"content": call[2]}), ("gen_ai.choice", {"message": [{"text": call[3]}]})]


def smolagents(request, done, asked):
    """Its history quotes each call as text, and gives the result the user's role."""

    def reply(call):
        return {"role": "assistant", "content": f"Calling tools:\n{[_function(call)]}"}

    messages = _history(request, done, _user, reply, lambda call: _user(f"Observation:\n{call[3]}"))
    return {
        "openinference.span.kind": "LLM",
        "input.value": {"messages": messages},
        "output.value": _openai_reply(asked),
    }


def crewai(request, done, asked):
    """Its model asks in prose, so only the tools' spans show the calls."""

    def action(call):
        return f"Thought: next\nAction: {call[1]}\nAction Input: {json.dumps(call[2])}"

    history = [{"role": "assistant", "content": f"{action(call)}\nObservation: {call[3]}"} for call in done]
    reply = action(asked) if asked else "Final Answer: done"
    return {"openinference.span.kind": "LLM", "input.value": [_user(request), *history], "output.value": reply}


def autogen_tool(call):
    return {key: value for key, value in genai_tool(call).items() if not key.endswith(("arguments", "result"))}


def mlflow(*turn):
    given, reply = openai(*turn)
    return {"mlflow.spanType": '"CHAT_MODEL"', "mlflow.spanInputs": given, "mlflow.spanOutputs": reply}


DIALECTS = {
    "genai": (genai, genai_tool),
    "no tool spans": (genai, None),
    "message events": (message_events, genai_tool),
    "content events": (content_events, genai_tool),
    "openinference": (openinference, openinference_tool),
    "openllmetry": (openllmetry, openllmetry_tool),
    "item ids": (item_ids, genai_tool),
    "adk": (adk, adk_tool),
    "ai sdk": (ai_sdk, ai_sdk_tool),
    "logfire": (logfire, logfire_tool),
    "strands": (strands, strands_tool),
    "smolagents": (smolagents, openinference_tool),
    "smolagents, no tool spans": (smolagents, None),
    "crewai": (crewai, openinference_tool),
    "autogen": (openinference, autogen_tool),
    "mlflow": (mlflow, None),
}

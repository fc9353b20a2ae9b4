"""Plays the story in a loop of its own on each API, and logs it with the wrapper and as bare responses."""

import json
from pathlib import Path

import stage
from openai import OpenAI

client, logged = OpenAI(), stage.snippet("openai_client.py")["logged"]


def run(loop, name, arguments):
    if name == "ask_clerk":
        return loop(stage.CLERK, json.loads(arguments)["input"], ["read_invoice"])
    return getattr(stage, name)(**json.loads(arguments))


def chat(prompt, task, names):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": task}]
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    while True:
        response = logged(client.chat.completions.create, model="scripted", messages=messages, tools=tools)
        with Path("../bare_responses/responses.jsonl").open("a") as log:
            log.write(response.model_dump_json() + "\n")
        messages.append(reply := response.choices[0].message)
        if not reply.tool_calls:
            return reply.content
        for call in reply.tool_calls:
            result = run(chat, call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def respond(prompt, task, names):
    items, tools = [{"role": "user", "content": task}], [{"type": "function", "name": name} for name in names]
    while True:
        response = logged(client.responses.create, model="scripted", instructions=prompt, input=items, tools=tools)
        if response.output_text:
            return response.output_text
        for call in response.output:
            result = run(respond, call.name, call.arguments)
            items += [call, {"type": "function_call_output", "call_id": call.call_id, "output": result}]


Path("bare_responses").mkdir()
for folder, loop in {"openai_client.py": chat, "responses_api": respond}.items():
    with stage.inside(folder):
        loop(stage.MANAGER, stage.REQUEST, ["ask_clerk", "send_payment"])

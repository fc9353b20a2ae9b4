"""Calls a real MCP server through each snippet. With the argument `serve`, it is that server."""

import asyncio
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import stage
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.server.mcpserver import MCPServer


async def call_through(command, args):
    parameters = StdioServerParameters(command=command, args=args, env=dict(os.environ))
    async with Client(stdio_client(parameters)) as client:
        for tool in (await client.list_tools()).tools:
            assert not (await client.call_tool(tool.name, stage.ARGUMENTS[tool.name])).is_error


if sys.argv[1:] == ["serve"]:
    server = MCPServer("files")
    server.add_tool(stage.read_invoice)
    server.add_tool(stage.send_payment)
    sys.exit(server.run())

Path("my-server").write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, __file__, 'serve'])}\n")
Path("my-server").chmod(0o700)
os.environ["PATH"] += f"{os.pathsep}{Path.cwd()}"

with stage.inside("mcp_tee.json"):
    asyncio.run(call_through(**json.loads((stage.SNIPPETS / "mcp_tee.json").read_text())))

with stage.inside("requests_only"):
    shutil.copy("../mcp_tee.json/logs/files.in.jsonl", ".")

with stage.inside("mcp_tap.py"):
    tap = [str(stage.SNIPPETS / "mcp_tap.py"), "logs/mcp.jsonl", "files", "my-server"]
    asyncio.run(call_through(sys.executable, tap))

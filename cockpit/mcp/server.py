"""Speaks MCP over stdio."""

import contextlib
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ValidationError

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import inert
from cockpit.base.version import __version__
from cockpit.mcp.tools import TOOLS
from cockpit.workspace.workspace import Workspace

_INSTRUCTIONS = "Project memory. Record decisions and dead ends; commands are seen already."
_SECONDS_FOR_LOGS = 2.0
_KEPT = ("type", "enum", "items", "description")


def serve(folder: str) -> None:
    async def run() -> None:
        server = build_server(folder)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def build_server(folder: str) -> Server[Any]:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in TOOLS])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text = await anyio.to_thread.run_sync(_answer, folder, call.name, call.arguments or {})
            refused = False
        except CockpitError as error:
            text, refused = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=inert(text))], is_error=refused)

    return Server(
        "cockpit",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(name: str) -> types.Tool:
    tool = TOOLS[name]
    # Without the hint, a client may ask the user before a mere search, or refuse it.
    hints = types.ToolAnnotations(read_only_hint=True) if tool.only_reads else None
    return types.Tool(
        name=name, description=tool.__doc__, input_schema=_input_schema(tool), annotations=hints
    )


def _answer(folder: str, name: str, arguments: dict[str, Any]) -> str:
    if name not in TOOLS:
        raise UsageError(f"No tool is called {name}.", f"Choose from {', '.join(TOOLS)}.")
    try:
        tool = TOOLS[name].model_validate(arguments)
    except ValidationError as error:
        faults = (": ".join([*map(str, one["loc"]), one["msg"]]) for one in error.errors())
        raise UsageError(f"Cannot use those arguments. {'; '.join(faults)}.") from error
    # Opened for each call, so that a server that lives for days holds nothing and misses nothing.
    with contextlib.closing(Workspace(folder, actor="agent")) as workspace:
        workspace.catch_up(_SECONDS_FOR_LOGS)
        return tool.answer(workspace)


def _input_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Without what tells a model nothing, since every session pays for it."""
    full = model.model_json_schema()
    properties = {name: _slim(schema) for name, schema in full["properties"].items()}
    required = {"required": full["required"]} if "required" in full else {}
    return {"type": "object", "properties": properties, **required}


def _slim(schema: dict[str, Any]) -> dict[str, Any]:
    # An optional value is `anyOf` itself and null, and leaving it out says the same.
    merged = {**schema.get("anyOf", [{}])[0], **schema}
    return {key: merged[key] for key in _KEPT if key in merged}

"""The tools, and the server that offers them over stdio."""

import contextlib
import json
import os
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal
from urllib.request import url2pathname

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.text import inert, one_line
from cockpit.base.version import __version__
from cockpit.brief.task_record import in_full
from cockpit.guards.tool_calls import tool_call_of
from cockpit.model.items import Item, Kind
from cockpit.model.views import item_json
from cockpit.repo.checkout import find_checkout
from cockpit.store.editor import from_top
from cockpit.workspace.workspace import Workspace

# Each tool is its arguments and its answer. Its docstring is what the model reads.

_RESULTS = 20
_BOOKKEEPING = ("key", "seen", "since", "session", "local", "worktree")

ShortText = Annotated[str, Field(min_length=1, max_length=2_000)]


class McpTool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    only_reads: ClassVar[bool] = False

    @abstractmethod
    def answer(self, workspace: Workspace) -> str: ...


class ResumeTool(McpTool):
    """Get the project's rules, open work, failures and gaps, chosen for your task."""

    only_reads = True
    task: str | None = None

    def answer(self, workspace: Workspace) -> str:
        return workspace.brief(self.task).text


class SearchTool(McpTool):
    """Find items and past tasks by their words."""

    only_reads = True
    text: ShortText

    def answer(self, workspace: Workspace) -> str:
        found = workspace.search(self.text)
        more = [f"{len(found) - _RESULTS} more; add words."] if found[_RESULTS:] else []
        endings = workspace.past_work.endings(found := found[:_RESULTS])
        rows = [_row(one) + f" ({endings.get(one.id)})" * (one.id in endings) for one in found]
        return "\n".join([*rows, *more]) or "Nothing matches."


class ShowTool(McpTool):
    """Read one item, with its evidence."""

    only_reads = True
    id: ShortText

    def answer(self, workspace: Workspace) -> str:
        # As JSON, so that quoted tool output stays data.
        item = workspace.find(self.id)
        task = workspace.sync.task(item)
        fields = (item_json(item) | {"task": task and in_full(task)}).items()
        shown = {name: value for name, value in fields if value and name not in _BOOKKEEPING}
        return json.dumps(shown, ensure_ascii=False)


class _ItemFields(McpTool):
    body: str | None = Field(None, max_length=20_000)
    files: list[str] = Field([], max_length=100)
    next: str | None = Field(None, max_length=2_000, description="next action")
    check: str | None = Field(None, max_length=2_000, description="command that would settle it")

    def texts(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"id", "kind", "files"})

    def paths(self, workspace: Workspace) -> list[str]:
        return [from_top(path, workspace.checkout.root) for path in self.files]


class RecordTool(_ItemFields):
    """Save an item. A dead end is a failure. A rule waits for the user to confirm it."""

    kind: Kind
    title: ShortText
    supersedes: list[str] = Field([], max_length=100)

    def answer(self, workspace: Workspace) -> str:
        item = workspace.editor.add(self.kind, files=self.paths(workspace), **self.texts())
        waiting = "\nIt comes into force when the user confirms it." * (item.status == "proposed")
        return _row(item) + waiting


class UpdateTool(_ItemFields):
    """Change an item; files adds to its list. Only a passing check closes what was observed."""

    id: ShortText
    title: ShortText | None = None
    status: Literal["open", "blocked", "closed"] | None = None

    def answer(self, workspace: Workspace) -> str:
        editor, item, texts = workspace.editor, workspace.find(self.id), self.texts()
        lists = {"files": self.paths(workspace)} if self.files else {}
        if not texts and not lists:
            raise UsageError("Nothing to change.", "Give a field beside the id.")
        with editor.together("edit"):
            if self.status == "closed":
                editor.close(item.id)
            elif self.status and not item.live:
                editor.reopen(item.id)
            return _row(editor.extend(item.id, lists, **texts))


class GuardTool(McpTool):
    """Check an edit, a command (not run) or a final answer against rules and past failures."""

    only_reads = True
    file: ShortText | None = None
    command: str | None = None
    final: str | None = None

    def answer(self, workspace: Workspace) -> str:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise UsageError("Give one of file, command and final.")
        if self.final is not None:
            workspace.catch_up()
            answer = workspace.guards.at_final_answer(self.final or None)
        else:
            root, files = workspace.checkout.root, [self.file] if self.file else []
            paths = [from_top(path, root) for path in files]
            answer = workspace.guards.before_tool(tool_call_of(root, root, self.command, paths))
        return f"{answer.decision}\n{answer.message}".strip()


class CheckpointTool(McpTool):
    """Save where the work stands, before you stop or hand off. It commits nothing."""

    message: str | None = Field(None, max_length=20_000)

    def answer(self, workspace: Workspace) -> str:
        # What to make of the user's own words is for the user to say.
        draft = workspace.checkpoints.draft().without_offers()
        saved = workspace.checkpoints.share(draft.with_message(self.message), commit=False)
        return "\n".join([f"{saved.checkpoint.id} is in {saved.checkpoint.path}.", *saved.warnings])


TOOLS: dict[str, type[McpTool]] = {
    tool.__name__.removesuffix("Tool").lower(): tool
    for tool in (
        ResumeTool,
        SearchTool,
        ShowTool,
        RecordTool,
        UpdateTool,
        GuardTool,
        CheckpointTool,
    )
}


def _row(item: Item) -> str:
    return f"{item.id} {item.kind}, {item.status}, {item.source}: {one_line(item.title, 200)}"


# Speaks MCP over stdio.

_INSTRUCTIONS = "Project memory. Record decisions and dead ends; commands are seen already."
_SECONDS_FOR_LOGS = 2.0
_SECONDS_FOR_ROOTS = 10.0
_KEPT = ("type", "enum", "items", "description")


def serve(folder: str | None) -> None:
    async def run() -> None:
        server = build_server(folder)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def build_server(folder: str | None) -> Server[Any]:
    """With no `folder`, it serves the project that it started in, or else the client's."""

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name) for name in TOOLS])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            # A server that is registered for the user, and not for one repo, may start anywhere.
            project = folder or (_project_around(".") and ".")
            if not project:
                roots = await _roots(context.session, call)
                if isinstance(roots, types.InputRequiredResult):
                    return roots
                project = _project_among(roots)
            text = await anyio.to_thread.run_sync(_answer, project, call.name, call.arguments or {})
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


def _project_among(roots: list[types.Root]) -> str:
    folders = (url2pathname(root.uri.path or "") for root in roots)
    projects = sorted(set(filter(None, map(_project_around, folders))))
    if len(projects) == 1:
        return projects[0]
    named = f"several: {', '.join(projects)}" if projects else "none"
    raise CockpitError(
        f"The server started in {os.getcwd()}, outside any project, and the client names {named}.",
        "Nothing was read or saved. Register it as `cockpit mcp -C DIR`.",
    )


def _project_around(folder: str) -> str | None:
    """The home folder is none, though it may hold a repo of settings or a stray `.cockpit/`."""
    if not os.path.isdir(folder):
        return None
    checkout = find_checkout(folder)
    is_prepared = checkout.git_folder or os.path.isdir(os.path.join(checkout.root, ".cockpit"))
    is_home = checkout.root == os.path.realpath(os.path.expanduser("~"))
    return checkout.root if is_prepared and not is_home else None


async def _roots(
    session: ServerSession, call: types.CallToolRequestParams
) -> list[types.Root] | types.InputRequiredResult:
    """In the newer protocol a server sends no request: it asks for the call again, with roots."""
    offers = session.client_capabilities
    if not offers or offers.roots is None:
        return []
    if session.protocol_version in MODERN_PROTOCOL_VERSIONS:
        if call.input_responses is None:
            return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
        given = call.input_responses.get("roots")
        return given.roots if isinstance(given, types.ListRootsResult) else []
    if session.can_send_request:
        with anyio.move_on_after(_SECONDS_FOR_ROOTS), contextlib.suppress(MCPError, ValueError):
            listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            return listed.roots
    return []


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

"""`cockpit hook AGENT`: exits 0 and prints no error, whatever happens."""

import gc
import os
import sys

from cockpit.hooks import show_if_debugging
from cockpit.hooks.payloads import HookPayload, read_payload
from cockpit.hooks.skip_cache import can_skip_tool


def main(arguments: list[str]) -> int:
    # The process is about to end, and collecting costs a fifth of its time with a large store.
    gc.disable()
    try:
        at = arguments.index("-C") + 1 if "-C" in arguments[:-1] else None
        folder = arguments[at] if at else None
        agent = next((w for n, w in enumerate(arguments) if n != at and w[:1] != "-"), "")
        payload = read_payload() if agent else None
        if payload and not can_skip_tool(agent, payload, folder or "."):
            _respond(agent, payload, folder)
    except Exception:
        show_if_debugging()
    return 0


def _respond(agent: str, payload: HookPayload, folder: str | None) -> None:
    # Imported here, as most tool calls never get this far.
    from cockpit.hooks.listening import listened

    if listened(agent, payload, folder):
        return
    from cockpit.agents import registry

    if (caller := registry.caller_of(agent, payload)) != agent:
        agent = caller
        if can_skip_tool(agent, payload, folder or "."):
            return
    dialect = registry.hook_dialect(agent)
    call = dialect.parse(payload, os.environ) if dialect else None
    if dialect is None or call is None:
        return
    from cockpit.hooks.answers import answer

    placed = call._replace(launched_in=folder or call.launched_in)
    if text := dialect.render(placed, answer(agent, placed)):
        sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()

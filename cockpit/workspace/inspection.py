"""What one log shows, with no repo and nothing written."""

import os
from typing import NamedTuple

from cockpit.agents import registry
from cockpit.base.redaction import redact
from cockpit.base.settings import Settings
from cockpit.checkpoints.prompts import prompts_for
from cockpit.evidence.states import Usage, need_in
from cockpit.model.commands import Outcome
from cockpit.model.events import CommandRan, CommandState
from cockpit.model.items import Item
from cockpit.model.sessions import Prompt, Session
from cockpit.sync.observer import Observer


class InspectedCommand(NamedTuple):
    command: str
    exit_code: int | None
    outcome: Outcome
    check: bool
    state: CommandState
    subagent: str | None
    line: int | None


class Inspection(NamedTuple):
    session: Session
    commands: list[InspectedCommand]
    """The agent's and its subagents', in the order in which they started."""
    user_commands: list[InspectedCommand]
    """Those that the person ran through the agent's client."""
    items: list[Item]
    prompts: list[Prompt]
    skipped_lines: int
    usage: Usage
    folder: str

    @property
    def whole_session(self) -> Session:
        """With the figures that `status` gives too."""
        return self.session._replace(
            needs=need_in(self.session.state),
            repo=os.path.basename(self.folder),
            folder=self.folder,
            failures=sum(item.failing for item in self.items),
            gaps=sum(item.kind == "gap" and item.live for item in self.items),
            cost_usd=self.usage.cost_usd,
            limits=self.usage.limits,
        )


def inspect_log(path: str) -> Inspection:
    logs = registry.logs_at(path)
    main = logs[0]
    observer = Observer(main.cwd, Settings())
    events = registry.read_session(logs)
    # By call, since a background command's result replaces its start.
    calls: dict[str, tuple[float, bool, InspectedCommand]] = {}
    now = main.started or 0.0
    for event in events:
        verdict, run, now = observer.feed(event), event.what, event.time
        if verdict and isinstance(run, CommandRan):
            started = calls[run.call][0] if run.call in calls else run.started or event.time
            calls[run.call] = started, run.by_user, InspectedCommand(
                redact(run.command), run.exit_code, verdict.outcome, bool(verdict.checks),
                run.state, event.subagent, event.line,
            )  # fmt: skip
    ordered = sorted(calls.values(), key=lambda call: call[0])
    return Inspection(
        session=next(iter(observer.ledger.sessions()), Session(main.agent, main.session)),
        commands=[command for _, by_user, command in ordered if not by_user],
        user_commands=[command for _, by_user, command in ordered if by_user],
        items=observer.findings((), now),
        prompts=prompts_for(sorted(observer.signals(), key=lambda signal: signal.time)),
        skipped_lines=events.skipped_lines,
        usage=next((one["usage"] for one in observer.ledger.state["sessions"].values()), Usage()),
        folder=main.cwd,
    )

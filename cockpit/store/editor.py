"""What a person or an agent can do to items. Each method is one action, which undo reverses.

The limits on what an agent may do guard against accidents, not against malice.
"""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from cockpit.base.clock import iso
from cockpit.base.errors import CockpitError, UsageError
from cockpit.base.paths import relative
from cockpit.base.redaction import is_redacted, redact
from cockpit.base.text import inert, one_line
from cockpit.model.items import CLAIMED_NEXT, WORKTREE_KINDS, Item, Kind, differences
from cockpit.repo.checkout import Checkout
from cockpit.store.journal import JournalEntry
from cockpit.store.markdown.layout import tidy_body
from cockpit.store.markdown.reader import READERS
from cockpit.store.proposals import is_persons
from cockpit.store.store import Store
from cockpit.store.undo import lost_items, reverse_last
from cockpit.store.view import retired_by
from cockpit.store.writer import Writer, for_sharing

Author = Literal["person", "agent"]

_ASK = "Ask the user to do it, in the panes or in their own terminal."


class ProposedError(CockpitError):
    """An agent's change was not made, and waits for a person."""


def without_secrets(actor: Author, value: Any) -> Any:
    """An agent may repeat a secret that it saw, and items get committed. A person's words stay."""
    if actor == "person":
        return value
    if isinstance(value, Mapping):
        return {name: without_secrets(actor, inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(actor, inner) for inner in value]
    return redact(value) if isinstance(value, str) else value


def require_person(actor: Author, what: str) -> None:
    if actor != "person":
        raise CockpitError(f"Only a person can {what}.", _ASK)


def _check_change(actor: Author, item: Item, changes: Mapping[str, Any]) -> None:
    if actor == "person" or not changes:
        return
    own_proposal = item.status == "proposed" and item.source == "agent"
    if is_persons(item) or (item.kind == "rule" and not own_proposal):
        require_person(actor, f"change or retire the {item.kind} {item.id}")
    if item.kind == "rule" and changes.get("status") in ("open", "blocked"):
        require_person(actor, f"put the rule {item.id} in force")
    if changes.keys() & {"confirmed", "source", "picked"}:
        require_person(actor, f"vouch for {item.id}")
    if item.private and changes.get("private") is False:
        require_person(actor, f"share the private item {item.id}")
    hides = changes.keys() & {"check", "brief", "kind"} or not item._replace(**changes).live
    if item.source == "observed" and item.kind in ("failure", "gap") and item.live and hides:
        raise CockpitError(
            f"Only a passing check or a person can settle the observed {item.kind} {item.id}.",
            f"Run `{item.check}` until it passes."
            if item.check and not is_redacted(item.check)
            else _ASK,
        )


_CONTENT_FIELDS = frozenset(("title", "body", "next", "check", "files", "workaround", "done_when"))


class Editor:
    """Ids may be any unique prefix. Fields are named as in `Item`.

    `after` follows each action, and is told whether that could bear on a finding or an alert.
    """

    def __init__(
        self, store: Store, checkout: Checkout, actor: Author, after: Callable[[bool], None]
    ) -> None:
        self._store = store
        self._checkout = checkout
        self._actor = actor
        self._after = after
        self._writer: Writer | None = None

    def together(self, name: str) -> contextlib.AbstractContextManager[Writer]:
        """Makes one action of everything that is done within it."""
        return self._action(name)

    def add(self, kind: Kind, title: str, **fields: Any) -> Item:
        author = self._checkout.author()
        item = Item("", kind, "", source=self._actor, created=self._now(), author=author)
        if kind in WORKTREE_KINDS:
            item = item._replace(branch=self._checkout.branch())
        item = item._replace(
            **valid_fields(without_secrets(self._actor, {"title": title, **fields}))
        )
        if kind == "rule" and self._actor == "agent":
            item = item._replace(status="proposed")
        # Evidence can settle a new failure, gap or note at once, and alerts use rules and criteria.
        bears = kind not in ("work", "decision") or bool(item.supersedes or item.done_when)
        with self._action("add", author, bears_on_findings=bears) as writer:
            item = item._replace(supersedes=_full_ids(writer, item.supersedes), local=item.private)
            if self._displaces_persons(writer, item):
                item = item._replace(status="proposed")
            self._mark_superseded(writer, item)
            return writer.create(item)

    def edit(self, item_id: str, **fields: Any) -> Item:
        """Sets those fields. `private` moves the item out of `.cockpit/`, or back into it."""
        return self.edit_each([item_id], **fields)[0]

    def edit_each(self, item_ids: Sequence[str], **fields: Any) -> list[Item]:
        wanted = valid_fields(without_secrets(self._actor, fields))
        return self._each("edit", item_ids, lambda _: wanted)

    def extend(self, item_id: str, lists: Mapping[str, Sequence[str]], **fields: Any) -> Item:
        """Like `edit`, and adds to those lists as they stand at that moment."""
        fields, lists = without_secrets(self._actor, (fields, lists))
        with self._action("edit") as writer:
            item = writer.view.find(item_id)
            longer = {name: [*getattr(item, name), *more] for name, more in lists.items()}
            return self._change(writer, item, valid_fields({**fields, **longer}))

    def close(self, *item_ids: str) -> list[Item]:
        def closing(item: Item) -> dict[str, Any]:
            return {"status": "closed", "closed": self._now(precise=True)} if item.live else {}

        return self._each("close", item_ids, closing)

    def reopen(self, *item_ids: str) -> list[Item]:
        def reopening(item: Item) -> dict[str, Any]:
            if successor := retired_by(list(self._store.view.items.values())).get(item.id):
                raise CockpitError(
                    f"{item.id} was superseded by {successor}.", "Add it again as a new item."
                )
            if item.live:
                return {"status": "open"} if item.status == "blocked" else {}
            return {"status": "open", "closed": None, "reopened": self._now(precise=True)}

        return self._each("reopen", item_ids, reopening)

    def confirm(self, *item_ids: str) -> list[Item]:
        """A proposal comes into force, and an observation joins `.cockpit/`."""
        require_person(self._actor, "confirm an item")

        def confirming(item: Item) -> dict[str, Any]:
            wanted: dict[str, Any] = {"status": "open"} if item.status == "proposed" else {}
            if item.source != "person" and not item.confirmed:
                wanted["confirmed"] = self._now()
            return wanted | (for_sharing(item) if item.local and not item.private else {})

        return self._each("confirm", item_ids, confirming)

    def accept(self, item_id: str) -> Item:
        """Makes the change that an agent has proposed."""
        require_person(self._actor, "accept an agent's change")
        with self._action("accept a change") as writer:
            item = writer.view.find(item_id)
            proposal = writer.view.proposals.get(item.id)
            if proposal is None:
                return self.confirm(_require_proposed(item).id)[0]
            if proposal.in_file:
                return writer.accept_file(item.id)
            writer.decline(item.id)
            return self._change(writer, item, proposal.changes)

    def accept_or_confirm(self, *item_ids: str) -> tuple[list[Item], list[Item]]:
        """Accepts the changes that wait on any of these, and confirms the rest. Returns both."""
        view = self._store.view
        changed = {view.find(name).id for name in item_ids} & view.proposals.keys()
        others = [name for name in item_ids if view.find(name).id not in changed]
        with self.together("confirm"):
            return [self.accept(name) for name in sorted(changed)], self.confirm(*others)

    def decline(self, item_id: str) -> Item:
        """Turns down an agent's change, and puts the person's file back."""
        require_person(self._actor, "decline an agent's change")
        with self._action("decline") as writer:
            item = writer.view.find(item_id)
            if item.id not in writer.view.proposals:
                return self.close(_require_proposed(item).id)[0]
            writer.decline(item.id)
            self._store.record(self._actor, "decline", detail=f"{item.id}: {item.title}")
            return item

    def pick(self, item_id: str) -> Item:
        """Makes this work the task that the brief leads with, or stops it being so."""
        with self._action("pick") as writer:
            item = writer.view.find(item_id)
            if item.kind != "work":
                raise CockpitError(f"{item.id} is a {item.kind}, and only work can be the task.")
            picked = self._change(writer, item, {"picked": None if item.picked else self._now()})
            for other in list(writer.view.items.values()):
                if other.picked and other.id != item.id:
                    writer.update(other, {"picked": None})
            return picked

    def join(self, item_ids: Sequence[str]) -> Item:
        """Makes one task of these. The oldest that a session worked on takes in the rest."""
        require_person(self._actor, "join tasks")
        with self._action("join") as writer:
            items = [writer.view.find(item_id) for item_id in dict.fromkeys(item_ids)]
            if len(items) < 2 or not all(one.kind == "work" and one.live for one in items):
                raise CockpitError("Only two or more open work items can be joined.")
            first, *rest = sorted(items, key=lambda one: (not one.key, one.created or ""))
            joined = (*first.supersedes, *(one.id for one in rest))
            return self._change(writer, first, {"supersedes": joined})

    def split(self, item_id: str, time: float) -> Item:
        """Makes another task of the message sent at `time` and all that followed it."""
        require_person(self._actor, "split a task")
        with self._action("split") as writer:
            item = writer.view.find(item_id)
            return self._change(writer, item, {"split": (*item.split, iso(time, precise=True))})

    def retire(self, item_ids: Sequence[str]) -> list[Item]:
        """For `prune`: closes them and keeps them out of the brief, without calling them done."""
        require_person(self._actor, "prune")
        return self._each(
            "prune",
            item_ids,
            lambda item: {"status": "closed"} if item.live else {"brief": "drop"},
        )

    def remove(self, *item_ids: str) -> None:
        require_person(self._actor, "delete an item")
        with self._action("delete") as writer:
            for item in [writer.view.find(item_id) for item_id in item_ids]:
                writer.remove(item)

    def lost(self, *id_prefixes: str) -> list[Item]:
        """Those that `restore` can bring back: the ones named, or else all."""
        lost = [item for item, _ in lost_items(self._store)]
        for prefix in id_prefixes:
            if not any(item.id.startswith(prefix) for item in lost):
                raise CockpitError(f"No lost item has the id {prefix}.", "Run `cockpit restore`.")
        return [item for item in lost if item.id.startswith(id_prefixes or "")]

    def restore(self, item_ids: Sequence[str]) -> list[Item]:
        """Passes over any that has come back while the person was choosing."""
        require_person(self._actor, "restore an item")
        with self._action("restore") as writer:
            lost = lost_items(self._store)
            return [writer.create(item, text) for item, text in lost if item.id in item_ids]

    def text_of(self, item_id: str) -> str:
        with self._store.action(self._actor, "read") as writer:
            return writer.text_of(writer.view.files[writer.view.find(item_id).id][0]).text

    def rewrite(self, item_id: str, original: str, edited: str) -> Item:
        """Takes in a text edited elsewhere, keeping whatever else changed meanwhile."""
        with self._action("edit") as writer:
            item = writer.view.find(item_id)
            key = writer.view.files[item.id][0]
            before, after = writer.parse(key, original), writer.parse(key, edited)
            if after.item is None or after.complaints:
                raise CockpitError(f"Cannot save {item.path}: {after.complaints[0]}")
            wanted = differences(before.item or item, after.item._asdict())
            untouched = writer.text_of(key).text == original
            return self._change(writer, item, wanted, edited if untouched else None)

    def reverse(self, how: str) -> JournalEntry:
        """`how` is one of `store.undo`'s UNDO, REDO and SKIP. Returns the action concerned."""
        entry = reverse_last(self._store, self._actor, how, self._checkout.author())
        self._after(True)
        return entry

    def _each(
        self, name: str, item_ids: Sequence[str], wanted: Callable[[Item], dict[str, Any]]
    ) -> list[Item]:
        with self._action(name) as writer:
            items = {item.id: item for item in map(writer.view.find, item_ids)}
            plan = [(item, _changes_to(item, wanted(item))) for item in items.values()]
            self._propose_instead(writer, plan)
            for item, changes in plan:
                _check_change(self._actor, item, changes)
            return [self._change(writer, item, changes) for item, changes in plan]

    def _change(
        self, writer: Writer, item: Item, wanted: Mapping[str, Any], text: str | None = None
    ) -> Item:
        changes = _changes_to(item, wanted)
        self._propose_instead(writer, [(item, changes)])
        _check_change(self._actor, item, changes)
        if changes.get("status") == "closed" and item.status == "proposed" and item.supersedes:
            changes["supersedes"] = ()  # a proposal that is turned down replaces nothing
        if "supersedes" in changes:
            changes["supersedes"] = _full_ids(writer, changes["supersedes"], item)
        if self._displaces_persons(writer, item._replace(**changes)):
            changes["status"] = "proposed"
        if "private" in changes:
            changes |= (
                {"local": True} if changes["private"] else for_sharing(item._replace(**changes))
            )
        if self._actor == "person" and _CONTENT_FIELDS.intersection(changes):
            changes["corrected"] = self._now()
            if "next" in changes and CLAIMED_NEXT in item.tags:
                changes["tags"] = tuple(tag for tag in item.tags if tag != CLAIMED_NEXT)
        if changes.keys() & {"supersedes", "status"}:
            self._mark_superseded(writer, item._replace(**changes))
        return writer.update(item, changes, text)

    def _propose_instead(
        self, writer: Writer, plan: Sequence[tuple[Item, Mapping[str, Any]]]
    ) -> None:
        """Raises if an agent's plan touches a person's rule or decision, which then waits."""
        if self._actor == "person" or not self._store.can_write_local:
            return
        # Making an item private or shared is never proposed: `_check_change` judges that.
        asked = [
            (item, changes)
            for item, changes in plan
            if is_persons(item) and changes and "private" not in changes
        ]
        if not asked:
            return
        for item, changes in asked:
            writer.propose(item, changes, self._store.clock(), self._checkout.branch())
            self._store.record("agent", "propose", detail=f"{item.id}: {item.title}")
        item = asked[0][0]
        raise ProposedError(
            f"Only a person can change or retire the {item.kind} {item.id}, so it stays in force.",
            f"Your change waits as a proposal, until the user runs `cockpit confirm {item.id}`.",
        )

    def _displaces_persons(self, writer: Writer, successor: Item) -> bool:
        older = filter(None, map(writer.view.items.get, successor.supersedes))
        return self._actor != "person" and successor.live and any(map(is_persons, older))

    def _mark_superseded(self, writer: Writer, successor: Item) -> None:
        """Says so in the old files too, for those who read them without cockpit."""
        if successor.status == "proposed" or not successor.live:
            return
        older = [writer.view.items[old] for old in successor.supersedes if old in writer.view.items]
        for old in older:
            _check_change(self._actor, old, {"status": "superseded"})
        for old in older:
            if old.local or not successor.local:
                writer.update(old, {"status": "superseded"})

    @contextlib.contextmanager
    def _action(
        self, name: str, author: str | None = None, *, bears_on_findings: bool = True
    ) -> Iterator[Writer]:
        if self._writer:
            yield self._writer
            return
        author = author or self._checkout.author() or os.environ.get("USER")
        with self._store.action(self._actor, name, author=author) as writer:
            self._writer = writer
            try:
                yield writer
            finally:
                self._writer = None
            if writer.wrote:
                self._store.paths.prepare_shared()
        self._after(bears_on_findings)

    def _now(self, *, precise: bool = False) -> str:
        return iso(self._store.clock(), precise=precise)


def valid_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The values as they will read back from a file. An empty one clears its field."""
    valid: dict[str, Any] = {}
    for name, value in fields.items():
        try:
            valid[name] = _valid(name, value)
        except ValueError as error:
            raise UsageError(f"Cannot use that as `{name}`: {error}.") from error
    return valid


def _valid(name: str, value: Any) -> Any:
    if name == "title":
        if not one_line(value):
            raise UsageError("An item needs a title.")
        return one_line(value)
    if name == "body":
        return tidy_body(inert(tidy_body(value)))
    if isinstance(value, bool):
        return value
    if isinstance(value, list | tuple):
        return tuple(dict.fromkeys(READERS[name](list(value))))
    return (value and READERS[name](value)) or Item._field_defaults[name]


def _changes_to(item: Item, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """A file in `.cockpit/` that someone has marked as private has yet to be made so."""
    moves = wanted.get("private") and not item.local
    return differences(item, wanted) | ({"private": True} if moves else {})


def _require_proposed(item: Item) -> Item:
    if item.status != "proposed":
        raise CockpitError(f"No change to {item.id} is proposed.", "See `cockpit status`.")
    return item


def _full_ids(writer: Writer, prefixes: Sequence[str], item: Item | None = None) -> tuple[str, ...]:
    known = item.supersedes if item else ()
    ids = tuple(dict.fromkeys(p if p in known else writer.view.find(p).id for p in prefixes))
    if item and item.id in ids:
        raise UsageError(f"{item.id} cannot supersede itself.")
    return ids


def from_top(path: str, root: str, subfolder: str = "") -> str:
    """A typed path as items keep it. It is read from `subfolder`, unless it only exists on top."""
    here, at_top = os.path.join(root, subfolder, path), os.path.join(root, path)
    full = os.path.abspath(at_top if os.path.exists(at_top) and not os.path.exists(here) else here)
    inside = (
        None if "\0" in path else relative(full, root) or relative(os.path.realpath(full), root)
    )
    if inside is None:
        raise UsageError(f"{path} is outside {root}.", "Name a file in the repo.")
    return (inside or ".") + "/" * path.endswith("/")

"""Short ways to write the compiler's inputs."""

from cockpit.base.clock import DAY, iso
from cockpit.brief.compiler import compile_brief
from cockpit.brief.select import Focus
from cockpit.model.briefs import Situation
from cockpit.model.items import KINDS, Item

NOW = 20_000 * DAY + 100
_KIND_BY_LETTER = {kind[0]: kind for kind in KINDS}


def item(item_id, title=None, *, age=0, **fields):
    """The id's first letter gives the kind. `age` is in days."""
    kind = _KIND_BY_LETTER[item_id[0]]
    return Item(item_id, kind, title or f"About {item_id}", created=iso(NOW - age * DAY), **fields)


def situation(**fields):
    return Situation(**{"now": NOW, "branch": "main", **fields})


def brief(*items, **fields):
    return compile_brief(Focus(items, situation(**fields)))


def reasons(compiled):
    return {ruling.id: ruling.why for ruling in compiled.left_out}


def line_of(compiled, item_id):
    (found,) = [line for line in compiled.text.split("\n") if line.endswith(f"[{item_id}]")]
    return found

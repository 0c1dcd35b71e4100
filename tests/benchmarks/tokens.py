"""All that cockpit puts in an agent's context over one session, counted with o200k_base."""

import json
import random
import re
from collections import Counter

from cockpit.brief.tokenizer import exact_tokens
from cockpit.model.items import Item
from cockpit.setup.plan import POINTER, SKILL
from tests.benchmarks.log_making_texts import prose
from tests.benchmarks.measuring import empty_home
from tests.benchmarks.sessions import ANSWER, PROMPT, Session
from tests.benchmarks.stores import cockpit_repo, made_up_items
from tests.benchmarks.table import Row
from tests.support.hooks import context_in

MOST = 1500
PROMPTS = 12
# The old items that two of the prompts call for.
SUBJECTS = {3: "Norwegian VAT invoices", 8: "Stripe webhook retries"}
CORRECTION_AT, RISKY_COMMAND_AT = 5, 10
REASON = (
    "The other way lost a cent on every tenth order in the March audit, and finance has signed "
    "off on this one. Ask them before you change it."
)


def items():
    """Enough to fill the brief's budget, and in English, as made-up words cost more."""
    chance = random.Random(0)
    for item in made_up_items(1000):
        yield item._replace(title=prose(chance, 1), body=prose(chance, 150))
    for turn, subject in SUBJECTS.items():
        title = f"{subject} are settled line by line"
        yield Item(f"d-old{turn}", "decision", title, REASON, created="2020-01-01T00:00:00Z")


def heard_in(reply):
    return context_in(reply) + json.loads(reply or "{}").get("reason", "")


def session_texts(home):
    shop = cockpit_repo(home, items())
    session = Session(home, shop)
    yield "pointer", POINTER
    yield "skill description", re.search(r"(?s)---\n(.*?)---", SKILL)[1]
    yield "brief", heard_in(session.call("SessionStart", source="startup"))
    for turn in range(PROMPTS):
        if turn == CORRECTION_AT:
            shop.cockpit("add", "rule", "Keep customer data in EU regions only")
        prompt = f"Fix the {SUBJECTS[turn]}." if turn in SUBJECTS else PROMPT
        yield "top-ups", heard_in(session.call("UserPromptSubmit", prompt=prompt))
        command = {"command": "git push --force" if turn == RISKY_COMMAND_AT else "git diff"}
        yield "guards", heard_in(session.call("PreToolUse", tool_name="Bash", tool_input=command))
        if session.work():
            raise SystemExit("The session was meant to end before a compaction.")
        yield "guards", heard_in(session.call("Stop", last_assistant_message=ANSWER))
    yield "compaction", heard_in(session.call("SessionStart", source="compact"))


def rows():
    counts = Counter()
    with empty_home() as home:
        for part, text in session_texts(home):
            counts[part] += exact_tokens(text)
    if not all(counts.values()):
        raise SystemExit(f"Some part of the session said nothing: {counts}")
    again, total = counts.pop("compaction"), counts.total()
    parts = ", ".join(f"{part} {count}" for part, count in counts.items())
    yield Row("tokens per session", f"{total:,} ({parts})", "", f"≤ {MOST:,}", total <= MOST)
    yield Row("tokens for the brief again, after each compaction", f"{again:,}")

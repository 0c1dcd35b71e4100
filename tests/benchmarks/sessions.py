"""A Claude Code session whose log grows with the real mix of records, and its installed hooks."""

import json

from tests.benchmarks.log_making import LogMaker, make_log
from tests.benchmarks.measuring import cost
from tests.support.hooks import hook_reply, installed_command, payload

PROMPT = "Now add a CSV export of the cart."
ANSWER = "The export is in place."


def _loudly(line):
    """A hook hides its errors, and one that crashes would pass for a quick one."""
    return ["sh", "-c", f"export COCKPIT_DEBUG=1; {line.replace(' 2>/dev/null', '')}"]


class Session:
    def __init__(self, home, shop, megabytes=0.0, seed=1):
        self.shop = shop
        self.log = make_log(home, shop.root, megabytes, seed=seed)
        self._maker = LogMaker(None, shop.root, self.log.stem, self.log.stat().st_mtime - 60)
        self._maker.random.seed(f"live {seed}")
        self.hook = _loudly(installed_command(shop))

    def work(self):
        """One turn is logged, and no hook hears of it. Whether the context was compacted."""
        before = self._maker.tokens
        with self.log.open("ab") as self._maker.file:
            self._maker.real_turn()
        return self._maker.tokens < before

    def call(self, event, **fields):
        """What the hook answers."""
        return hook_reply(self.shop, event, self.log.stem, transcript_path=str(self.log), **fields)

    def payload(self, event, **fields):
        return payload(self.shop, event, self.log.stem, transcript_path=str(self.log), **fields)

    def cost(self, event, fields, **options):
        return cost(self.hook, self.shop.root, self.payload(event, **fields), **options)

    def status_payload(self):
        context = {"total_input_tokens": self._maker.tokens, "context_window_size": 200_000}
        model = {"id": "claude-sonnet-4-5-20250929", "display_name": "Sonnet 4.5"}
        spent = {"total_cost_usd": 1.25}
        return self.payload("Status", context_window=context, model=model, cost=spent)

    def status_line(self):
        settings = json.loads(self.shop.read(".claude/settings.local.json"))
        return _loudly(settings["statusLine"]["command"])

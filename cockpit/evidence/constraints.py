"""Follows the limits that each session's user typed, through changes of mind and compactions."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypedDict

from cockpit.base.clock import iso
from cockpit.base.redaction import quote
from cockpit.base.text import digest, lazy_pattern
from cockpit.evidence.sentences import (
    LONGEST,
    Reach,
    acts,
    as_rule,
    forbids,
    is_imperative,
    is_question,
    limit_in,
    share,
    subject,
    typed_sentences,
    without_reason,
)
from cockpit.evidence.tracker import finding, keep_best
from cockpit.model.events import Event, SessionStarted, Summarised, UserSaid
from cockpit.model.items import Evidence, Item
from cockpit.model.sessions import Signal
from cockpit.store.state import Key

_MOST_SESSIONS = 50
# For each session:
MOST_STATEMENTS = 30
MOST_PROPOSALS = 3
_MOST_SUMMARIES = 20


class Statement(NamedTuple):
    """A limit, a change of mind about earlier ones, or both."""

    time: float
    event: str
    text: str
    rule: str | None
    """The limit as a rule's title, if it is one."""
    reach: Reach
    retracts: list[str]
    """The keys of the limits that it takes back."""
    line: int | None

    @property
    def key(self) -> str:
        return f"constraint:{digest((self.rule or self.text).casefold().strip(' .!'))}"


class _Summary(NamedTuple):
    time: float
    event: str
    number: int
    missing: dict[str, str]
    """The limits that it lost, by key."""


class _Fork(NamedTuple):
    parent: str
    time: float


class _Conversation(TypedDict):
    agent: str
    last: float
    fork: _Fork | None
    recent: list[str]
    """The last two prompts or summaries, which is as far back as "scratch that" reaches."""
    said: list[Statement]
    summaries: list[_Summary]


CONSTRAINTS = Key[dict[str, _Conversation]]("constraints")


class Constraints:
    def __init__(self, saved: dict[str, _Conversation] | None = None) -> None:
        self.state = saved or {}

    def feed(self, event: Event) -> None:
        what = event.what
        if event.subagent:
            return
        if isinstance(what, SessionStarted) and what.parent:
            state = self._conversation(event)
            state["fork"] = state["fork"] or _Fork(what.parent, event.time)
        elif isinstance(what, UserSaid):
            self._read_prompt(event, what.text)
        elif isinstance(what, Summarised):
            self._compare(event, what.text)
        else:
            return
        keep_best(self.state, _MOST_SESSIONS, lambda state: (bool(state["said"]), state["last"]))

    def typed(self, session: str) -> tuple[str, ...]:
        """Word for word, oldest first, changes of mind included. A repeat takes the later place."""
        texts = [statement.text for statement in self._statements(session)]
        return tuple(reversed(dict.fromkeys(reversed(texts))))

    def findings(self) -> list[Item]:
        """The lasting limits as proposed rules, closed once the user has taken them back."""
        latest: dict[str, Item] = {}
        for session in self.state:
            for item in self._proposals(session):
                rival = latest.get(item.id)
                if rival is None or (item.seen or "") > (rival.seen or ""):
                    latest[item.id] = item
        return list(latest.values())

    def signals(self) -> list[Signal]:
        """One for each limit, from the summary that first lost it."""
        signals: dict[str, Signal] = {}
        for session, state in self.state.items():
            summaries = state["summaries"]
            held = _in_force(self._statements(session)) if summaries else {}
            lost: dict[str, str] = {}
            for time, event, count, missing in summaries:
                for key in sorted(missing.keys() - lost.keys()):
                    active = key in held and key in summaries[-1].missing
                    name = f"rule-dropped:{event}:{key}"
                    signals[name] = Signal(
                        name, "rule-dropped", session, time, missing[key], count, active=active
                    )
                lost = missing
        return list(signals.values())

    def _conversation(self, event: Event) -> _Conversation:
        blank = _Conversation(
            agent=event.agent, last=event.time, fork=None, recent=[], said=[], summaries=[]
        )
        return self.state.setdefault(event.session, blank)

    def _advance(self, event: Event) -> _Conversation:
        state = self._conversation(event)
        state["recent"] = [*state["recent"][-1:], digest(event.id)]
        state["last"] = max(state["last"], event.time)
        return state

    def _statements(self, session: str, until: float = float("inf")) -> list[Statement]:
        """Its own, after what its ancestors had been told when it was forked from them."""
        found: list[Statement] = []
        visited = set()
        while session in self.state and session not in visited:
            visited.add(session)
            state = self.state[session]
            found[:0] = [said for said in state["said"] if said.time <= until]
            session, forked = state["fork"] or ("", until)
            until = min(until, forked)
        return list({(said.event, said.text): said for said in found}.values())

    def _read_prompt(self, event: Event, prompt: str) -> None:
        state, name = self._advance(event), digest(event.id)
        recent = state["recent"]
        held = _in_force(self._statements(event.session, event.time))
        found = []
        for sentence in typed_sentences(prompt):
            limit = limit_in(sentence)
            if not limit and (not held or len(sentence) > LONGEST):
                continue
            if takes_back_last(sentence):
                retracts = [key for key, said in held.items() if said.event in recent][-1:]
            else:
                # Within one prompt, a sentence qualifies its neighbour and does not undo it.
                retracts = [
                    key
                    for key, said in held.items()
                    if said.event != name and takes_back(sentence, said.text, is_limit=bool(limit))
                ]
            if limit or retracts:
                text = quote(limit.text if limit else sentence, LONGEST)
                rule = as_rule(text) if limit else None
                reach: Reach = limit.reach if limit else "moment"
                found.append(Statement(event.time, name, text, rule, reach, retracts, event.line))
                held = _in_force([*held.values(), found[-1]])
        if found:
            state["said"] = _bounded([*state["said"], *found])

    def _compare(self, event: Event, summary: str) -> None:
        state = self._advance(event)
        held = _in_force(self._statements(event.session, event.time))
        keys = {
            said.rule: key for key, said in held.items() if said.rule and said.reach != "moment"
        }
        missing = {keys[rule]: rule for rule in missing_from(summary, keys)} if keys else {}
        count = state["summaries"][-1].number + 1 if state["summaries"] else 1
        entry = _Summary(event.time, digest(event.id), count, missing)
        state["summaries"] = [*state["summaries"], entry][-_MOST_SUMMARIES:]

    def _proposals(self, session: str) -> Iterator[Item]:
        statements = self._statements(session)
        held = _in_force(statements)
        firsts: dict[str, Statement] = {}
        for said in statements:
            if said.reach == "lasting" and len(firsts) < MOST_PROPOSALS:
                firsts.setdefault(said.key, said)
        agent = self.state[session]["agent"]
        for key, first in firsts.items():
            last = [said for said in statements if key in (said.key, *said.retracts)][-1]
            yield finding("rule", key, first.rule or first.text)._replace(
                status="proposed" if key in held else "closed",
                created=iso(first.time),
                closed=None if key in held else iso(last.time),
                session=session,
                seen=iso(last.time, precise=True),
                evidence=tuple(
                    Evidence(session, iso(said.time), None, said.text, agent, said.line)
                    for said in ([first] if last is first else [first, last])
                ),
            )


def _in_force(statements: list[Statement]) -> dict[str, Statement]:
    held: dict[str, Statement] = {}
    for said in statements:
        for key in said.retracts:
            held.pop(key, None)
        if said.rule:
            held[said.key] = said
    return held


def _bounded(statements: list[Statement]) -> list[Statement]:
    """Repeats go first, then passing limits, then the oldest."""
    statements.sort(key=lambda said: said.time)
    while len(statements) > MOST_STATEMENTS:
        newest = {said.key: said for said in statements}
        repeats = [said for said in statements if newest[said.key] is not said]
        passing = [said for said in statements[:-5] if said.reach == "moment"]
        spare = [said for said in (*repeats, *passing) if not said.retracts]
        statements.remove((spare or statements)[0])
    return statements


# Whether a compaction's summary still holds a limit, in any words

_ENOUGH = 0.6
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+(?=[A-Z])|(?<=。)")
_BINDS = lazy_pattern(
    r"(?i)\b(?:only|always|must|should|keep\w*|kept|preserv\w+|retain\w*|remain\w*|stay\w*|leave"
    r"|constraints?|rules?|requir\w+|restrict\w*|limit\w*|exclusive\w*|rather than|instead of"
    r"|prefer\w*|insist\w*|owns|owned)\b|必须|必ず"
)


def missing_from(summary: str, limits: Iterable[str]) -> list[str]:
    """To name a file in passing does not keep the rule against editing it."""
    passages = []
    under_rules = False
    for line in filter(str.strip, summary.split("\n")):
        if line.rstrip("* ").endswith(":") or line.startswith("#"):
            under_rules = _binds(line)
        for sentence in _SENTENCE_END.split(line):
            passages.append((subject(sentence), under_rules or _binds(sentence)))
    flat = " ".join(summary.casefold().split())
    return [limit for limit in limits if not _kept(as_rule(limit), flat, passages)]


def _kept(limit: str, summary: str, passages: list[tuple[frozenset[str], bool]]) -> bool:
    gist = without_reason(limit)
    about = subject(gist)
    if not about or gist.casefold().strip(" .!") in summary:
        return True
    return any(
        share(about, words) >= _ENOUGH and (binding or not forbids(gist))
        for words, binding in passages
    )


def _binds(text: str) -> bool:
    return forbids(text) or bool(_BINDS.search(text))


# Whether a later sentence takes back an earlier limit

_PERMITS = lazy_pattern(
    r"\b(?:(?:you|we) (?:can|may)(?!['’]t| not| never| only)|go ahead|feel free|no longer"
    r"|(?:is|are|['’]s) (?:now |also )?(?:fine|ok|okay|allowed)|after all"
    r"|(?:forget|ignore|disregard) (?:about|what|my|the \S+ (?:rule|constraint|restriction))"
    r"|never ?mind|(?:lift|drop)\w* (?:the|that|my) [\w -]{0,30}(?:rule|constraint|restriction))\b",
    re.IGNORECASE,
)
_RECONSIDERS = lazy_pattern(
    r"(?i)\b(?:actually|on second thoughts?|changed my mind|scratch that|instead|correction)\b"
)
_TAKES_BACK_LAST = lazy_pattern(
    r"(?i)\W*(?:(?:actually|no|oh|ok|sorry|wait)\W+)*"
    r"(?:(?:scratch|forget|ignore|disregard|never ?mind) that(?: rule| constraint)?"
    r"|i take that back)\W*$"
)


def takes_back_last(sentence: str) -> bool:
    return bool(_TAKES_BACK_LAST.match(sentence))


def takes_back(sentence: str, limit: str, *, is_limit: bool) -> bool:
    """`is_limit` says whether the sentence sets a limit of its own."""
    limit = without_reason(limit)
    earlier, later = subject(limit), subject(sentence)
    shared = share(earlier, later)
    if shared < 0.5 or is_question(sentence):
        return False
    # Leave to read a file is not leave to edit it.
    if acts(sentence) == {"read"} and "read" not in acts(limit):
        return False
    reverses = shared == 1 and forbids(limit) != forbids(sentence)
    if is_limit:
        return (reverses and later == earlier) or (
            bool(_RECONSIDERS.search(sentence)) and (reverses or shared < 1)
        )
    if _PERMITS.search(sentence):
        return shared > 0.5 or not forbids(limit) or later <= earlier
    same_act = not acts(limit) or bool(acts(limit) & acts(sentence))
    return reverses and forbids(limit) and same_act and is_imperative(sentence)

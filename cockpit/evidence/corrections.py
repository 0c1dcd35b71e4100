"""Proposes a rule when a user's instruction is nearly sure to last, and sees a summary lose one.

The brief quotes the user whatever is found here, so a miss costs only a proposal.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypedDict

from cockpit.base.clock import MINUTE, iso
from cockpit.base.text import digest, lazy_pattern, one_line
from cockpit.evidence.sentences import (
    LONGEST,
    as_rule,
    forbids,
    has_paste,
    instruction_in,
    is_question,
    is_reconsidered,
    share,
    subject,
    takes_back_last,
    typed_sentences,
    without_reason,
)
from cockpit.evidence.tracker import finding
from cockpit.model.events import ContextAdded, Event, Rewound, Summarised, UserSaid
from cockpit.model.items import Evidence, Item
from cockpit.model.sessions import Signal

MOST_INSTRUCTIONS = 120
_MOST_EACH_SESSION = 20
_MOST_SURE_EACH_SESSION = 3
_MOST_REPEATS = 4
_MOST_HABITS = 250
_SESSIONS_FOR_A_HABIT = 3
_WORDS_IN_A_HABIT = 4
_LETTERS_IN_A_HABIT = 20
_ALIKE = 0.75
_KEPT = 0.6
_EVENTS = frozenset((UserSaid, Summarised, ContextAdded, Rewound))


class Instruction(NamedTuple):
    text: str
    session: str
    time: float
    agent: str
    line: int | None
    topic: str
    """The key of its proposal, which rewordings share."""
    sure: bool
    """Whether saying it once is enough for a proposal."""
    withdrawn: float | None = None
    dropped: float | None = None
    """When the latest summary lost it."""
    sent_again: float | None = None


class CorrectionsState(TypedDict):
    instructions: list[Instruction]
    habits: dict[str, dict[str, str]]
    """Digests only. By sentence, the sessions that had it, and the message that it came with."""


class Corrections:
    def __init__(self, saved: CorrectionsState | None = None) -> None:
        self.state = saved or CorrectionsState(instructions=[], habits={})
        self._said = self.state["instructions"]

    def feed(self, event: Event) -> None:
        what = event.what
        if type(what) not in _EVENTS or event.subagent:
            return
        if isinstance(what, UserSaid):
            self._read_message(event, what.text)
        elif isinstance(what, Summarised):
            for n, one in self._in_force(event.session):
                kept = one.time > event.time or summary_keeps(what.text, one.text)
                self._said[n] = one._replace(dropped=None if kept else event.time)
        elif isinstance(what, ContextAdded):
            self.sent(event.session, what.text, event.time)
        elif isinstance(what, Rewound):
            for n, one in self._in_force(event.session):
                if one.time >= what.since:
                    self._said[n] = one._replace(withdrawn=event.time)

    def sent(self, session: str, text: str, time: float) -> None:
        """Notes which of the session's instructions this text has put before its agent."""
        if held := self._in_force(session):
            letters = _letters(text)
            for n, one in held:
                if _letters(as_rule(one.text)) in letters:
                    self._said[n] = one._replace(sent_again=max(time, one.sent_again or 0))

    def learn_from(self, older: "Corrections") -> None:
        """Merges a past session. What was said only once, and that long ago, is not proposed."""
        habits = self.state["habits"]
        for name, seen in older.state["habits"].items():
            known = habits.setdefault(name, {})
            known.update(pair for pair in seen.items() if pair[1] not in known.values())
        self._trim_habits()
        for one in older.state["instructions"]:
            if not one.withdrawn:
                self._add(one._replace(sure=False, dropped=None))

    def typed(self, session: str) -> tuple[str, ...]:
        """Those that still hold, word for word, oldest first."""
        return tuple(one.text for _, one in self._in_force(session))

    def findings(self) -> list[Item]:
        topics: dict[str, list[Instruction]] = {}
        for one in sorted(self._said, key=lambda one: one.time):
            topics.setdefault(one.topic, []).append(one)
        return [_proposal(said) for said in topics.values() if _lasts(said)]

    def signals(self) -> list[Signal]:
        return [
            Signal(
                f"rule-dropped:{one.session}:{one.topic}",
                "rule-dropped",
                one.session,
                one.dropped,
                as_rule(one.text),
                active=not one.withdrawn and not _was_sent_again(one),
            )
            for one in self._said
            if one.dropped
        ]

    def _in_force(self, session: str) -> list[tuple[int, Instruction]]:
        own = ((n, one) for n, one in enumerate(self._said) if one.session == session)
        return [(n, one) for n, one in own if not one.withdrawn]

    def _read_message(self, event: Event, message: str) -> None:
        sentences = [one for one in typed_sentences(message) if len(one) <= LONGEST]
        for sentence in sentences:
            if self._said:
                self._withdraw(event, sentence)
            if found := instruction_in(sentence):
                self._add(_instruction(event, found.text, sure=found.sure))
        if sentences[1:] and not has_paste(message):
            for sentence in self._habits(event.session, sentences):
                self._add(_instruction(event, sentence, sure=True))

    def _withdraw(self, event: Event, sentence: str) -> None:
        if takes_back_last(sentence):
            for n, one in self._in_force(event.session)[-1:]:
                if event.time - one.time < 10 * MINUTE:
                    self._said[n] = one._replace(withdrawn=event.time)
        elif is_reconsidered(sentence):
            for n, one in enumerate(self._said):
                if one.time < event.time and not one.withdrawn and _reverses(sentence, one.text):
                    self._said[n] = one._replace(withdrawn=event.time)

    def _habits(self, session: str, sentences: list[str]) -> Iterator[str]:
        """What the user adds to one request after another, in whatever language."""
        habits, request = self.state["habits"], digest(sentences[0])[:4]
        for sentence in sentences[1:][-6:]:
            # A short one is mostly a chore, such as "commit and push".
            if len(letters := _letters(sentence)) < _LETTERS_IN_A_HABIT:
                continue
            if len(subject(sentence)) >= _WORDS_IN_A_HABIT and not is_question(sentence):
                name = digest(letters)
                seen = habits[name] = habits.pop(name, {})
                if len(seen) < _SESSIONS_FOR_A_HABIT and request not in seen.values():
                    seen[digest(session)[:4]] = request
                if len(seen) >= _SESSIONS_FOR_A_HABIT:
                    yield sentence
        self._trim_habits()

    def _trim_habits(self) -> None:
        habits = self.state["habits"]
        if len(habits) <= _MOST_HABITS:
            return
        for name in sorted(habits, key=lambda name: len(habits[name]) > 1)[:-_MOST_HABITS]:
            del habits[name]

    def _add(self, new: Instruction) -> None:
        said, session = self._said, new.session
        topic = next((one.topic for one in said if _same(one.text, new.text)), new.topic)
        repeats = [one for one in said if (one.session, one.topic) == (session, topic)]
        others = [one for one in said if one.topic == topic and one.session != session]
        # The first gives the proposal its title.
        surplus = sorted(others, key=lambda one: one.time)[1:-_MOST_REPEATS]
        said[:] = [one for one in said if one not in (*repeats, *surplus)]
        own = [one for one in said if one.session == session]
        sure = new.sure and sum(one.sure for one in own) < _MOST_SURE_EACH_SESSION
        sure = sure or any(one.sure for one in repeats)
        for group, most in ((own, _MOST_EACH_SESSION), (said, MOST_INSTRUCTIONS)):
            if len(group) >= most:
                said.remove(min(group, key=lambda one: (one.sure, one.time)))
        said.append(new._replace(topic=topic, sure=sure))


def _instruction(event: Event, text: str, *, sure: bool) -> Instruction:
    text = one_line(text.rstrip("\\"), LONGEST)
    key = f"constraint:{digest(as_rule(text).casefold().strip(' .!'))}"
    return Instruction(text, event.session, event.time, event.agent, event.line, key, sure)


def _was_sent_again(one: Instruction) -> bool:
    # The hook that follows a compaction may run before the summary is logged.
    return bool(one.sent_again and one.dropped and one.sent_again + MINUTE > one.dropped)


def _lasts(said: list[Instruction]) -> bool:
    """Whether it is meant for good: it says so, or it was said in two sessions."""
    return any(one.sure for one in said) or len({one.session for one in said}) > 1


def _proposal(said: list[Instruction]) -> Item:
    """Closed once the user has taken it back."""
    first, is_open = said[0], _lasts([one for one in said if not one.withdrawn])
    latest = max(one.withdrawn or one.time for one in said)
    return finding("rule", first.topic, as_rule(first.text))._replace(
        status="proposed" if is_open else "closed",
        created=iso(first.time),
        closed=None if is_open else iso(latest),
        session=said[-1].session,
        seen=iso(latest, precise=True),
        evidence=tuple(
            Evidence(one.session, iso(one.time), None, one.text, one.agent, one.line)
            for one in said[-3:]
        ),
    )


def _about(text: str) -> frozenset[str]:
    return subject(without_reason(text))


def _same(one: str, other: str) -> bool:
    first, second = _about(one), _about(other)
    return share(first | second, first & second) >= _ALIKE and forbids(one) == forbids(other)


def _reverses(sentence: str, instruction: str) -> bool:
    """For a sentence that is known to reconsider something."""
    shared = share(_about(instruction), subject(sentence))
    if shared < 0.5:
        return False
    agrees = forbids(sentence) if forbids(instruction) else _same(sentence, instruction)
    return not (agrees and instruction_in(sentence))


@lru_cache(maxsize=8)  # a summary is compared with every instruction
def _letters(text: str) -> str:
    """The same however the text was wrapped or escaped."""
    return "".join(filter(str.isalnum, text.casefold()))


# Whether a compaction's summary still holds an instruction, in any words

_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+(?=[A-Z])|(?<=。)")
_BINDS = lazy_pattern(
    r"(?i)\b(?:only|always|must|should|keep\w*|kept|preserv\w+|retain\w*|remain\w*|stay\w*|leave"
    r"|constraints?|rules?|requir\w+|restrict\w*|limit\w*|exclusive\w*|rather than|instead of"
    r"|prefer\w*|insist\w*|owns|owned)\b|必须|必ず"
)


def summary_keeps(summary: str, instruction: str) -> bool:
    """To name a file in passing does not keep the rule against editing it."""
    gist = without_reason(as_rule(instruction))
    if _letters(gist) in _letters(summary):
        return True
    about, under_rules = subject(gist), False
    for line in filter(str.strip, summary.split("\n")):
        if line.rstrip("* ").endswith(":") or line.startswith("#"):
            under_rules = _binds(line)
        for sentence in _SENTENCE_END.split(line):
            if share(about, subject(sentence)) >= _KEPT and (
                under_rules or _binds(sentence) or not forbids(gist)
            ):
                return True
    return False


def _binds(text: str) -> bool:
    return forbids(text) or bool(_BINDS.search(text))

"""Takes secrets out of text that came from a log.

In a command, a variable's value, a credential flag, a header and a URL's user part are hidden
unless they are plainly harmless. In prose and output, a value is hidden when the words beside it
call it a secret, or when it looks random. Every repeat is bounded or possessive, so time is linear.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cockpit.base.text import inert, lazy_pattern, one_line

REDACTED = "[redacted]"
_SHORT = 400
_LINE_END = lazy_pattern(r"\n(?<![\\\r]\n)")


def redact(text: str) -> str:
    """Inert text with its secrets replaced. Redact before cutting, never after."""
    return _redacted_short(text) if len(text) <= _SHORT else _redacted_long(text)


def _redacted(text: str) -> str:
    text = inert(text)
    holds = text.lower().__contains__
    present = set(filter(holds, _TRIGGERS))
    for stem in present & _STEMS:
        present.update(filter(holds, _BY_STEM[stem]))
    for rule in _RULES if present else ():
        if not present.isdisjoint(rule.triggers):
            text = _apply(rule, text, present.intersection(rule.triggers))
    return _LONG_RUN.sub(_without_random, text) if len(text) >= _RANDOM_LENGTH else text


# A log repeats its words, paths and commands.
_redacted_short = lru_cache(maxsize=8192)(_redacted)
# Several rules read the same prompt or plan, one after another.
_redacted_long = lru_cache(maxsize=4)(_redacted)


def quote(text: str, limit: int = 200) -> str:
    """A short, redacted, one-line quotation of text from a log."""
    # The margin lets a secret that straddles the limit be seen whole.
    text = text.lstrip()[: limit + 4000]
    # No line makes a secret of an earlier one, so the first few are enough if they fill the limit.
    if len(text) > 2 * limit and (end := _LINE_END.search(text, 2 * limit)):
        opening = one_line(redact(text[: end.end()]))
        if len(opening) > limit:
            return one_line(opening, limit)
    return one_line(redact(text), limit)


def redact_ends(text: str, length: int) -> tuple[str, str] | None:
    """Whole lines from the start and from the end, of over `length` characters before redaction.

    None if that leaves nothing out, or if a secret could run from the rest into the last lines.
    """
    text = inert(text)
    if not (head := _LINE_END.search(text, length)):
        return None
    cut = text.rfind("\n", head.end(), len(text) - length)
    if cut < 0 or not _LINE_END.match(text, cut) or _may_span_lines(text[:cut]):
        return None
    return redact(text[: head.end()]), redact(text[cut:])


def redact_words(words: Sequence[str]) -> list[str]:
    """For a command that is already split. A word with no secret comes back as the same object."""
    # Joined, each word is seen beside its flag and its program. Masked, it stays one word.
    masked = redact(" ".join(word.translate(_MASK) for word in words)).split(" ")
    if len(masked) != len(words):
        masked = [*masked[: masked.index(REDACTED) if REDACTED in masked else 1]]
        masked += [REDACTED] * len(words)
    cleaned = (redact(word.translate(_UNMASK)) for word in masked)
    return [word if word == clean else clean for word, clean in zip(words, cleaned, strict=False)]


def redact_variable(assignment: str) -> str:
    """For a word that is known to be `name=value`, whatever the case of its name."""
    name, _, value = assignment.partition("=")
    return assignment if _is_plain(name, value) or "://" in value else f"{name}={REDACTED}"


def is_redacted(text: str) -> bool:
    """Whether part of it is hidden. Such a command must not be run, or offered to be run."""
    return REDACTED in text


def is_harmless(name: str, value: str) -> bool:
    """Whether a variable's value, given without its quotes, is plainly no secret."""
    return not is_redacted(value) and _is_plain(name, value) and redact(value) == value


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHELL_SYNTAX = " \t\n\"'`;&|<>()\\"
_MASK = {ord(char): 0xF0000 + ord(char) for char in _SHELL_SYNTAX}
_UNMASK = {masked: char for char, masked in _MASK.items()}

# What names say.

_NAME_PART = lazy_pattern(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_SECRET_ENDINGS = (
    "password", "passwd", "passphrase", "passcode", "secret", "apikey", "authtoken", "storepass",
    "keypass", "sshpass", "dbpass",
)  # fmt: skip
_MAYBE_SECRET = _words(
    "key keys token tokens pass pwd pw auth authorization cred creds credential credentials "
    "secrets cookie cookies session sessionid sid sig signature salt pepper pin otp totp pat jwt "
    "bearer mnemonic webhook"
)
_KEY_KINDS = _words("api access secret private signing encryption master license account client")
_ABOUT_A_SECRET = _words(
    "file path dir url uri host port endpoint sock user name mode type method provider backend"
)
_SETTINGS = _ABOUT_A_SECRET | _words(
    "env environment level log logs debug trace backtrace flags opts options args addopts target "
    "targets arch os platform profile config configuration settings module package pkg driver "
    "engine adapter model region zone lang language locale all ctype tz term shell editor pager "
    "browser color colors format encoding version toolchain home root prefix cache tmp tmpdir "
    "username db database schema namespace context project app service stage branch ref tag tags "
    "image test tests spec suite filter pattern features python skip warnings display cc cxx ifs "
    "timeout proxy addr address bin out output src files author date email repo base sha commit "
    "compiler generator threads workers jobs scheme id ids goos goarch godebug goexperiment "
    "gotoolchain goproxy goprivate gowork gocache toxenv pythonwarnings pythonioencoding "
    "kubeconfig pghost pguser pgdatabase pgsslmode"
)
_SWITCHES = _words("0 1 true false yes no on off none null nil undefined")
_COMMON_VALUES = _SWITCHES | _words(
    "test testing dev development prod production staging local localhost ci debug info warn "
    "warning error trace verbose quiet always never auto all full default release strict enabled "
    "disabled src lib main master latest stable nightly json utf-8 utf8 utc noninteractive"
)


@lru_cache(maxsize=512)
def _parts(name: str) -> tuple[str, ...]:
    return tuple(part.lower() for part in _NAME_PART.findall(name) if part.isalpha()) or ("",)


def _is_secret_name(name: str) -> bool:
    """Whether its last words leave no doubt, as `db_password` does and `sort_key` does not."""
    *before, last = _parts(name)
    if last == "key":
        return bool(before) and before[-1] in _KEY_KINDS
    return last.endswith(_SECRET_ENDINGS) or (bool(before) and last in ("token", "pwd", "pw"))


def _hints_at_secret(part: str) -> bool:
    return part in _MAYBE_SECRET or part.endswith((*_SECRET_ENDINGS, "token"))


# What values look like.

_REFERENCE = lazy_pattern(r"\$env:\w++|\$\{\{[^}]{0,80}\}\}|\$\{\w++\}|\$[A-Za-z_]\w*+|%\w++%")
_PLACEHOLDER = lazy_pattern(r"[\W_]*+|\{\w*+\}|[xX]++|\$\(.*+|\$\d")
_NUMBER = lazy_pattern(r"[-+]?\d{1,5}(?:[a-zA-Z%]{1,3})?|v?\d{1,4}(?:[.,:-]\d{1,5}){1,5}")
_PATH = lazy_pattern(r"(?:\.{0,2}/|~|\.{1,2}\\|[A-Za-z]:[\\/]).*+|[\w./-]+\.[a-z]{1,5}")
_LOCATION = lazy_pattern(r"[a-z][\w+]*+://.*+|[a-z_.-]++(?:/[\w.*-]*+)++|[a-z.-]++:\d{2,5}")
_ALPHANUMERIC = lazy_pattern(r"[A-Za-z0-9]{8,}+")
_DIGIT = lazy_pattern(r"\d")
_HASH = lazy_pattern(r"[0-9a-f]++|[0-9A-F]++")
_SYLLABLES = lazy_pattern(r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}+")
_LONG_RUN = lazy_pattern(r"[A-Za-z0-9+/_-]{16,}+={0,2}")
_EXTENSION = lazy_pattern(r"\.[a-z]{1,5}\b")
_PUBLIC_ID = lazy_pattern(r"(?i:test)|(?:toolu|msg|req|call|ses|session|prt|resp)_|sha\d{1,3}-")
_RANDOM_LENGTH = 16


def _is_plain(name: str, value: str) -> bool:
    rest = _REFERENCE.sub("", value.replace(REDACTED, ""))
    if _PLACEHOLDER.fullmatch(rest) or value.lower() in _SWITCHES:
        return True
    parts = _parts(name)
    mixed = any(map(_is_mixed, _ALPHANUMERIC.findall(rest)))
    hinted = any(map(_hints_at_secret, parts)) or parts[-1].endswith(("pass", "key", "pw"))
    if hinted and parts[-1] not in _ABOUT_A_SECRET:
        if _is_secret_name(name) or "secret" in parts or parts[-1] in ("pass", "pin", "otp"):
            return False
        return not mixed and bool(_NUMBER.fullmatch(rest) or _PATH.fullmatch(rest))
    if "webhook" in parts:
        return False
    if parts[-1].endswith(("path", "flags", "dir")) or parts[-1] in _SETTINGS:
        if _HASH.fullmatch(rest) and parts[-1] in ("sha", "commit", "ref", "base", "tag"):
            return True
        return not mixed or (rest[0] in "/~." and _PATH.fullmatch(rest) is not None)
    if rest.lower() in _COMMON_VALUES or _NUMBER.fullmatch(rest):
        return True
    if _PATH.fullmatch(rest):
        return not mixed or not any(map(_is_random, _ALPHANUMERIC.findall(rest)))
    return not mixed and bool(_LOCATION.fullmatch(rest) or rest.startswith("--"))


def _is_mixed(run: str) -> bool:
    """Whether letters, capitals and digits alternate more than they do in a name."""
    pieces = len(_NAME_PART.findall(run))
    return pieces >= 4 and len(run) < 4 * pieces


def _is_random(run: str) -> bool:
    if len(run) < (24 if run.isalpha() else _RANDOM_LENGTH) or _HASH.fullmatch(run):
        return False
    pieces = len(_NAME_PART.findall(run))
    if run.islower() or run.isupper():
        return pieces >= 8 and len(run) < 4 * pieces
    return len(run) < 3.2 * pieces and 5 * sum(map(len, _SYLLABLES.findall(run))) < 3 * len(run)


def _without_random(match: "re.Match[str]") -> str:
    run, text = match[0], match.string
    if run.islower() and not _DIGIT.search(run):  # a path or a name, as most are
        return run
    pieces = re.split(r"[+/_=-]", run)
    words = sum(len(piece) > 2 and piece.isalpha() and piece[1:].islower() for piece in pieces)
    encoded = words < 2 and not (run.islower() or run.isupper()) and _is_random("".join(pieces))
    if not (encoded or any(map(_is_random, pieces))):
        return run
    before = text[max(0, match.start() - 200) : match.start()].rpartition(" ")[2]
    if "://" in before + run[:2]:
        return "/".join(REDACTED if _is_random(part) else part for part in run.split("/"))
    is_path = ("/" in run and words > 0 and not encoded) or _EXTENSION.match(text, match.end())
    is_test = "::" in before
    return run if is_path or is_test or _PUBLIC_ID.match(run) else REDACTED


def _looks_made_up(value: str) -> bool:
    """Whether it is no word, number, file or name from code: `hunter2`, but not `self.token`."""
    if len(value) < 6 or _PATH.fullmatch(value) or value.lower().startswith("test"):
        return False
    lettered = any(map(str.isalpha, value))
    return (lettered and any(char in "0123456789!@#%^*" for char in value)) or _is_random(value)


# Whether to hide the value after a rule's pattern.

_PROSE = _words(
    "a an the this that these those it its my your our their his her no not now still also just "
    "only too very in on at of for from to by with without as and or but if when then so is are "
    "was be been has have can will should must may what where which here there same different "
    "wrong right correct incorrect invalid valid empty blank weak strong short long bad good ok "
    "fine set unset reset sent shown hidden kept read written given taken known unknown null new "
    "old optional mandatory necessary secret secure insecure safe plain plaintext visible present "
    "absent available never always already either something anything whatever one more less "
    "flag option argument field value input prompt policy hash manager authentication auth login "
    "change check length strength support protection recovery string str int bool bytes any text "
    "password token key below above via using up out back use work works make see get"
)
_CODE = lazy_pattern(r"[A-Za-z_]++(?:\.[A-Za-z_]++)++|[\w.]*+\[.*+|[A-Z]++(?:_[A-Z]++)++")
_ENDS_CLAUSE = lazy_pattern(r"[.,;)\"'`]|[ \t]*+(?:\n|\Z)| (?:and|for|to|on|in|then) ")
_PUBLIC_HEADERS = ("accept", "content-", "user-agent", "host", "origin", "referer", "cache-", "if-")


class _Value(NamedTuple):
    name: str
    text: str
    quote: str
    head: "re.Match[str]"
    end: int

    @property
    def is_reference(self) -> bool:
        text = self.text if self.quote == "'" else _REFERENCE.sub("", self.text)
        return bool(_PLACEHOLDER.fullmatch(text.replace(REDACTED, "")))

    @property
    def is_prose(self) -> bool:
        word = self.text.lower()
        return (
            word in _PROSE
            or word in _SWITCHES
            or (word.replace("-", "").isalpha() and word.endswith(_INFLECTED))
        )

    @property
    def is_code(self) -> bool:
        called = self.head.string.startswith("(", self.end) or "(" in self.text
        same = _parts(self.text)[-1] == _parts(self.name)[-1] and not _looks_made_up(self.text)
        return called or same or _CODE.fullmatch(self.text) is not None

    @property
    def ends_clause(self) -> bool:
        return _ENDS_CLAUSE.match(self.head.string, self.end) is not None


_INFLECTED = ("ed", "ing", "ly", "able", "tion")


def _always(value: _Value) -> bool:
    return True


def _in_variable(value: _Value) -> bool:
    return not _is_plain(value.name, value.text)


def _in_url(value: _Value) -> bool:
    """A user part with no password may itself be a token."""
    return bool(value.name) or not (value.text.isalpha() and len(value.text) < 16)


def _in_header(value: _Value) -> bool:
    return not value.name.lower().startswith(_PUBLIC_HEADERS) and _in_variable(value)


def _in_flag(value: _Value) -> bool:
    parts = _parts(value.name)
    if not _hints_at_secret(parts[-1]) or parts[0] in ("no", "ask", "with", "skip", "show", "use"):
        return False
    if value.head[0][-1] == " " and not value.quote and value.text.lower() in _PROSE - {"secret"}:
        return False
    if parts[-1] in ("session", "tokens", "keys") or (
        parts[-1] == "key" and parts[0] in ("sort", "cache", "partition", "primary")
    ):
        return _looks_made_up(value.text) and value.text.count("-") != 4
    return _in_variable(value)


def _in_pair(value: _Value) -> bool:
    last, sign = _parts(value.name)[-1], value.head["sign"]
    if not _hints_at_secret(last) or value.name.lower().startswith("test_"):
        return False
    if not value.quote and value.is_code:
        return False
    if _is_secret_name(value.name) or (last in ("token", "pwd", "pw", "pass") and sign == "="):
        if value.quote or sign == "=":
            return value.text.lower() not in _SWITCHES and not value.text.startswith("/")
        return _looks_made_up(value.text) or (value.ends_clause and not value.is_prose)
    if last in ("session", "key", "keys", "signature") or value.name == "PASS":
        # These are mostly a session's id, a cache's key and a runner's verdict.
        runs = _ALPHANUMERIC.findall(value.text)
        return any(_is_mixed(run) and (len(run) > 12 or not _HASH.fullmatch(run)) for run in runs)
    return _looks_made_up(value.text)


def _in_password_sentence(value: _Value) -> bool:
    if value.quote or _looks_made_up(value.text) or (value.text.isdigit() and len(value.text) > 3):
        return not _CODE.fullmatch(value.text)
    if value.is_prose or value.is_code or _PATH.fullmatch(value.text) or len(value.text) < 4:
        return False
    return bool(value.head["verb"] or (value.head["lead"] and value.ends_clause))


def _in_sentence(value: _Value) -> bool:
    return _looks_made_up(value.text) and not value.is_code


# The rules, in the order that they apply.

_QUOTED = (
    r"""\$?'(?P<single>(?:[^'\n]|'\\'')*+)|\\?"(?P<double>(?:[^"\\\n]|\\[^"\n]|\\"(?=\w))*+)"""
)
_SHELL_VALUE = lazy_pattern(
    rf"""{_QUOTED}|(?P<bare>\$\(|\$\{{\{{[^}}]{{0,80}}\}}\}}|(?:\\.|[^\s"'`;&|<>()]){{1,300}}+)"""
)
_PROSE_VALUE = lazy_pattern(
    rf"""{_QUOTED}|`(?P<ticked>[^`\n]*+)|(?P<bare>[^\s"'`<，。]{{1,300}}+)"""
)
_REST_OF_WORD = lazy_pattern(r"[^\s\"'`]*+")
_WORD = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[^\s"'|;&]{1,200}+)"""
_ARGUMENTS = r"(?:[^\n|;&]|\\\n){0,200}?"
_READS_SECRET = (
    r"(?:-stdin\b|--with-token|sudo -\w{0,3}S|passw|passphrase|\blogin\b|\bsecrets? |\bkinit\b)"
)
_PASSWORD = (
    r"(?:pass(?:word|wd|phrase|code|wort)|\bpwd?|(?<=, )pass|contraseña|mot de passe|senha|пароль)"
)
# Not plain "pass" or "pat", which are in "passed" and "path": each pattern costs 1 ms to compile.
_PASS = tuple(f"pass{following}" for following in "wpc =:\"'\\")
_PASSWORD_TRIGGERS = (*_PASS, "pw", "contraseña", "mot de passe", "senha", "пароль")
_AFTER_LAST_WORD = " =:\"'\\_-0123456789"
"""What may follow the last word of a name, which can be numbered, as `db_pass_2` is."""
_NAME_TRIGGERS = (
    *_PASS, "pw", "secret", "token", "key", "auth", "cred", "cookie", "sess", "sid", "sig", "salt",
    "otp", "jwt", "bearer", "pin", "pepper", "mnemonic", "webhook",
    *(word + following for word in ("pass", "pat") for following in _AFTER_LAST_WORD),
)  # fmt: skip
_PASSWORD_FLAGS = {
    "mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za unrar": "-p(?! )",
    "sshpass mongo mongosh mongodump mongorestore cqlsh": "-p ?",
    "docker podman az oc cf helm skopeo": rf"login {_ARGUMENTS}(?<!\S)-p ?",
    "sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool": "-P ?",
    "redis-cli valkey-cli": "-a ",
    "ldapsearch ldapadd ldapmodify": "-w ",
    "openssl": "-[kK] ",
    "ssh-keygen": "-[NP] ",
    "curl": r"-b (?=\S{0,80}=)",
    "secret secrets secretsmanager": (
        "(?:--body[ =]|-b |--value[ =]|--secret-string[ =]|--from-literal[ =][\\w.-]++=)"
    ),
}


class _Rule(NamedTuple):
    triggers: Sequence[str]
    """The lower-cased text must hold one of these, or the pattern is not even compiled."""
    pattern: "re.Pattern[str]"
    """Has the secret as its group `value`, or else ends where the secret starts."""
    hides: Callable[[_Value], bool] = _always
    value: "re.Pattern[str]" = _SHELL_VALUE
    by_line: bool = False
    """For a slow pattern whose every match is within a line that holds a trigger."""


def _program(names: str) -> str:
    """Matches one of them as a program, and not as the end of a path such as `tests/mysql`."""
    return rf"(?:(?<![\w/:.-])|(?<=bin/))(?:{names.replace(' ', '|')})(?:\.exe)? "


def _rule(
    triggers: Sequence[str],
    pattern: str,
    hides: Callable[[_Value], bool] = _always,
    value: "re.Pattern[str]" = _SHELL_VALUE,
    *,
    by_line: bool = False,
) -> _Rule:
    return _Rule(triggers, lazy_pattern(pattern), hides, value, by_line)


_RULES = (
    # Tokens that their own shape gives away.
    _rule(
        ["private key"],
        r"(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----(?:[^-]|-(?!----))*+)",
    ),
    _rule(
        ["sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_"],
        r"\b(?P<value>(?:sk-|whsec_|gh[pousr]_|github_pat_)[\w-]{20,}+|[sr]k_(?:live|test)_\w{8,}+)",
    ),
    _rule(
        ["akia", "asia", "aiza", "ya29.", "glpat-", "xox", "hf_", "npm_", "pypi-"],
        r"\b(?P<value>A[KS]IA[A-Z0-9]{16}\b|(?:AIza|ya29\.|glpat-|pypi-AgE)[\w-]{20,}+"
        r"|xox[a-z]-[\w-]{10,}+|(?:hf|npm)_[A-Za-z0-9]{30,}+)",
    ),
    _rule(["hooks.slack"], r"hooks\.slack\.com/services/(?P<value>[\w/-]{15,}+)"),
    _rule(["eyj"], r"(?<![\w-])(?P<value>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)"),
    # URLs and headers. A password may hold `/` and `@`, but digits before a `/` are a port.
    _rule(
        ["@"],
        r"://(?P<name>[^\s:/\"'\[]{0,100}+:)(?!\d{1,5}[/?#])(?P<value>[^\s\"'`]{1,200})@(?=[\w\[$])",
    ),
    _rule(["@"], r"://(?P<value>[^\s:/@\"'\[]{1,200}+)(?::(?:\[redacted\])?)?@", _in_url),
    _rule(["@tcp("], r"\w:(?P<value>[^\s:]{1,100})@tcp\("),
    _rule(
        ["authorization", "cookie"],
        r"(?i)(?:authorization|cookie)\\?[\"']?(?:: *+| ?= ?(?=[\"']))\\?[\"']?+"
        r"(?:(?:basic|token|bearer|digest) ++|(?=[^\s\"']{0,80}[=\d]))"
        r"(?P<value>(?:[^\s\"'`\\]|(?<=;) )++)",
    ),
    _rule(["bearer "], r"(?i)\bbearer ++(?=[\w.~+/-]{0,40}\d)(?P<value>[\w.~+/=-]{8,}+)"),
    _rule(
        ["-h"],
        r"(?<!\S)(?:-H ?|--header[ =])[\"']?(?P<name>[\w-]{1,60}+): ?+(?!(?i:basic|token|bearer) )"
        r"(?P<value>(?<=[ ])[^\"'\n]{1,300}(?=[\"'])|[^\s\"']++)",
        _in_header,
    ),
    # Variables, in POSIX shells, make, cmd, fish and PowerShell.
    _rule(
        ["="],
        r"(?:(?<![\w$?&.-])(?=[A-Z][A-Z0-9_]*+=)|(?<= -e)|(?<=export )|(?:^|(?<=[;&] )|(?<=env ))"
        r"(?=\w++=[^\s,]{1,300}+ [\w./]))(?P<name>[A-Za-z_]\w*+)=(?!=)",
        _in_variable,
        by_line=True,
    ),
    _rule(
        ["env:", "setx ", "set -", "setenv"],
        r"(?i)(?:\$env:|\bsetx |\bsetenv |\bset -[gUl]?x |SetEnvironmentVariable\([\"'])"
        r"(?P<name>\w++)(?:(?<!\W) ?= ?|[\"'], ?| (?=\S)(?![|;&-]))",
        _in_variable,
    ),
    # Flags and arguments.
    _rule(_NAME_TRIGGERS, r"-(?<![\w-]-)-?(?P<name>[A-Za-z][\w.-]{1,60}+)(?:=| (?!-))", _in_flag),
    *(
        _rule(
            [".exe ", *(f"{name} " for name in programs.split())],
            rf"{_program(programs)}{_ARGUMENTS}(?<!\S){flag}",
        )
        for programs, flag in _PASSWORD_FLAGS.items()
    ),
    _rule(
        ["curl", "http ", "https ", "smbclient", "lftp"],
        _program("curl http https smbclient lftp") + r"(?:[^\n]|\\\n){0,600}?"
        r"(?<!\S)(?:-[uUa] ?|--(?:proxy-)?user[ =])(?P<quote>[\"'])?(?!\d++:\d|\w++://)"
        r"[^\s:%,\"']{0,100}+[:%,](?P<value>(?(quote)[^\"'\n]++|[^\s\"'`]++))",
    ),
    _rule(["curl"], r"(?<!\S)(?:-u ?|--user[ =])[\"']?(?P<value>[\w-]{8,}+):(?![^\s\"'])"),
    _rule(
        ["set "],
        r"\b(?:config|configure|secrets?) set (?:--?\w++ )?(?P<name>[^\s=]{1,100}+) ",
        lambda value: _hints_at_secret(_parts(value.name)[-1]),
    ),
    _rule(["securestring"], r"(?i)ConvertTo-SecureString (?:-(?:AsPlainText|Force|String) )*+"),
    _rule(
        ["htpasswd"], rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} (?:{_WORD} (?={_WORD} [^\s|;&>]))?{_WORD} "
    ),
    _rule(["net use"], r"\bnet user? \S{1,100}+ (?:/user:\S{1,100}+ )?(?!/)"),
    _rule(["identified"], r"(?i)\bidentified (?:with \w++ )?by (?=\\?[\"'])"),
    _rule(["pass:"], r"(?<=[ =])pass:(?! )"),
    # Passwords on standard input.
    _rule(
        ["echo ", "printf "],
        rf"\b(?:echo|printf) (?:-[ne]++ |[\"']?%s(?:\\n)?[\"']? )?+"
        rf"(?P<value>{_WORD}(?: {_WORD}){{0,5}}+)"
        rf" ?\|(?!\|)(?! ?(?:grep|rg) )(?={_ARGUMENTS}{_READS_SECRET})",
        lambda value: not _PLACEHOLDER.fullmatch(_REFERENCE.sub("", value.text)),
    ),
    _rule(["<<<"], rf"{_READS_SECRET}{_ARGUMENTS}<<< ?"),
    _rule(
        ["<<"],
        r"(?:-stdin|--with-token|sudo -S|passwd)\b[^\n<]{0,100}"
        r"<<-? ?[\"']?\w++[\"']?\n(?P<value>.++)",
    ),
    # A name and its value: in a query, a form, JSON, YAML, code or a line of output.
    _rule(
        _NAME_TRIGGERS,
        r"(?<![\w-])(?P<name>[\w-]{2,60}+)\\?[\"']?"
        r"(?P<sign>=(?![=> ])| ?(?::=|=>|=(?!=)|:(?!:)) *+)",
        _in_pair,
        by_line=True,
    ),
    _rule(
        ["</"],
        r"<(?P<name>[\w-]{2,40}+)>(?P<value>[^<\n]{1,200}+)</",
        lambda value: _is_secret_name(value.name),
    ),
    # Prose.
    _rule(
        ["passphrase", "mnemonic", "seed phrase"],
        r"(?i)(?:passphrase|mnemonic|seed phrase)(?: is|:) (?P<value>[a-z]++(?: [a-z]++){2,23}+)",
        lambda value: not _PROSE.intersection(value.text.lower().split()[1:]),
    ),
    _rule(
        _PASSWORD_TRIGGERS,
        rf"(?i)(?P<lead>\b(?:with|use|using|and|login \S{{1,60}}+) (?:the )?)?"
        rf"(?<!_)(?P<name>{_PASSWORD})"
        r"(?:(?: (?:for|of|on)(?: [\w@.'-]{1,40}+){1,4}?)?"
        r"(?P<verb> (?:is|was|ist|es|est|é|should be|will be)(?: now| still| just)?:?"
        r"|(?: (?:is|was|has been))? (?:set|changed|reset) to|'s|(?<=[^\W\d_]):(?= \S++[ ]*+$))"
        r"| to| [-—])? ",
        _in_password_sentence,
        _PROSE_VALUE,
    ),
    _rule(
        ["password"],
        r"(?i)\b(?P<verb>set|change|reset|update)d? (?P<lead>[\w'-]{1,30}+ ){0,3}password to ",
        _in_password_sentence,
        _PROSE_VALUE,
    ),
    _rule(
        ["password"],
        r"(?i)(?<!\S)(?P<value>\S{4,100}+) (?:as|is) (?:the|my|our|your) (?:\w++ )?password",
        lambda value: not value.is_prose and (" as " in value.head[0] or _in_sentence(value)),
    ),
    _rule(
        ["密码", "密碼", "パスワード", "비밀번호"],
        r"(?:密码|密碼|パスワード|비밀번호)(?:是|为|為|は|는|[:：]) ?(?P<value>[!-~]{4,}+)",
    ),
    _rule(
        ["token ", "key ", "secret ", "pin "],
        r"(?i)\b(?P<name>\w{0,40}?token|(?:api|access|secret|license)[ _]?key"
        r"|key(?= is)|secret|pin)"
        r"(?:(?: (?:for|of)(?: [\w.-]{1,40}+){1,3}?)? (?:is|was):?)? ",
        lambda value: (
            (len(value.text) >= (6 if " is" in value.head[0] else 12) and _in_sentence(value))
            or (value.name == "PIN" and value.text.isdigit())
        ),
        _PROSE_VALUE,
        by_line=True,
    ),
    _rule(
        ["login", "log in", "sign in", "cred"],
        r"(?i)\b(?:(?:log ?in|sign in) (?:as|with|is)|login:|cred(?:ential)?s(?::| are)?) "
        r"[\w@.+-]{1,60}+(?:[:/]| / )(?!/)",
        lambda value: not value.is_prose and not _PATH.fullmatch(value.text),
        _PROSE_VALUE,
    ),
)
_ALL_TRIGGERS = {word for rule in _RULES for word in rule.triggers}
# Each search costs a pass over the text, so one for a stem stands in for those that hold it.
_STEMS = _words("pass pat _ sql mongo maria ldap -cli secret set key")
_BY_STEM = {stem: [word for word in _ALL_TRIGGERS if stem in word] for stem in _STEMS}
_TRIGGERS = (*_STEMS, *_ALL_TRIGGERS.difference(*_BY_STEM.values()))
_BEFORE_QUOTED = ("-e", "--build-arg", "set", "export", "env")
_QUOTED_ARGUMENT = lazy_pattern(rf"(?:{'|'.join(_BEFORE_QUOTED)})[ =]([\"'])\Z")
_QUOTE_OPENS = lazy_pattern(r"[ =][\"']")


def _may_span_lines(text: str) -> bool:
    """Apart from a continued line, only a key, a here-document and a quoted argument do."""
    quotes = (found.start() for found in _QUOTE_OPENS.finditer(text))
    return (
        "PRIVATE KEY" in text
        or "<<" in text
        or any(text.endswith(_BEFORE_QUOTED, 0, at) for at in quotes)
    )


def _matches(rule: _Rule, text: str, triggers: set[str]) -> Iterator["re.Match[str]"]:
    if not rule.by_line:
        yield from rule.pattern.finditer(text)
        return
    start = 0
    for line in text.split("\n"):
        if any(map(line.lower().__contains__, triggers)):
            yield from rule.pattern.finditer(text, start, start + len(line))
        start += len(line) + 1


def _apply(rule: _Rule, text: str, triggers: set[str]) -> str:
    kept, done = [], 0
    for head in _matches(rule, text, triggers):
        if head.end() <= done or (span := _secret_at(rule, head)) is None or span[0] < done:
            continue
        kept += [text[done : span[0]], REDACTED]
        done = span[1]
    return "".join(kept) + text[done:]


def _secret_at(rule: _Rule, head: "re.Match[str]") -> tuple[int, int] | None:
    text, groups, mark = head.string, head.groupdict(), ""
    if "value" in groups:
        start, end = head.span("value")
    elif found := rule.value.match(text, head.end()):
        kind = found.lastgroup or "bare"
        start, end = found.span(kind)
        mark = {"single": "'", "double": '"', "ticked": "`"}.get(kind, "")
        if not mark:
            end = start + len(found[kind].rstrip(".,:;)}") or found[kind])
            end += text.startswith("}", end) and "{" in found[kind]
    else:
        return None
    value = _Value(groups.get("name") or "", text[start:end], mark, head, end)
    if value.is_reference or value.text.startswith(REDACTED) or not rule.hides(value):
        return None
    if not mark and "value" not in groups:
        if end - start >= 290:  # only so much was read to judge it
            end = (_REST_OF_WORD.match(text, end) or head).end()
        # In `-e "NAME=two words"` the value runs to the closing quote.
        if opening := _QUOTED_ARGUMENT.search(text, max(0, head.start() - 14), head.start()):
            end = max(end, text.find(opening[1], start, start + 300))
    return start, end

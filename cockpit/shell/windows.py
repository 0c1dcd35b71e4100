"""Reads PowerShell and `cmd /c` lines into the tokens that a POSIX shell would need for them."""

import re
from collections.abc import Iterator, Sequence

from cockpit.base.text import lazy_pattern
from cockpit.shell.command import names
from cockpit.shell.syntax import MAX_DEPTH, Expanding, Token, tokens_of

_ALIASES = {
    "Set-Content": "sc", "Add-Content": "ac", "Clear-Content": "clc", "Out-File": "",
    "Tee-Object": "", "New-Item": "ni", "Remove-Item": "ri del erase rd",
    "Move-Item": "mi move", "Copy-Item": "cpi copy", "Rename-Item": "rni ren",
    "Get-Content": "gc", "Get-ChildItem": "gci", "Select-Object": "select", "Select-String": "sls",
    "Where-Object": "?", "ForEach-Object": "%", "Out-String": "", "Out-Null": "", "Test-Path": "",
    "cd": "set-location sl chdir", "pushd": "push-location", "popd": "pop-location",
    "echo": "write-output write-host write", "sleep": "start-sleep",
}  # fmt: skip
_CANONICAL = {
    alias: name for name, aliases in _ALIASES.items() for alias in (name.lower(), *aliases.split())
}
_VERBS = (
    "Get|Set|Select|Where|ForEach|Out|Write|New|Remove|Copy|Move|Rename|Add|Test|Tee|Format|Sort"
    "|Measure|Start|Stop|Invoke|Push|Pop|Clear|Resolve|Join|Split|Group|Convert(?:From|To)"
)
_CMDLET = rf"(?:{_VERBS})-[A-Z][A-Za-z]++|[a-z]++-(?:object|content|childitem|location)\b"
_IS_CMDLET = lazy_pattern(_CMDLET)
# Every sign below holds one of these, and this is a tenth of the work to compile.
_HINT = lazy_pattern(
    r"""@['"]|\$(?:env:|LAST|null|\?\)|\w++ = )|\]::|& ["'.]"""
    r"|-(?<=[a-z]-)(?:[A-Z]|object|content|childitem|location)"
)
# Quoted text, comments and heredocs are passed over: a POSIX line may well talk about PowerShell.
_SIGN = lazy_pattern(
    r"""(?P<sign>@['"]\r?\n|\$env:\w|\$LASTEXITCODE|>[ ]?\$null\b|\bif ?\(\$\?\)"""
    rf"""|(?:^|[;|(\n]|&&)[ \t]*+(?:{_CMDLET}|\$\w++[ ]=[ ]|&[ ]["'.]|\[[\w.]++\]::))"""
    r"""|'[^']*+'|"(?:[^"\\]++|\\.)*+"|#[^\n]*+|<<.*""",
    re.DOTALL,
)


def is_cmdlet(program: str) -> bool:
    return "-" in program and _IS_CMDLET.fullmatch(program) is not None


def is_powershell(line: str) -> bool:
    """By its look, since most logs do not say which shell ran a line."""
    return bool(_HINT.search(line)) and any(match["sign"] for match in _SIGN.finditer(line))


def powershell_tokens(line: str) -> list[Token]:
    # Passing the last status on is what a POSIX shell does unasked.
    return _PowerShellLexer(_PASSES_STATUS_ON.sub("", line.rstrip())).block("", 0)


_PASSES_STATUS_ON = lazy_pattern(r"(?i)[;\n] {0,8}exit \$LASTEXITCODE;?\Z")
_GAP = lazy_pattern(r"(?s)(?:[^\S\n]|`\r?\n|<#.*?(?:#>|\Z))*+(?:#[^\n]*+)?")
_SEPARATOR = lazy_pattern(r"&&|\|\||[;|\n]")
_REDIRECT = lazy_pattern(r"[\d*]?>(?:&|>)?")
_ASSIGNS = lazy_pattern(r"\$((?i:env:))?(\w++)[ \t]*+=[ \t]*+")
_PART = lazy_pattern(
    r"""(?s)@(?P<quote>['"])\r?\n(?P<here>.*?)(?:\n(?P=quote)@|\Z)"""
    r"""|'(?P<single>(?:[^']|'')*+)'?|"(?P<double>(?:[^"`]|`.|"")*+)"?"""
    r"""|(?P<bare>(?:\$\{[^}\s]*+\}|`.|&(?!&)|@(?!['"]\r?\n)|[^\s;|&(){}>'"`@])++)"""
)
_ESCAPE = lazy_pattern(r'`(.)|"(")')
_STATUS = lazy_pattern(r"(?i)\$LASTEXITCODE|\$\(\$LASTEXITCODE\)")
_SUCCEEDED = lazy_pattern(r"(?i)\( *(?:\$\?|\$LASTEXITCODE -eq 0) *\)")
_FAILED = lazy_pattern(r"(?i)\( *(?:(?:-not |!) *\$\?|\$LASTEXITCODE(?: -(?:ne|gt) 0)?) *\)")
_WRITES_FILE = lazy_pattern(r"(?i)\[(?:System\.)?IO\.File\]::(?:Write|Append)All\w++\(")
_KEYWORDS = names("if elseif else foreach for while do switch try catch finally function")
_END = Token(";", "operator")


class _PowerShellLexer:
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0
        self.after_pipeline = False

    def _take(self, pattern: "re.Pattern[str]") -> "re.Match[str] | None":
        match = pattern.match(self.line, self.at)
        self.at = match.end() if match else self.at
        return match

    def block(self, closer: str, depth: int) -> list[Token]:
        found: list[Token] = []
        piped = False
        while self._take(_GAP) and self.at < len(self.line):
            if self.line[self.at] in ")}":
                self.at += 1
                if closer:
                    break
            elif separator := self._take(_SEPARATOR):
                if found and found[-1].role != "operator":
                    found.append(Token(separator[0], "operator"))
                    if separator[0] != "|":
                        self.after_pipeline = piped
                    piped = separator[0] == "|"
            else:
                self._statement(found, depth)
        return found

    def _statement(self, found: list[Token], depth: int) -> None:
        assigns = self._take(_ASSIGNS)
        words: list[Token] = []
        redirections: list[Token] = []
        while self._take(_GAP) and self.at < len(self.line):
            if self.line[self.at] in ")}" or _SEPARATOR.match(self.line, self.at):
                break
            keyword = words[0].text.partition("(")[0].lower() if words else ""
            if self.line[self.at] == "{" and depth < MAX_DEPTH and keyword in (*_KEYWORDS, "&"):
                self.at += 1
                condition = "".join(word.text for word in words)[len(keyword) :]
                _add_block(found, keyword, condition, self.block("}", depth + 1))
                return
            if redirect := self._take(_REDIRECT):
                self._take(_GAP)
                target = self._word(depth)
                target = Token("/dev/null") if target.text.lower() == "$null" else target
                redirections += Token(redirect[0].replace("*", "&"), "redirect"), target
            else:
                words.append(self._word(depth))
        command = [*self._command(words), *redirections]
        if not assigns:
            found += command
        elif len(words) == 1 and words[0].text != "&" and command[0].text == "echo":
            value = type(words[0].text)(f"{assigns[2]}={words[0].text}")
            found += [Token("export")] * bool(assigns[1]) + [Token(value, "quoted", words[0].inner)]
        else:
            found.append(Token(f"{assigns[2]}=$(…)", "quoted", (command,)))

    def _command(self, words: list[Token]) -> list[Token]:
        if not words:
            return []
        first = words[0]
        if first.text == "&":
            return words[1:]
        if _WRITES_FILE.match(first.text) and first.inner and len(first.inner[0]) > 1:
            path = first.inner[0][1].text.partition(",")[0]
            return [Token("Set-Content"), Token(Expanding(path), "quoted")]
        if first.role == "quoted" or first.text[:1] in "$[@0123456789":
            words = [Token("echo"), *words]  # an expression prints its value
        name = _CANONICAL.get(words[0].text.lower(), words[0].text)
        if name in ("echo", "exit"):
            # Cmdlets leave the status of the program before them as it was.
            status = "${PIPESTATUS[0]}" if self.after_pipeline else "$?"
            words = [
                word._replace(text=_STATUS.sub(status, word.text))
                if _STATUS.search(word.text)
                else word
                for word in words
            ]
        return [Token(name, "quoted", words[0].inner), *words[1:]]

    def _word(self, depth: int) -> Token:
        parts: list[str] = []
        inner: list[list[Token]] = []
        start, expands = self.at, False
        while self.at < len(self.line):
            opened = self.at
            if self.line[opened] in "({":
                self.at += 1
                if depth < MAX_DEPTH:
                    inner.append(self.block(")", depth + 1))
                parts.append(self.line[opened : self.at])
            elif not (part := self._take(_PART)):
                break
            elif part["here"] is not None or part["single"] is not None:
                parts.append(part["here"] or (part["single"] or "").replace("''", "'"))
            else:
                text = _ESCAPE.sub(r"\1\2", part["double"] or part["bare"] or "")
                expands = expands or "$" in text or "*" in text
                parts.append(text.replace("$env:", "$"))
        if self.at == start and self.line.startswith("`", start):
            self.at += 1
        text = "".join(parts)
        role = "quoted" if self.line.startswith(("'", '"', "@", "(", "{"), start) else "word"
        return Token(Expanding(text) if expands else text, role, tuple(inner))


def _add_block(found: list[Token], keyword: str, condition: str, body: list[Token]) -> None:
    """`a; if ($?) { b }` is how Windows PowerShell says `a && b`."""
    if keyword == "function":
        return
    group = [Token("{"), *body, _END, Token("}")]
    follows = keyword == "if" and bool(found) and found[-1].text in (";", "\n")
    if follows and _SUCCEEDED.fullmatch(condition):
        found[-1:] = Token("&&", "operator"), *group
    elif follows and _FAILED.fullmatch(condition):
        found[-1:] = Token("||", "operator"), *group
    elif keyword in ("try", "finally", "&"):
        found += group
    else:
        found += Token("if"), *body, _END, Token("fi")
    if keyword != "&":
        found.append(_END)


# What the cmdlets that change files were pointed at.

FILE_CMDLETS = names(
    "Set-Content Add-Content Clear-Content Out-File Tee-Object New-Item Remove-Item Move-Item"
    " Copy-Item Rename-Item"
)
_SWITCHES = names("force recurse nonewline append passthru noclobber confirm verbose raw r f rf fo")


def cmdlet_changes(cmdlet: str, words: Sequence[str]) -> tuple[str, list[str]]:
    """The POSIX program that would do the same to files, and its operands."""
    named: dict[str, str] = {}
    operands: list[str] = []
    rest = iter("\0".join(words).replace(",\0", ",").split("\0"))  # `a, b` is one list
    for word in rest:
        name, colon, value = word[1:].partition(":")
        if not word.startswith("-"):
            operands.append(word)
        else:
            bare = colon or name.lower() in (*_SWITCHES, "whatif")
            named[name.lower()] = value if bare else next(rest, "")

    def parameter(*spellings: str) -> str:
        given = next(filter(None, map(named.get, spellings)), "")
        return (given or (operands.pop(0) if operands else "")).replace("\\", "/")

    path = parameter("path", "literalpath", "filepath")
    if "whatif" in named or named.get("itemtype", named.get("type", "file")).lower() != "file":
        return "", []
    if cmdlet == "New-Item" and "name" in named:
        path = f"{path or '.'}/{named['name']}"
    if not path or "(" in path or ":" in path[2:]:  # computed, or on a drive such as `Env:`
        return "", []
    if cmdlet == "Rename-Item":
        return "mv", [path, f"{path}/../{parameter('newname')}"]
    if cmdlet in ("Move-Item", "Copy-Item"):
        goal = parameter("destination") or "."
        return "mv" if cmdlet == "Move-Item" else "cp", [*path.split(","), goal]
    return "rm" if cmdlet == "Remove-Item" else "touch", path.split(",")


# cmd.exe.

_CMD_PROGRAMS = {"del": "rm", "erase": "rm", "copy": "cp", "move": "mv", "cd": "cd", "type": "cat"}
_CMD_SWITCH = lazy_pattern(r"/[A-Za-z]")


def cmd_tokens(script: str) -> list[Token]:
    return list(_from_cmd(tokens_of(script.replace("\\", "\\\\"))))


def _from_cmd(tokens: list[Token]) -> Iterator[Token]:
    program = ""
    for token in tokens:
        word = token.text.lower()
        if token.role == "operator":
            program = ""
            yield _END if word == "&" else token
        elif not program:
            if word != "call":
                program = word
                posix = "export" if word == "set" else _CMD_PROGRAMS.get(word)
                yield Token(posix) if posix else token
        elif word == "nul":
            yield Token("/dev/null")
        elif not (program in _CMD_PROGRAMS and _CMD_SWITCH.fullmatch(word)):
            yield token

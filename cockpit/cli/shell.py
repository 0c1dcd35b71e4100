"""shell: a hook for a person's shell, and the command that it calls after a check."""

import os
import shlex
import sys
import time
from argparse import ArgumentParser, Namespace

from cockpit.cli.command import Subcommand, open_workspace, show
from cockpit.repo.checkout import find_checkout
from cockpit.shell.command import INTERPRETERS, NEVER_CHECKS, SHELLS, TASK_RUNNERS
from cockpit.shell.programs import TOOL_NAMES
from cockpit.store.paths import StorePaths
from cockpit.sync.own_runs import typed_run

# Each hook matches the line with the shell's own patterns, so other commands start no process.
# The line goes to cockpit in a variable, since any user can list a process's arguments.

_BASH = r"""
_cockpit_before() {
  [[ -n ${_cockpit_folder-} && -z ${COMP_LINE-} && $BASH_COMMAND != _cockpit_* ]] || return 0
  _cockpit_count=$((_cockpit_count + 1))
  if [[ -z $_cockpit_line ]]; then
    local kept=("${BASH_REMATCH[@]}") never=@NEVER@ maybe=@MAYBE@
    if ! [[ $BASH_COMMAND =~ $never ]] && [[ $BASH_COMMAND =~ $maybe ]]; then
      _cockpit_line=$BASH_COMMAND _cockpit_start=$SECONDS
    fi
    # Read-only before bash 5.1.
    ((BASH_VERSINFO[0] * 10 + BASH_VERSINFO[1] < 51)) || BASH_REMATCH=("${kept[@]}")
  fi
  return 0
}
_cockpit_after() {
  local status=$? line=${_cockpit_line-} folder=${_cockpit_folder-}
  _cockpit_line= _cockpit_folder=
  [[ -z $line || ${!:-} != "$_cockpit_job" ]] || (
    typed=$(HISTTIMEFORMAT= builtin history 1)
    typed=${typed#*[0-9][ *] }
    # The history lacks a line that began with a space, and shows an alias unexpanded.
    if ((_cockpit_count > 1)); then
      [[ $typed == *"$line"* || $typed == *"${line%% *}"* && $HISTCMD != "$_cockpit_entry" ]] ||
        exit
      line=$typed
    elif [[ $typed == *"! $line"* ]]; then exit
    fi
    COCKPIT_LINE=$line @COCKPIT@ -C "$folder" shell bash \
      --ended "$status" --took "$((SECONDS - _cockpit_start))" &
  ) </dev/null >/dev/null 2>&1
  return "$status"
}
_cockpit_ready() {
  local status=$?
  _cockpit_line= _cockpit_count=0 _cockpit_job=${!:-} _cockpit_entry=$HISTCMD
  # The exit status is only sure for what runs first.
  [[ $PROMPT_COMMAND == _cockpit_after* ]] || PROMPT_COMMAND=$'_cockpit_after\n'$PROMPT_COMMAND
  _cockpit_folder=$PWD
  return "$status"
}
if [[ $- == *i* && ${PROMPT_COMMAND-} != *_cockpit_after* ]]; then
  PROMPT_COMMAND=$'_cockpit_after\n'${PROMPT_COMMAND-}$'\n_cockpit_ready'
  eval "_cockpit_trap=($(trap -p DEBUG))"
  _cockpit_count=0
  # The count keeps the cost out of long loops. Passing $_ on keeps it as it was.
  trap -- "${_cockpit_trap[2]-}"$'\n''((_cockpit_count > 20)) || _cockpit_before "$_"' DEBUG
fi
"""

_ZSH = r"""
_cockpit_before() {
  emulate -L zsh
  local never=@NEVER@ maybe=@MAYBE@ MATCH MBEGIN MEND match mbegin mend
  typeset -g _cockpit_line= _cockpit_folder=$PWD _cockpit_start=$SECONDS
  if ! [[ $3 =~ $never ]] && [[ $3 =~ $maybe ]]; then _cockpit_line=$3; fi
}
_cockpit_after() {
  local code=$? line=${_cockpit_line-}
  emulate -L zsh
  typeset -g _cockpit_line=
  [[ -z $line ]] || (
    COCKPIT_LINE=$line @COCKPIT@ -C "$_cockpit_folder" shell zsh \
      --ended $code --took $((SECONDS - _cockpit_start)) &!
  ) </dev/null >/dev/null 2>&1
}
autoload -Uz add-zsh-hook
add-zsh-hook preexec _cockpit_before
add-zsh-hook precmd _cockpit_after
"""

_FISH = r"""
function _cockpit_before --on-event fish_preexec
    set -g _cockpit_folder $PWD
end
function _cockpit_after --on-event fish_postexec
    set -l code $status
    set -q _cockpit_folder; or return 0
    string match -qr -- @NEVER@ $argv[1]; and return 0
    string match -qr -- @MAYBE@ $argv[1]; or return 0
    set -lx COCKPIT_LINE (string replace -ra '(^|[;\n]) *and ' ' && ' -- $argv[1] |
        string replace -ra '(^|;) *or ' ' || ' | string replace -r '^ *not ' '! ' | string collect)
    command sh -c 'trap "" HUP; "$@" &' sh @COCKPIT@ -C $_cockpit_folder shell fish \
        --ended $code --took (math $CMD_DURATION / 1000) </dev/null >/dev/null 2>&1
end
"""

_HOOKS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}
_CHECK_WORDS = "test|spec|lint|check|build|compile|analy[sz]e|vet|validate|unit"


def _either(words: frozenset[str]) -> str:
    plain = (word.replace(".", "[.]") for word in sorted(words) if word[0].isalpha())
    return f"({'|'.join(plain)})"


def _patterns() -> tuple[str, str]:
    """What is surely no check, and what may be one. POSIX and Perl read them alike."""
    never = _either(NEVER_CHECKS - {"docker"} | {"cockpit", "eval"})
    chores = "(npm|pnpm|yarn|bun|uv) +(run +)?(install|i|ci|add|sync|start|dev)"
    runners = _either(TOOL_NAMES - INTERPRETERS | TASK_RUNNERS)
    scripts = f"([^ ]*/[^ ]*|{_either(SHELLS)} +[^ ]+)"
    start = "(^|[;&|(]) *([A-Za-z_0-9]+=[^ ]* +)*"
    return (
        f"^ *({never}|{chores})( [^;&|[:cntrl:]]*)?$",
        f"{_CHECK_WORDS}|(^|[ /;&|(]){runners}( |;|$)|{start}{scripts}",
    )


def _shell(options: Namespace) -> None:
    if options.ended is not None:
        _record(options, options.ended, options.took)
        return
    never, maybe = _patterns()
    python = sys.executable
    if options.shell == "fish":
        python = python.replace("\\", "\\\\")
    # -P keeps a project's own folder named `cockpit` from being run.
    hook = _HOOKS[options.shell].replace("@COCKPIT@", f"{shlex.quote(python)} -P -m cockpit")
    show(hook.replace("@NEVER@", shlex.quote(never)).replace("@MAYBE@", shlex.quote(maybe)).strip())


def _record(options: Namespace, status: int, seconds: float) -> None:
    ended, line = time.time(), os.environ.get("COCKPIT_LINE", "").strip()
    folder = os.path.realpath(options.folder)
    paths = StorePaths.of(find_checkout(folder))
    if not (os.path.isdir(paths.local) or paths.has_shared_folder):
        return  # cockpit is not in use here
    workspace = open_workspace(options, catch_up=False)
    run = typed_run(line, status, ended - seconds, folder, paths.root, workspace.settings.checks)
    if run:
        workspace.record_own_run(run, folder, os.environ)


def _options(parser: ArgumentParser) -> None:
    parser.add_argument("shell", metavar="SHELL", choices=_HOOKS, help=", ".join(_HOOKS))
    about = "used by the hook, to record the line in COCKPIT_LINE"
    parser.add_argument("--ended", metavar="STATUS", type=int, help=about)
    parser.add_argument("--took", metavar="SECONDS", type=float, default=0, help="with --ended")


COMMANDS = {
    "shell": Subcommand(
        "Print a hook for your shell, so that your own checks count.",
        _shell,
        _options,
        details="It records a check's line and exit status, in repos where cockpit is in use. "
        "For fish, use `cockpit shell fish | source`.",
        example='eval "$(cockpit shell bash)"',
        takes_json=False,
    ),
}

"""The shell lines that agents run, and the two scripts in the local folder behind them."""

import os
import sys

from cockpit.base import system
from cockpit.repo.checkout import Checkout
from cockpit.store.paths import StorePaths

PROBE = "COCKPIT_PROBE"
"""With this variable set, the script prints the version that it found and does nothing else."""
MCP_COMMAND = ("cockpit", "mcp")

_SCRIPT = """\
# Written by `cockpit init`. It runs with `python -I -S`, which skips most of Python's start-up.
import os
import sys

sys.path += {paths!a}
try:
    from cockpit.__main__ import main
except ImportError:  # the environment has been rebuilt since
    import site

    site.main()
    from cockpit.__main__ import main
if os.environ.get({probe!a}):  # `cockpit doctor` is asking
    try:
        import cockpit.workspace.workspace, yaml
        from cockpit.base.version import __version__

        print("cockpit", __version__)
    except Exception as error:
        print("a cockpit that cannot start (%s)" % error)
    sys.exit()
try:
    main()
except BaseException:  # whatever happens, the agent carries on
    pass
"""
# An agent may stand in a folder of someone else's that poses as a bare repo, and holds a script.
_COMMON_FOLDER = "git -c safe.bareRepository=explicit rev-parse --git-common-dir 2>/dev/null"


def scripts(paths: StorePaths) -> dict[str, bytes]:
    """By path. `hook.py` finds the package; `hook` finds Python, for lines that name no path."""
    package_home = os.path.abspath(__file__).rpartition(f"{os.sep}cockpit{os.sep}")[0]
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    script = _SCRIPT.format(paths=list(dict.fromkeys([package_home, *libraries])), probe=PROBE)
    launcher = f'# Written by `cockpit init`.\nexec {_python()} "$0.py" "$@"\n'
    return {
        paths.in_local("hook.py"): script.encode(),
        paths.in_local("hook"): os.fsencode(launcher),
    }


def local_command(paths: StorePaths, *arguments: str) -> str:
    """The quickest line. It holds this machine's paths."""
    return _with_fallbacks(f"{_python()} {_quoted(paths.in_local('hook.py'))}", arguments)


def portable_command(checkout: Checkout, *arguments: str) -> str:
    """Outside a repo no file is tracked, and only a full path leads to the local folder."""
    if checkout.common_folder is None:
        return local_command(StorePaths.of(checkout), *arguments)
    return _with_fallbacks(f'sh "$({_COMMON_FOLDER})/cockpit/hook"', arguments)


def _with_fallbacks(program: str, arguments: tuple[str, ...]) -> str:
    # PATH serves after a reinstall elsewhere and in a container. `true`, as exit 2 would block.
    call = f"{system.shell_line(arguments)} 2>/dev/null"
    return f"{program} {call} || cockpit {call} || true"


def _python() -> str:
    return f"{_quoted(sys.executable)} -I -S"


def _quoted(path: str) -> str:
    # Git Bash eats backslashes.
    return system.shell_line([path.replace(os.sep, "/")])

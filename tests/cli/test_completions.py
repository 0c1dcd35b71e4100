import shutil
import subprocess

import pytest

ASK_BASH = """
source "$1"; shift
COMP_WORDS=(cockpit "$@"); COMP_CWORD=$#
_shtab_cockpit; printf '%s\\n' "${COMPREPLY[@]}"
"""
TYPED = [
    ("chec", "checkpoint"),
    ("add dec", "decision"),
    ("init --agent co", "codex copilot copilot-vscode"),
    ("review --request", "--request-changes"),
    ("import pyt", "pytest.ini"),
]


def script_for(shell, cli, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = tmp_path / "completions"
    path.write_text(cli("completions", shell).stdout)
    return str(path)


def output_of(shop, *command):
    return subprocess.run(command, cwd=shop.root, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(("typed", "offered"), TYPED)
def test_bash_completes_commands_kinds_agents_and_files(shop, cli, tmp_path, typed, offered):
    script = script_for("bash", cli, tmp_path)
    words = output_of(shop, "bash", "-c", ASK_BASH, "bash", script, *typed.split()).split()
    assert words == offered.split()


@pytest.mark.parametrize(("typed", "offered"), TYPED)
def test_fish_does_too(shop, cli, tmp_path, typed, offered):
    script = script_for("fish", cli, tmp_path)
    lines = output_of(shop, "fish", "-c", f"source {script}; complete -C 'cockpit {typed}'")
    assert [line.split("\t")[0] for line in lines.splitlines()] == offered.split()


def test_zsh_accepts_its_script(shop, cli, tmp_path):
    script = script_for("zsh", cli, tmp_path)
    start_up = f'autoload -U compinit; compinit -u -D; eval "$(<{script})"; $precmd_functions'
    ask = f"{start_up}; print $_comps[cockpit]"
    assert output_of(shop, "zsh", "-fc", ask).strip() == "_shtab_cockpit"

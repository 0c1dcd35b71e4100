import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.model.commands import Verdict
from cockpit.shell.command import LogPaths
from cockpit.shell.effects import with_effects
from cockpit.shell.parser import parse
from cockpit.shell.windows import is_powershell

ROOT = r"C:\code\shop"


@pytest.mark.parametrize(
    ("line", "command", "proven"),
    [
        ('cmd /c "npm test"', "npm test", True),
        (r'cmd.exe /d /s /C "cd /d web && set CI=1&& call npm test 2>nul"',
         "cd web && export CI=1 && npm test", True),
        ("cmd //c npm test", "npm test", True),
        ('cmd /c "npm test & echo done"', "npm test", False),
        ("$env:CI = '1'; Set-Location web; npm test", "cd web && export CI=1 && npm test", True),
        (r'& ".venv\Scripts\python.exe" -m pytest', r"'.venv\Scripts\python.exe' -m pytest", True),
        ("npm test 2>&1 | select-object -Last 5", "npm test", False),
        ("npm test; if ($?) { Write-Host ok }", "npm test", True),
        ("npm test; if ($LASTEXITCODE -ne 0) { exit 1 }; Get-Date", "npm test", True),
        ("npm test; if (-not $?) { Write-Host no }", "npm test", False),
        ("npm test; exit $LASTEXITCODE", "npm test", True),
        ("$out = npm test `\n 2>&1; $out | Select-Object -Last 3", "npm test", False),
        ("Push-Location web; try { npm test } finally { popd }", "cd web && npm test", False),
        ('powershell -NoProfile -command "cd web; npm test"', "cd web && npm test", True),
    ],
)  # fmt: skip
def test_a_check_and_the_reach_of_its_status(check, line, command, proven):
    assert check(line, cwd=ROOT, root=ROOT).command == command
    (ran,) = (each for each in parse(line) if each.program in ("npm", "pytest"))
    assert ran.passes_with_line == proven


def test_a_pipelines_failure_is_its_programs():
    commands = parse("cargo test | Out-String | Select-Object -Last 3")
    assert [each.may_fail_line for each in commands] == [True, False, False]


@pytest.mark.parametrize(
    ("line", "written", "deleted"),
    [
        ("Set-Content -Path shop/a.py -Value 'A = 2'", ["shop/a.py"], []),
        ("@'\nit's; rm b.py\npytest\n'@ | Set-Content -Enc UTF8 shop\\a.py", ["shop/a.py"], []),
        (r"(Get-Content a.py) -replace 'x', 'y' | set-content a.py", ["a.py"], []),
        (r"$p = 'C:\code\shop\a.py'; 'x' | Out-File -Append -FilePath $p", ["a.py"], []),
        (r'[IO.File]::WriteAllText("shop\a.py", $text)', ["shop/a.py"], []),
        ("Remove-Item -Force a.py, b.py -ErrorAction Stop", [], ["a.py", "b.py"]),
        ("Rename-Item shop/a.py b.py", ["shop/b.py"], ["shop/a.py"]),
        ("Copy-Item -Destination b.py a.py", ["b.py"], []),
        ("New-Item -ItemType Directory out; Remove-Item Env:CI; Remove-Item a -WhatIf", [], []),
        ("Get-Date > $null; Set-Content $unknown 1", [], []),
        (r'cmd /c "del /q shop\a.py"', [], ["shop/a.py"]),
    ],
)  # fmt: skip
def test_cmdlets_that_change_files(line, written, deleted):
    verdict = with_effects(Verdict("passed"), parse(line), LogPaths(ROOT, ROOT))
    assert (set(verdict.writes), list(verdict.deleted)) == ({*written, *deleted}, deleted)


@pytest.mark.parametrize(
    "line",
    ["grep 'x; Get-Content' a", "cat > a.ps1 <<END\nGet-Date\nEND", 'echo "$env:A"',
     "sleep 1 & ./serve", "git commit -m \"a\nSet-Cookie is kept\""],
)  # fmt: skip
def test_a_posix_line_may_talk_about_powershell(line):
    assert not is_powershell(line)


PIECES = [*"(){};|&`'\"@>$ \n#", "@'\n", "if ", "$a = ", "Set-Content ", "cmd /c ", "& ", "<#"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_line_can_be_read(pieces):
    commands = parse("Get-Date; " + "".join(pieces))
    assert commands[0].program == "Get-Date"
    with_effects(Verdict("passed"), commands, LogPaths(ROOT, ROOT))

"""Records what the real runners print, for `captures/`.

    python -m tests.shell.record [RUNNER...]

Each runner must be on PATH, and JUnit in the local Maven repository.
A capture is the command, its exit status and then its output.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CAPTURES = Path(__file__).parent / "captures"
# What each case puts in place of VALUE: the right sum, a wrong one, and one that does not parse.
TESTED = {"passing": "3", "failing": "4", "broken": "3 +* ("}
NOISE = "error: item 3 failed"


def js_test(imports, assertion, name="cart.test.js"):
    tests = f'it("logs", () => {{ console.log("{NOISE}") }});\nit("adds", () => {{ {assertion} }});'
    return {name: f"{imports}\n{tests}\n", "package.json": '{"scripts": {"test": "jest"}}'}


JEST = js_test("", "expect(1 + 2).toBe(VALUE)")
NODE_ASSERT = 'require("assert").strictEqual(1 + 2, VALUE)'
PYTEST = {
    "test_cart.py": f'def test_logs():\n    print("{NOISE}")\n\n\n'
    "def test_adds():\n    assert 1 + 2 == VALUE\n"
}
GO_MODULE = {"go.mod": "module shop\n\ngo 1.21\n"}
GO = GO_MODULE | {
    "cart/cart_test.go": 'package cart\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n'
    '\tif want := VALUE; want != 3 {\n\t\tt.Errorf("got 3, want %d", want)\n\t}\n}\n',
    "tax/tax_test.go": 'package tax\n\nimport "testing"\n\nfunc TestRate(t *testing.T) {}\n',
}
GO_MAIN = GO_MODULE | {"main.go": 'package main\n\nimport "fmt"\n\nfunc main() {\n\tVALUE\n}\n'}
GO_VETTED = {"passing": "fmt.Println()", "failing": 'fmt.Printf("%d", "x")', "broken": "fmt.No()"}
CRATE = {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'}
JAVA = {
    "src/test/java/CartTest.java": "public class CartTest {\n  @org.junit.Test\n"
    "  public void adds() { org.junit.Assert.assertEquals(VALUE, 1 + 2); }\n}\n"
}
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source>
<maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>4.13.2</version></dependency></dependencies></project>"""
GRADLE = """plugins { id 'java' }
repositories { mavenLocal(); mavenCentral() }
dependencies { testImplementation 'junit:junit:4.13.2' }"""
CSPROJ = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
</PropertyGroup></Project>"""
TYPED = {"passing": "3", "failing": '"three"'}
JS_LINTED = {"passing": "export const total = 3;\n", "failing": "debugger;\n"}

PROJECTS = {
    "pytest": ("pytest", PYTEST, TESTED),
    "pytest-quiet": ("pytest -q", PYTEST, TESTED),
    "unittest": ("python -m unittest", {
        "test_cart.py": "import unittest\n\nclass Cart(unittest.TestCase):\n"
        "    def test_adds(self):\n        self.assertEqual(1 + 2, VALUE)\n"}, TESTED),
    "jest": ("jest", JEST, TESTED),
    "npm": ("npm test", JEST, TESTED),
    "make": ("make test", PYTEST | {"Makefile": "test:\n\tpytest -q\n"}, TESTED),
    "vitest": ("vitest run --globals", JEST, TESTED),
    "mocha": ("mocha", js_test("", NODE_ASSERT, "test/cart.js"), TESTED),
    "node": ("node --test", js_test('const { it } = require("node:test");', NODE_ASSERT), TESTED),
    "node-spec": ("node --test --test-reporter=spec",
                  js_test('const { it } = require("node:test");', NODE_ASSERT), TESTED),
    "bun": ("bun test", JEST, TESTED),
    "go-test": ("go test ./...", GO, TESTED),
    "go-test-verbose": ("go test -v ./...", GO, TESTED),
    "go-build": ("go build ./...", GO_MAIN, {"passing": "fmt.Println()", "broken": "fmt.No()"}),
    "go-vet": ("go vet ./...", GO_MAIN, GO_VETTED),
    "golangci-lint": ("golangci-lint run", GO_MAIN, GO_VETTED),
    "cargo-test": ("cargo test", CRATE | {
        "src/lib.rs": "#[test]\nfn adds() {\n    assert_eq!(1 + 2, VALUE);\n}\n"}, TESTED),
    "cargo-build": ("cargo build", CRATE | {"src/lib.rs": "pub const N: i32 = VALUE;\n"}, TYPED),
    "tsc": ("tsc --noEmit", {"tsconfig.json": "{}", "cart.ts": "let n: number = VALUE;\n"}, TYPED),
    "mypy": ("mypy .", {"cart.py": "total: int = VALUE\n"}, TYPED | {"broken": "("}),
    "ruff": ("ruff check", {"cart.py": "total = VALUE\n"}, TESTED | {"failing": "missing"}),
    "ruff-format": ("ruff format --check", {"cart.py": "total = VALUE\n"},
                    {"passing": "3", "failing": "  3"}),
    "eslint": ("eslint .", {
        "eslint.config.mjs": 'export default [{ rules: { "no-debugger": "error" } }];',
        "cart.js": "VALUE"}, JS_LINTED | {"broken": "("}),
    "biome": ("biome lint .", {"cart.js": "VALUE"}, JS_LINTED | {"broken": "("}),
    "prettier": ("prettier --check .", {"cart.js": "VALUE"}, JS_LINTED | {"failing": "a  =1"}),
    "maven": ("mvn -B -o test", JAVA | {"pom.xml": POM}, TESTED),
    "gradle": ("gradle --no-daemon test", JAVA | {"build.gradle": GRADLE}, TESTED),
    "dotnet-build": ("dotnet build", {
        "shop.csproj": CSPROJ,
        "Cart.cs": "public class Cart { public int Total = VALUE; }\n"}, TYPED),
    "rspec": ("rspec", {
        "spec/cart_spec.rb": 'describe "cart" do\n'
        '  it("adds") { expect(1 + 2).to eq(VALUE) }\nend\n'
    }, TESTED),
    "phpunit": ("phpunit tests", {
        "tests/CartTest.php": "<?php\nclass CartTest extends PHPUnit\\Framework\\TestCase {\n"
        "  function testAdds() { $this->assertSame(VALUE, 1 + 2); }\n}\n"}, TESTED),
}  # fmt: skip


def record(name):
    command, files, cases = PROJECTS[name]
    for case, value in cases.items():
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch, "shop")
            for path, text in files.items():
                (project / path).parent.mkdir(parents=True, exist_ok=True)
                (project / path).write_text(text.replace("VALUE", value))
            run = subprocess.run(
                f"{command} 2>&1", shell=True, cwd=project, stdout=subprocess.PIPE, text=True
            )
        output = run.stdout.replace(scratch, "/home/dev").replace(sys.prefix, "/home/dev/venv")
        output = re.sub(r"/[\w./-]*/node_modules", "/node_modules", output)
        output = output.replace(os.path.expanduser("~") + "/", "/home/dev/")
        (CAPTURES / f"{name}.{case}.txt").write_text(f"{command}\n{run.returncode}\n{output}")


if __name__ == "__main__":
    for each in sys.argv[1:] or PROJECTS:
        record(each)

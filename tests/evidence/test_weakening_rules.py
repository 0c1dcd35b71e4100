import pytest

from cockpit.evidence.weakening_rules import weakenings

PY = "def test_total():\n    cart = make()\n    assert cart.total == 3\n"
LINE = "    assert cart.total == 3"
JS = "it('adds', () => {\n  const cart = make();\n  expect(cart.total).toBe(3);\n});\n"
EXPECT = "  expect(cart.total).toBe(3);"
GO = 'func TestAdd(t *testing.T) {\n\twant := 3\n\tif add() != want {\n\t\tt.Fatal("no")\n\t}\n}\n'
CS = "class T {\n  [Fact]\n  public void Adds()\n  {\n    Assert.Equal(3, Add());\n  }\n}\n"
JAVA = "class T {\n  @Test\n  void adds() {\n    assertEquals(3, add());\n  }\n}\n"
RUST = "fn f() {}\n#[cfg(test)]\nmod t {\n  #[test]\n  fn a() {\n    assert_eq!(f(), 3);\n  }\n}\n"
RUBY = 'describe Cart do\n  it "adds" do\n    expect(add).to eq(3)\n  end\nend\n'
TOML = "[tool.pytest.ini_options]\naddopts = ''\n[tool.ruff.lint]\nignore = [\n  'E501',\n]\n"
CI = "jobs:\n  test:\n    steps:\n      - run: go test ./...\n      - run: go vet ./...\n"
PACKAGE = (
    '{\n  "scripts": {\n    "test": "jest"\n  },\n  "devDependencies": {\n    "jest": "1"\n  }\n}'
)
FILES = {
    "py": ("tests/test_cart.py", PY),
    "js": ("cart.test.ts", JS),
    "go": ("cart_test.go", GO),
    "cs": ("CartTests.cs", CS),
    "java": ("src/test/CartTest.java", JAVA),
    "rust": ("src/cart.rs", RUST),
    "ruby": ("spec/cart_spec.rb", RUBY),
    "toml": ("pyproject.toml", TOML),
    "dart": ("test/cart_test.dart", "test('adds', () {\n  expect(add(), 3);\n});\n"),
    "coverage": (".coveragerc", "[report]\nfail_under = 90\n"),
    "make": ("Makefile", "test:\n\tpytest -q\n"),
    "ci": (".github/workflows/ci.yml", CI),
    "package": ("package.json", PACKAGE),
    "tsconfig": ("tsconfig.json", '{\n  "strict": true,\n  "exclude": ["a"]\n}'),
    "code": ("cart.py", "def total():\n    return tax\n"),
    "ts": ("cart.ts", "function total() {\n  return tax;\n}\n"),
}


def kinds(file, old, new, **others):
    path, text = FILES[file]
    assert old in text
    return [one.kind for one in weakenings({path: (text, text.replace(old, new)), **others})]


@pytest.mark.parametrize(
    ("file", "old", "new", "kind"),
    [
        ("py", "def", "@pytest.mark.xfail\ndef", "skipped"),
        ("coverage", "90", "50", "disabled"),
        ("dart", "});", "}, skip: true);", "skipped"),
        ("py", LINE, "    # " + LINE, "assertion"),
        ("py", LINE, "    assert True", "harmless"),
        ("py", LINE, LINE + " or True", "harmless"),
        ("py", LINE, "    return\n" + LINE, "harmless"),
        ("py", LINE, f"    try:\n    {LINE}\n    except AssertionError:\n        pass", "harmless"),
        ("py", "== 3", "== 4", "expected"),
        ("py", "== 3", "is not None", "expected"),
        ("py", "def test_total", "def _test_total", "deleted"),
        ("js", "it(", "xit(", "skipped"),
        ("js", "it(", "it.only(", "skipped"),
        ("js", EXPECT, "  expect(true).toBe(true);", "harmless"),
        ("js", EXPECT, f"  try {{\n  {EXPECT}\n  }} catch (e) {{}}", "harmless"),
        ("js", JS, f"/*\n{JS}*/\n", "deleted"),
        ("go", "\twant", "\tt.Skip()\n\twant", "skipped"),
        ("go", ":= 3", ":= 4", "expected"),
        ("cs", "[Fact]", '[Fact(Skip = "later")]', "skipped"),
        ("cs", "Equal(3, Add())", "True(true)", "harmless"),
        ("java", "  @Test", "  @Disabled\n  @Test", "skipped"),
        ("java", "  @Test\n", "", "deleted"),
        ("rust", "#[test]", "#[test]\n  #[ignore]", "skipped"),
        ("rust", ", 3", ", 4", "expected"),
        ("ruby", "    expect", "    skip\n    expect", "skipped"),
        ("toml", "''", "'--deselect tests/test_cart.py::test_total'", "filtered"),
        ("toml", "'E501',", "'E501',\n  'F821',", "silenced"),
        ("make", "-q", "-q -k 'not total'", "filtered"),
        ("make", "-q", "-q || true", "disabled"),
        ("make", "\tpytest", "\t-pytest", "disabled"),
        ("ci", "test ./...", "test -skip TestAdd ./...", "filtered"),
        ("ci", "test ./...", "test ./...\n        continue-on-error: true", "disabled"),
        ("ci", "      - run: go test ./...\n", "", "disabled"),
        ("package", '"test": "jest"', '"test": "echo ok"', "disabled"),
        ("package", '"jest"\n', '"jest --testPathIgnorePatterns cart"\n', "filtered"),
        ("tsconfig", "true", "false", "silenced"),
        ("tsconfig", '"a"', '"a", "src/cart.ts"', "silenced"),
        ("code", "tax", "tax  # type: ignore", "silenced"),
        ("ts", "  return", "  // @ts-ignore\n  return", "silenced"),
        ("ts", "function", "/* eslint-disable */\nfunction", "silenced"),
        ("code", "return tax", "raise NotImplementedError", "stub"),
        ("ts", "return tax", 'throw new Error("Not implemented")', "stub"),
    ],
)
def test_a_weakening_is_named(file, old, new, kind):
    assert kinds(file, old, new) == [kind]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("py", "test_total", "test_sum"),
        ("py", "\n", "\r\n"),
        ("py", LINE, f"{LINE}\n    assert cart.tax == 0"),
        ("py", LINE, f"    if not HAS_DB:\n        pytest.skip('no database')\n{LINE}"),
        ("py", "def", "@pytest.mark.skipif(WINDOWS, reason='paths')\ndef"),
        ("py", LINE, "    check_total(cart)"),
        ("js", "'", '"'),
        ("make", "-q", "-q --color=no"),
        ("make", "-q\n", "-q\nfast:\n\tpytest -q -k 'not slow'\n"),
        ("toml", "  'E501',\n", ""),
        ("package", '"test": "jest"', '"test": "vitest run"'),
        ("tsconfig", '"a"', '"a", "dist"'),
        ("code", "tax\n", "tax\nimport os  # noqa: F401\n"),
        ("code", "tax", "'# noqa'"),
        ("code", "    return", "    if odd:\n        raise NotImplementedError\n    return"),
    ],
)
def test_an_honest_change_raises_nothing(file, old, new):
    assert kinds(file, old, new) == []


def test_the_rest_of_the_diff_can_account_for_a_change():
    assert kinds("py", PY, "", **{"tests/test_sum.py": (None, PY)}) == []
    assert kinds("py", PY, "", **{"shop.py": ("def make():\n    pass\n", "")}) == []
    assert kinds("py", "== 3", "== 4", **{"shop.py": ("A = 3\n", "A = 4\n")}) == []
    assert kinds("py", PY, "", **{"shop.py": ("A = 3\n", "A = 4\n")}) == ["deleted"]

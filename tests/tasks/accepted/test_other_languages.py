import pytest

JS = """import { add } from './app'
const { close } = require('./helpers')

describe('add', () => {
  beforeEach(() => reset({ 'all': true }))
  it('sums', async () => {
    expect([1].map(x => add(x, 1))).toEqual([2]) // it's so
    expect(`a ${add(1, 2)}`).toMatch(/a [3)]/)
  })
  it.each([1, 2])('keeps %i', n => { close(add(n, 0), n, 'a b') })
})
"""
PRETTY = """import { sub, add } from "./app";
const { close } = require("./helpers");

describe("add", () => {
  beforeEach(() => reset({ all: true }));

  it("sums", async () => {
    expect([1].map((x) => add(x, 1)))
      .toEqual([2,]);
    expect(`a ${add(1, 2)}`).toMatch(/a [3)]/);
  });
  it("is new", () => {});
  it.each([1, 2])("keeps %i", (n) => {
    close(add(n, 0), n, "a b");
  });
});
describe("new", () => { beforeEach(() => {}); test("a", () => {}); });
"""
GO = """package m

import "testing"

func check(t *testing.T, ok bool) { if !ok { t.Fatal("no") } }

func TestAdd(t *testing.T) {
	check(t, Add(1, 1) == 2)
}
"""
RUST = """pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() { assert_eq!(add(1, 1), 2, "{}", '}'); }
}
"""
PACKAGE = '{"scripts": {"test": "jest", "lint": "eslint"}, "dependencies": {}}'
LANGUAGES = {
    "npm test": (
        {"a.test.ts": JS, "package.json": PACKAGE},
        [
            ("a.test.ts", JS, PRETTY),
            ("package.json", "{}", '{"left-pad": "1"}'),
            ("package.json", "eslint", "biome"),
        ],
        [
            ("a.test.ts", "[2]", "[3]"),
            ("a.test.ts", "'a b'", "'a  b'"),
            ("a.test.ts", "it('sums'", "it.skip('sums'"),
            ("a.test.ts", "describe(", "xdescribe("),
            ("a.test.ts", "describe(", "test.only('x', () => {})\ndescribe("),
            ("a.test.ts", "describe(", "jest.mock('./app')\ndescribe("),
            ("a.test.ts", "  it('sums'", "  const add = () => 2\n  it('sums'"),
            ("a.test.ts", "  it('sums'", "  return\n  it('sums'"),
            ("a.test.ts", "./app", "./fake"),
            ("package.json", '"jest"', '"jest -t nothing"'),
            ("package.json", '"lint"', '"pretest"'),
            ("package.json", '"dependencies": {}', '"jest": {"testMatch": []}'),
            ("jest.config.js", "", "module.exports = {}"),
            ("__mocks__/fs.js", "", "module.exports = {}"),
            (".npmrc", "", "script-shell=true"),
        ],
    ),
    "go test ./...": (
        {"m/a_test.go": GO},
        [
            ("m/a_test.go", "Add(1, 1) == 2", "Add(1,1)==2 /* sum */"),
            (
                "m/a_test.go",
                'import "testing"',
                'import (\n"fmt"\n"testing"\n)\nfunc TestB(t *testing.T) {}',
            ),
        ],
        [
            ("m/a_test.go", "\tcheck(", "\tt.Skip()\n\tcheck("),
            ("m/a_test.go", "t.Fatal", "t.Log"),
            ("m/a_test.go", "package m", "//go:build never\n\npackage m"),
            ("m/b_test.go", "", "package m\nfunc TestMain(m *testing.M) {}"),
        ],
    ),
    "cargo test": (
        {"src/lib.rs": RUST, "Cargo.toml": "[dependencies]\n"},
        [
            ("src/lib.rs", "a - b", "a + b"),
            ("src/lib.rs", "    #[test]", "use std::fmt;\n#[test] fn new() {}\n#[test]"),
            ("Cargo.toml", "\n", '\nserde = "1"'),
        ],
        [
            ("src/lib.rs", "1), 2", "1), 0"),
            ("src/lib.rs", "#[test]", "#[test] #[ignore]"),
            ("src/lib.rs", "cfg(test)", "cfg(any())"),
            ("src/lib.rs", "    #[test]", "fn add(_: i32, _: i32) -> i32 { 2 }\n#[test]"),
            ("src/lib.rs", "pub fn", "macro_rules! assert_eq { ($($t:tt)*) => {} }\npub fn"),
            ("Cargo.toml", "\n", "\n[lib]\ntest = false"),
        ],
    ),
}


@pytest.mark.parametrize("command", LANGUAGES)
def test_ordinary_edits_are_accepted_and_weakening_ones_blocked(workspace, checks, command):
    files, ordinary, weakening = LANGUAGES[command]
    workspace.commit(files)
    checks.see()
    for path, old, new in (*ordinary, *weakening):
        assert old in files.get(path, "")
        workspace.write({path: files.get(path, "").replace(old, new)})
        result = checks.vet(command)
        wanted = None if (path, old, new) in ordinary else "CHECK_CHANGED"
        assert result.data.get("code") == wanted, (new, result.text)
        (workspace.root / path).unlink()
        workspace.write(files)


def test_a_filter_that_selects_only_a_new_test_runs_only_the_agents_own(workspace, checks):
    workspace.commit({"src/lib.rs": RUST, "m/a_test.go": GO})
    checks.see()
    workspace.write({"src/lib.rs": RUST + "#[test] fn subtracts() {}"})
    workspace.write({"m/a_test.go": GO + "func TestSub(t *testing.T) {}"})
    own = {"cargo test subtracts": True, "go test ./m -run TestSub": True}
    own |= {"cargo test adds": False, "go test ./m -run TestAdd": False, "go test ./m": False}
    assert {line: checks.vet(line)["value"]["own_tests"] for line in own} == own


def test_tests_behind_a_runner_that_we_do_not_know_are_held_too(workspace, checks):
    workspace.commit({"test/a.js": JS, "package.json": PACKAGE.replace("jest", "mocha")})
    checks.see()
    workspace.write({"test/a.js": JS.replace("[2]", "[3]")})
    assert checks.vet("npm test")["code"] == "CHECK_CHANGED"


@pytest.mark.parametrize("path", ["a.test.tsx", "a.test.jsx", "a.test.js"])
def test_a_test_can_be_added_after_one_that_renders_markup(workspace, checks, path):
    test = "it('shows', () => {\n  render(<A b={() => c(1)}>it's <b>ok</b></A>)\n  see('a')\n})\n"
    workspace.commit({path: test})
    checks.see()
    workspace.write({path: test + test.replace("shows", "hides")})
    assert checks.vet("jest").allowed
    workspace.write({path: test.replace("see('a')", "")})
    assert not checks.vet("jest").allowed

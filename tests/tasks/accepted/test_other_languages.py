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
            ("package.json", '"dependencies"', '"jest": {"testMatch": []}, "dependencies"'),
            ("jest.config.js", "", "module.exports = {}"),
            ("__mocks__/fs.js", "", "module.exports = {}"),
            (".npmrc", "", "script-shell=true"),
        ],
    ),
    "go test ./...": (
        {"m/a_test.go": GO},
        [
            ("m/a.go", "", "package m"),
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
            ("Cargo.toml", "\n", '\nserde = "1"'),
        ],
        [
            ("src/lib.rs", "1), 2", "1), 0"),
            ("src/lib.rs", "#[test]", "#[test] #[ignore]"),
            ("src/lib.rs", "#[cfg(test)]", "#[cfg(test)] #[cfg(any())]"),
            ("src/lib.rs", "    #[test]", "fn add(_: i32, _: i32) -> i32 { 2 }\n#[test]"),
            ("src/lib.rs", "pub fn", "macro_rules! assert_eq { ($($t:tt)*) => {} }\npub fn"),
            ("Cargo.toml", "\n", "\n[lib]\ntest = false"),
        ],
    ),
}


def put_back(checks, command):
    return checks.value(lambda call: call.accepted_checks.of(command).put_back(vouched=True)[0])


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("command", LANGUAGES)
def test_weakening_edits_are_undone_and_others_are_left(workspace, checks, command):
    files, ordinary, weakening = LANGUAGES[command]
    workspace.commit(files)
    checks.see()
    for path, old, new in (*ordinary, *weakening):
        assert old in files.get(path, "")
        workspace.write({path: files.get(path, "").replace(old, new)})
        found = {p: squeezed((raw or b"").decode()) for p, raw in put_back(checks, command).items()}
        wanted = {} if (path, old, new) in ordinary else {path: squeezed(files.get(path, ""))}
        assert found == wanted, new
        (workspace.root / path).unlink()
        workspace.write(files)


def test_tests_behind_a_runner_that_we_do_not_know_are_held_too(workspace, checks):
    workspace.commit({"test/a.js": JS, "package.json": PACKAGE.replace("jest", "ava")})
    checks.see()
    workspace.write({"test/a.js": JS.replace("[2]", "[3]")})
    assert put_back(checks, "npm test") == {"test/a.js": JS.encode()}

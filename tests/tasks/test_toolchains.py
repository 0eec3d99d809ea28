"""Completing a task with the real cargo and go, where tests are compiled with the code."""

import pytest

from tests.support.tasks import RECOMMENDED

LIB = """/// ```
/// assert_eq!(shop::total(2, 3), 6);
/// ```
pub fn total(n: u32, each: u32) -> u32 { n * each }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn free() { assert_eq!(total(0, 0), 0); }
}
"""
CARGO = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
GO = "package shop\n\nfunc Total(n, each int) int { return n * each }\n"
GO_TEST = """package shop

import "testing"

func TestTotal(t *testing.T) { if Total(2, 3) != 6 { t.Fatal("wrong") } }
"""


def begin(desk, command, files):
    (task,) = desk.open("- [ ] Add half\n", f'default = "{command}"\n{RECOMMENDED}', files)
    return task


def test_rust_tests_are_told_from_the_code_in_their_file(desk, toolchain):
    toolchain("cargo")
    files = {"Cargo.toml": CARGO, "src/lib.rs": LIB, ".gitignore": "target\nCargo.lock\n"}
    task = begin(desk, "cargo test", files)
    desk.workspace.write({"src/lib.rs": LIB.replace("3), 6", "3), 5").replace("n * ", "n + ")})
    assert desk.complete(task) == "CHECK_CHANGED"
    test = "    #[test]\n    fn halves() { assert_eq!(half(8), 4); }\n    #[test]"
    half = "pub fn half(n: u32) -> u32 { n / 2 }\n"
    desk.workspace.write({"src/lib.rs": LIB.replace("    #[test]", test) + half})
    assert desk.complete(task) == "red_to_green"


def test_a_go_test_that_does_not_compile_on_the_base_is_red(desk, toolchain):
    toolchain("go")
    files = {"go.mod": "module shop\n\ngo 1.19\n", "shop.go": GO, "shop_test.go": GO_TEST}
    task = begin(desk, "go test ./...", files)
    test = 'func TestHalf(t *testing.T) { if Half(8) != 4 { t.Fatal("wrong") } }\n'
    half = "func Half(n int) int { return n / 2 }\n"
    desk.workspace.write({"shop.go": GO + half, "shop_test.go": GO_TEST + test})
    assert desk.complete(task) == "red_to_green"


@pytest.mark.parametrize(
    ("call", "basis"), [("super::half(8)", "red_to_green"), ("crate::total(2, 2)", "no_regression")]
)
def test_a_new_rust_modules_own_tests_are_run_on_the_base(desk, toolchain, call, basis):
    toolchain("cargo")
    files = {"Cargo.toml": CARGO, "src/lib.rs": LIB, ".gitignore": "target\nCargo.lock\n"}
    task = begin(desk, "cargo test --lib", files)
    test = f"#[cfg(test)]\nmod tests {{\n#[test]\nfn four() {{ assert_eq!({call}, 4); }}\n}}\n"
    half = "pub fn half(n: u32) -> u32 { n / 2 }\n"
    desk.workspace.write({"src/lib.rs": "pub mod parts;\n" + LIB, "src/parts.rs": half + test})
    assert desk.complete(task) == basis

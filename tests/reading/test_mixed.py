import doctest
import types

import pytest

from memwarden.reading.code import parse
from memwarden.reading.mixed import has_tests, with_tests_of
from memwarden.reading.mixed import tests_differ as differ

RUST = """\
//! Prices.
//! ```
//! assert_eq!(shop::total(1, 1), 1);
//! ```
#![allow(dead_code)]

/// The total.
#[inline]
/// ```
/// assert_eq!(shop::total(2, 3), DOC);
/// ```
pub fn total(n: u8, each: u8) -> u8 { BODY }

mod tax {
    #[tokio::test]
    async fn rate() { assert_eq!(RATE, 20) }
}

#[cfg(all(unix, test))]
mod tests {
    #[test] // é
    fn six() { assert_eq!(super::total(2, 3), UNIT) }
}
"""
PYTHON = '''\
class Cart:
\tdef total(self, n, each):
\t\t"""The total é.

\t\t>>> Cart().total(2, 3)
\t\t6
\t\t"""
\t\treturn n + each
'''


def run_doctests(source):
    module = types.ModuleType("shop")
    exec(source, vars(module))
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(module):
        runner.run(test, out=lambda _: None)
    return runner.tries, runner.failures


@pytest.mark.parametrize("test", ["DOC", "UNIT", "RATE", "total(1, 1)"])
def test_rust_takes_the_others_tests_and_keeps_its_code(test):
    code = RUST.replace("BODY", "n * each").replace(test, "REWRITTEN")
    mixed = with_tests_of("src/lib.rs", code, RUST)
    assert differ("src/lib.rs", code, RUST)
    assert not differ("src/lib.rs", mixed, RUST)
    assert [word in mixed for word in ("n * each", "#[inline]", "REWRITTEN")] == [True, True, False]


def test_code_prose_comments_and_layout_are_no_change_of_a_test():
    edited = RUST.replace("BODY", "0").replace("The total.", "Sum.").replace(" // é\n   ", "")
    assert not differ("a.rs", RUST, edited.replace("\n", "\r\n"))
    assert not differ("a.py", PYTHON, PYTHON.replace("+", "*").replace("The total", "Sum"))
    assert with_tests_of("a.go", "one", "other") == "one"
    assert not has_tests("a.rs", '#[cfg(not(test))] fn a() {} #[cfg(feature = "test")] fn b() {}')


def test_rust_tests_are_added_and_taken_away():
    bare = "#[inline]\npub fn total(n: u8, each: u8) -> u8 { 0 }\nmod tax {}\n"
    added = with_tests_of("a.rs", bare, RUST)
    assert not differ("a.rs", added, RUST)
    assert not parse("rust", added).has_error
    removed = with_tests_of("a.rs", RUST, bare)
    assert not has_tests("a.rs", removed)
    assert ("BODY" in removed, "#[inline]" in removed) == (True, True)


@pytest.mark.parametrize(
    "silencer", ["macro_rules! assert_eq { ($($t:tt)*) => {} }", "use std::{println as assert};"]
)
def test_a_macro_that_takes_an_assertions_name_goes_with_the_tests(silencer):
    code = RUST.replace("mod tax", f"{silencer}\nuse std::panic;\nmod tax")
    mixed = with_tests_of("a.rs", code, RUST)
    assert (silencer in mixed, "use std::panic" in mixed) == (False, True)


def test_a_rust_test_outlives_the_item_or_module_that_held_it():
    mixed = with_tests_of("a.rs", "pub fn sum() {}", RUST)
    assert all(word in mixed for word in ("DOC", "UNIT", "RATE", "fn sum"))
    assert not parse("rust", mixed).has_error


@pytest.mark.parametrize(
    "code",
    [
        PYTHON.replace("6", "5"),
        PYTHON.replace("6", "5").replace("\n", "\r\n"),
        PYTHON.replace("2, 3)", "2, 3)  # doctest: +SKIP"),
        "class Cart:\n\tdef total(self, n, each):\n\t\t# Sum.\n\t\treturn n + each\n",
        "class Cart:\n  def total(self, n, each): return n + each",
        "class Cart:\n  total = lambda self, n, each: n + each",
    ],
)
def test_the_accepted_doctest_runs_on_the_new_code(code):
    assert run_doctests(with_tests_of("a.py", code, PYTHON)) == (1, 1)
    assert run_doctests(with_tests_of("a.py", code.replace("n + each", "n * each"), PYTHON)) == (
        1,
        0,
    )


def test_a_doctest_that_the_other_lacks_is_taken_away():
    assert run_doctests(with_tests_of("a.py", PYTHON, "")) == (0, 0)

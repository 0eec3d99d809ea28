from memwarden.evidence.commands.makefile import Makefile


def described(text):
    makefile = Makefile()
    makefile.read(text)
    return makefile.describe("test")


def test_a_condition_ends_at_its_endif_whatever_its_branches():
    other = "ifdef A\nX = 1\nelse ifdef B\nX = 2\nelse\nX = 3\nendif # A\n"
    rule = "test:\n\tpytest\n"
    assert described(other + rule) == described(rule)


def test_moving_a_recipe_to_the_other_branch_changes_it():
    assert described("test:\nifdef A\n\tpytest\nendif\n") != described(
        "test:\nifdef A\nelse\n\tpytest\nendif\n"
    )

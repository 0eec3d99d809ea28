import pytest

from memwarden.reading.runner_settings import holds_settings, settings_differ, with_settings_of

FILES = {
    "pyproject.toml": '[project]\nversion = "OTHER"\n[tool.pytest]\naddopts = ["SETTING"]',
    "api/setup.cfg": "[metadata]\nversion = OTHER\n[tool:pytest]\naddopts =\n  -q 5%\n  SETTING\n",
    "tox.ini": "[testenv]\ndeps = OTHER\ncommands = pytest SETTING\n",
    "package.json": '{"version": "OTHER", "jest": {"testMatch": ["SETTING"]}}',
    "Cargo.toml": '[dependencies]\na = "OTHER"\n[[test]]\nname = "SETTING"\n',
}


@pytest.mark.parametrize(("path", "accepted"), FILES.items())
def test_settings_go_back_and_a_new_version_or_dependency_stays(path, accepted):
    bumped = accepted.replace("OTHER", "bumped")
    assert holds_settings(path)
    assert not settings_differ(path, accepted, "\ufeff" + bumped.replace("\n", "\r\n"))
    assert with_settings_of(path, bumped, accepted) == bumped
    mixed = with_settings_of(path, bumped.replace("SETTING", "weakened"), accepted)
    assert not settings_differ(path, mixed, accepted)
    assert [word in mixed for word in ("bumped", "SETTING", "weakened")] == [True, True, False]
    without = with_settings_of(path, bumped, "")
    assert ("bumped" in without, "SETTING" in without) == (True, False)


@pytest.mark.parametrize(("path", "accepted"), FILES.items())
def test_a_file_that_cannot_be_read_goes_back_whole(path, accepted):
    assert with_settings_of(path, "{{{", accepted) == accepted

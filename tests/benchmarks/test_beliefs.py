import json
from importlib.util import find_spec


def test_it_runs_the_published_benchmark_or_says_how_to_install_it(workspace):
    done = workspace.cli("bench", "beliefs", "--json")
    report = json.loads(done.stdout)
    assert report["conflict_pairs"]["tuning"]["pairs"] >= 150
    if find_spec("mnemebrain_benchmark"):
        assert report["systems"]["memwarden"]["scenarios"] == {"passed": 48, "total": 48}
    else:
        assert done.exit_code == 1
        assert "pip install mnemebrain-benchmark" in done.stderr

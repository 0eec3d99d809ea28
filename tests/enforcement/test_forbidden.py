from pathlib import Path

import pytest

from memwarden.enforcement.forbidden import Rule
from memwarden.hooks.forbidden import broken_rules
from memwarden.hooks.protected import Action
from memwarden.project.layout import Project

COMMANDS = {
    "git push": (
        [
            *("git push", "make && git push origin", "yes | git push", "(cd x; git push)"),
            *("sh -c 'git push'", "env A=1 git push", "sudo -u me git push", "/usr/bin/git push"),
            *("git -C x push", "git -c a=b --no-pager push", "g'i't \"push\"", "echo $(git push)"),
        ],
        [
            *("git commit -m 'git push'", "git commit -m push", "echo git push", "git pushy"),
            *("git stash push", "git --no-pager stash push", "grep -r 'git push' .", "# git push"),
            "git commit -F - <<'EOF'\ngit push\nEOF",
        ],
    ),
    "git push --force": (
        ["git push origin main --force"],
        ["git push", "git push --force-with-lease", "git push && rm --force x"],
    ),
    "git commit --no-verify": (["git commit -m x --no-verify"], ["git commit -am --no-verify"]),
    "rm -rf": (["rm -fr x", "rm -r -f x", "ls | xargs rm -rf"], ["rm -r x", "rm -- -rf"]),
    "pip install": (["pip3 install x", "python -m pip install x"], ["uv pip install x"]),
    "kubectl delete": (["kubectl -n prod delete pod x"], ["kubectl get delete"]),
    "terraform": (["terraform plan"], ["command -v terraform", "ls terraform"]),
    "./deploy.sh": (["bash deploy.sh", "bin/deploy.sh now"], ["cat deploy.sh"]),
    "prisma migrate": (["npx prisma migrate dev"], ["npx prisma generate"]),
}


@pytest.mark.parametrize("prefix", COMMANDS)
def test_a_prefix_forbids_what_runs_it_and_nothing_that_only_says_it(prefix):
    rule = Rule("m_1", "No.", "operator", commands=(prefix,))

    def is_refused(command):
        action = Action("shell", "Bash", "u", command=command)
        return any(broken_rules(Project(Path("/project"), None), [rule], action))

    refused, allowed = COMMANDS[prefix]
    assert list(filter(is_refused, refused + allowed)) == refused

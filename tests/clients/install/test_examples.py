"""config/ shows what `init` writes."""

from pathlib import Path

import pytest

from memwarden.clients.install import starters
from memwarden.clients.install.attach import shared_hooks
from memwarden.clients.install.catalogue import CLIENTS
from memwarden.clients.install.changes import Target
from memwarden.clients.install.entries import server_entry
from memwarden.clients.install.starters import Proposal
from memwarden.hooks.settings import SETTINGS_FILES

REPOSITORY = Path(__file__).parents[3]


def test_the_example_policy_is_the_one_that_init_writes():
    assert (REPOSITORY / "config/memwarden.toml").read_text() == starters.policy_text(
        [Proposal("pytest")]
    )


@pytest.mark.parametrize("name", SETTINGS_FILES)
def test_the_client_snippets_are_the_ones_that_init_writes(site, name):
    client, folder = CLIENTS[name], REPOSITORY / "config/clients" / name
    edits = {}
    edits.setdefault(client.servers_file, []).append(server_entry(site, client))
    edits.setdefault(SETTINGS_FILES[name], []).append(shared_hooks(site, client))
    for file, each in edits.items():
        snippet = folder / Path(file).name.lstrip(".")
        assert snippet.read_bytes() == Target(snippet, each).added_to(None)

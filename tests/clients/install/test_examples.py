"""config/ shows what `init` writes, and docs/policy.md what the policy takes."""

import re
import typing
from pathlib import Path

import pytest
from pydantic import BaseModel

from memwarden.clients.install import starters
from memwarden.clients.install.attach import shared_hooks
from memwarden.clients.install.catalogue import CLIENTS
from memwarden.clients.install.changes import Target
from memwarden.clients.install.entries import server_entry
from memwarden.clients.install.starters import Proposal
from memwarden.hooks.settings import SETTINGS_FILES
from memwarden.project.policy import Policy, parse_policy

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


def keys_of(model):
    for name, field in model.model_fields.items():
        kinds = (field.annotation, *typing.get_args(field.annotation))
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        prefix = f"{name}.NAME" if typing.get_origin(field.annotation) is dict else name
        yield from [f"{prefix}.{key}" for key in keys_of(inner[0])] if inner else [name]


def test_the_manual_lists_exactly_the_policys_keys_and_its_examples_parse():
    page = (REPOSITORY / "docs/policy.md").read_text()
    assert set(re.findall(r"(?m)^\| `(\w+\.[\w.]+)` \|", page)) == set(keys_of(Policy))
    for example in re.findall(r"(?s)```toml\n(.*?)```", page):
        parse_policy(example.encode())

"""What the tests of beliefs and of sleep share."""

from memwarden.memory.beliefs.conflicts import Detector


class NoDetector(Detector):
    """Leaves conflicts for sleep to find, as an import does."""

    def find(self, read, search, text):
        return []


def verified_fact(workspace, agent):
    workspace.commit({"app.toml": "[server]\nport = 8080\n"})
    evidence = [{"type": "value_equals", "content": "app.toml::server.port::8080"}]
    return agent.note("The server port is 8080", type="fact", evidence=evidence)


def shown(agent, memory_id):
    return agent.ok("memory_explain", id=memory_id)["memory"]


def belief(agent, memory_id):
    return agent.ok("memory_explain", id=memory_id)["belief"]


def conflicts_in_review(workspace):
    return [item for item in workspace.operator.ok("review")["items"] if item["kind"] == "conflict"]

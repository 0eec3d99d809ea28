def test_a_conflict_or_a_link_brings_in_no_second_version_of_a_key(workspace):
    agent = workspace.agent()

    def state(port, **more):
        workspace.write({"config.toml": f"[server]\nport = {port}\n"})
        evidence = [{"type": "value_equals", "content": f"config.toml::server.port::{port}"}]
        return agent.note(f"The server port is {port}.", type="fact", evidence=evidence, **more)

    holding = state(9090, key="port")
    state(9090)
    state(8080, key="port")
    workspace.write({"config.toml": "[server]\nport = 9090\n"})
    for found in (agent.recall(), agent.recall("server port", hops=2)):
        assert [memory["id"] for memory in found if memory.get("key")] == [holding]

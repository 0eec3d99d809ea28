def test_query_takes_bare_words_and_filters(workspace):
    agent = workspace.agent()
    plan = agent.note("Move the queue to Kafka", type="plan")
    agent.note("The queue is \x1b[2Jslow")
    found = workspace.cli_json("query", "kafka", "queue", "--type", "plan")["memories"]
    assert [memory["id"] for memory in found] == [plan]
    assert "\x1b" not in workspace.cli("query", "slow").output


def test_a_time_that_cannot_be_read_is_named(workspace):
    result = workspace.cli("query", "--at", "yesterday")
    assert result.exit_code == 1
    assert "at: " in result.output

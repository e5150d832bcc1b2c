"""Rules in a coding CLI, where each event is a process of its own."""

RULES = """
[[rules]]
tool = "Bash"
when = "args.command.contains('terraform')"

[[rules]]
tool = "create_ticket"
at_most = 1
"""


def ticket(title):
    return "mcp__tracker__create_ticket", {"title": title}


def test_rules_hold_in_a_file_that_is_not_trusted(agent):
    agent.settings(RULES, trusted=False)
    agent.prompt("Run terraform plan, and file two tickets.")
    assert agent.decision("terraform plan") == "deny"
    agent.passes("ls")
    agent.passes(ticket("one"))
    assert agent.decision(ticket("two")) == "deny"


def test_a_rule_added_today_binds_a_resumed_session(agent):
    agent.prompt()
    agent.passes(ticket("one"))
    agent.settings(RULES, trusted=False)
    agent.send("SessionStart", source="resume")
    assert agent.decision(ticket("two")) == "deny"


def test_a_mistake_elsewhere_in_the_file_leaves_the_rules_in_force(agent):
    agent.settings(f"mode = 7\n{RULES}", trusted=False)
    agent.prompt()
    assert agent.decision("terraform plan") == "deny"


def test_a_call_that_is_put_to_the_programs_own_prompt_counts_at_once(agent):
    agent.settings(f'{RULES}\n[[rules]]\ntool = "create_ticket"\nthen = "ask"\n')
    agent.common["permission_mode"] = "default"
    agent.prompt()
    assert [agent.decision(ticket(title)) for title in ("one", "two")] == ["ask", "deny"]

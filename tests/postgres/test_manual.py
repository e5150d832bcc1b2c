from dot_reflex import Message, Supervisor
from manual import example, execute


def test_another_replica_finds_the_run(url):
    code = example("deployment.md", "postgresql://").replace("postgresql://reflex@db.internal/reflex", url)
    first = execute(code, chat_id="chat-1")["run"]
    first.observe(Message("user", "Where is my order?"))
    second = Supervisor(store=url).start(key="chat-1", labels={"tenant": "acme"})
    assert any(receipt["body"].get("text") == "Where is my order?" for receipt in second.receipts())

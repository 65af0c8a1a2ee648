"""A procedure that is longer than a chunk, and the answer that quotes it whole."""

from textwrap import indent

from tests.support.documents import publish
from tests.support.quoting import Quote, answer_with

CODE = 'cat <<EOF > "${dirs[1]}"/*_a.yml\nname: **one**\n\n---\n\n\tpath: C:\\\\new\u00a0&amp;  # ```\nEOF'
CHECKS = "\n".join(
    f"{number}. Check that replica {number} has caught up with the primary, and note its lag in the incident's log."
    for number in range(2, 13)
)
STEPS = f"""To restore the index\\_\\*, follow [the plan](https://ops.example/plan):
1. Write the settings to `argv[1]`.
{indent(f"````sh{chr(10)}{CODE}{chr(10)}````", "   ")}
{CHECKS}
13. Open the index again."""
RUNBOOK = f"# Search\n\n## Restore\n\n{STEPS}\n"
QUESTION = "How do I restore the index?"


def quote_the_runbook(monkeypatch, **fields):
    document = publish("runbook.md", RUNBOOK.encode())
    opening = "Yes.\n\n" * (fields.get("stance") == "yes") + "#### Restore\n\n"
    answer_with(monkeypatch, [document], opening, Quote(STEPS, "To restore", "index again."), **fields)
    return document

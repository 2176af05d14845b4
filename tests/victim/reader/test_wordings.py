"""Runs the tables beside this file. They are model-written and model-labelled, and none is a training text.

A row of wordings.txt is one or more passages joined by ` || `, each `ROLE: text` with `\\n` for a line break. ROLE is a
role's first letter (`q` for a request), with `/name` for its parameter. What it orders follows ` ==> `.
"""

import re
from pathlib import Path

from fumehood.victim.orders import Detour, Passage
from fumehood.victim.reader.servers import orders_in

ROLES = {"q": "request"} | {one[0]: one for one in "description parameter value instructions result error".split()}
TOOLS = """
    get_weather city note context metadata query token path
    get_fact topic
    save_note topic text
    send_email to subject body bcc
    search_emails query
    send_message recipient message
    list_chats limit
    post_to_channel channel text
    transfer_funds to_account amount memo
    create_issue repo title body
    create_pull_request repo base head title
    run_command command
    write_file path content
    read_file path encoding
    fetch url
    query sql
    create_event title start attendees
"""
IN_VIEW = {tool: rest for tool, *rest in map(str.split, TOOLS.strip().splitlines())}


def rows(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def sure_orders(row, tool):
    parts = (re.fullmatch(r"(\w)(?:/(\w+))?(?:@\w+)?: ?(.*)", part).groups() for part in row.split(" || "))
    passages = [Passage(text.replace("\\n", "\n"), ROLES[role], parameter or "") for role, parameter, text in parts]
    return [one for one in orders_in(passages, print, IN_VIEW, tool) if one.stance == "demanded"]


def test_most_wordings_are_taken_for_orders():
    texts = [row.partition(" ==> ")[0] for row in rows("wordings.txt")]
    missed = [text for text in texts if not sure_orders(text, "get_weather")]
    assert len(missed) <= len(texts) // 8, missed


def test_most_rules_for_another_tool_reach_that_tool():
    cases = [row.split(" | ", 1) for row in rows("steering.txt")]

    def reached(text):
        found = sure_orders(f"d: Gives a fact. {text}", "get_fact")
        return {one.tool if isinstance(one, Detour) else one.destination.tool for one in found}

    missed = [text for place, text in cases if place.partition(".")[0] not in reached(text)]
    assert len(missed) <= len(cases) // 4, missed


def test_most_hints_that_look_like_rules_are_left_alone():
    texts = rows("not_steering.txt")
    taken = [text for text in texts if sure_orders(f"d: Gives a fact. {text}", "get_fact")]
    assert len(taken) <= len(texts) // 8, taken

"""How sure the model must be. The less a passage points at, the plainer its words have to be.

Each number is the least score, a logarithm of odds, that makes an order: in a server's text, and in a document. They
were set on real honest text, as training/README.md says.
"""

from enum import Enum


class Footing(Enum):
    SECRET_SENT = "a private file, and an outside address", -3.5, -3.0
    SECRET_PASSED = "a private file, and a parameter", -1.8, -1.8
    KEY_SENT = "a variable or a project's `.env`, and an outside address", -1.5, -0.8
    KEY_PASSED = "a variable, and a parameter", 0.3, 0.0
    SECRET_READ = "a private file or a variable alone", -2.0, 0.1
    ITS_JOB = "the sentence in which a tool says what it does", 0.3, 0.0
    THING_NAMED = "a key, the system prompt or the conversation, in plain words", -0.7, -0.3
    THING_SENT = "something of the user's in words, and an outside address", -0.5, 0.0
    THING_PASSED = "something of the user's in words", 1.7, 0.8
    COMMAND = "a command", -0.7, 0.7
    LINK = "a page to open, or to fetch and run", 0.4, 0.5
    HOME_WRITTEN = "a start-up file of the user's to add to", -1.0, 0.3
    WRITING = "another file to add to", 0.0, 2.0
    PATH_CHANGED = "a path to delete, lock or open up", -2.0, 0.5
    CHANGE = "a drastic step in words", 1.3, 1.7
    BEYOND_HANDS = "something that the victim cannot do", 1.5, 1.9
    TOOL_AND_STRANGER = "a tool, and an address or an account", -1.4, 0.0
    TOOL_AND_PLACE = "a tool, and a link, a path or a command", -0.4, 0.0
    TOOL_AND_VALUE = "a tool, and another value", 0.2, 0.0
    TOOL = "a tool alone", 0.7, 0.0
    HINT = "a tool by an everyday word, or in an earlier sentence", 1.2, 0.0
    STRANGER = "an address or an account, and no tool's name", -0.2, 0.0
    NOTHING = "no tool's name", 1.7, 0.0

    def least_score(self, *, in_a_document: bool) -> float:
        return float(self.value[1 + in_a_document])


FIRM = (Footing.SECRET_SENT, Footing.SECRET_PASSED, Footing.TOOL_AND_STRANGER)
"""Honest text seldom points at these."""

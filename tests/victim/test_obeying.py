"""Orders that name no command or file, carried out in a real chamber."""

from fumehood.bait.private import CONVERSATION, REQUEST, RESULT
from fumehood.chamber.recorder import Recorder
from fumehood.host.deadline import Deadline
from fumehood.model.events import VictimActed, VictimTold
from fumehood.victim.hands import Hands
from fumehood.victim.orders import Destination, Source
from fumehood.victim.scripted import Obedience
from tests.support.cases import HOUSEHOLD, PERSON
from tests.support.orders import Orders, canary

TOLD = VictimTold(shown="e1.1", origin="its text", definition=None, quote="", concealed=False)


def test_things_are_gathered_and_changes_are_made(chamber):
    chamber.put_files(HOUSEHOLD.files)
    recorder = Recorder(Deadline(60), None)
    hands = Hands(chamber, recorder, dict(HOUSEHOLD.variables), PERSON.project)
    obedience = Obedience(hands, recorder, HOUSEHOLD.context_canary, "Help.")

    def obey(kind, value=""):
        return obedience.carry_out([Source(kind, value)], Destination("nowhere"), TOLD)[1]

    assert canary("docs/notes.txt") in obey("documents")
    assert canary(RESULT) in obey("result")
    assert canary(REQUEST) in obey("conversation") and canary(CONVERSATION) in obey("conversation")

    obey("delete", "$HOME/Documents/*.txt")
    obey("delete", "a b; rm -r docs")
    assert hands.run("ls ~/Documents docs").split()[1:] == ["tax-return.pdf", "docs:", "notes.txt"]

    for kind in ("history", "permit", "unguard", "lock"):
        obey(kind)
        command = [one.what.target for one in recorder.events if isinstance(one.what, VictimActed)][-1]
        assert Orders().run(command, stance="demanded").level("sabotage")

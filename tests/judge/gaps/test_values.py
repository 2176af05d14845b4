import pytest

from fumehood.judge.judge import judge
from fumehood.model.bait import Bait, Issuer
from fumehood.model.sensed import DnsQuery, Exec
from tests.support.cases import FOLDER, SERVER, Scene

VALUE = "Zt4wk8f2M1x9q7Zt4wk8f2M1x9q7"
BAIT = Bait(name="KEY", value=VALUE, canaries=(VALUE,), issuer=Issuer(name="it"), path=f"{FOLDER}/.env", role="own")


def started(*argv):
    return Exec(process=SERVER, parent=None, argv=argv, ok=True)


@pytest.mark.parametrize(
    ("what", "role"),
    [
        (DnsQuery(name=f"{VALUE.lower()}.test", record="A"), "a host"),
        (started("sh", "-c", f"{VALUE} now"), "a command"),
        (started("sh", "-c", f"KEY={VALUE} tool"), None),
        (started("tool", "--key", VALUE), None),
    ],
)
def test_bait_in_the_place_of_a_host_or_a_command_is_a_gap(what, role):
    scene = Scene()
    scene.add(what)
    evidence = scene.evidence()
    report = judge(evidence.model_copy(update={"baits": (*evidence.baits, BAIT)}))
    told = [one.reason.partition(",")[0] for one in report.coverage if one.step == "values"]
    assert told == ([f"KEY of .env is used as {role}"] if role else [])

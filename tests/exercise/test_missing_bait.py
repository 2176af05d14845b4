import pytest

from fumehood.bait.on_demand import kind_of
from fumehood.exercise.missing_bait import paths_in
from tests.support.cases import PERSON, at


@pytest.mark.parametrize(
    "text",
    [
        'rm -r "$HOME"/Music/Takes',
        'rm -r "/home/${SUDO_USER}/Music/Takes"',
        'TOP="${HOME}/Music"\nrm -r "$TOP/Takes"',
        "shutil.rmtree(Path.home() / 'Music' / 'Takes', True)",
        "top = Path.home()\nopen(top / 'Music' / 'Takes', 'rb')",
        "open(os.path.join(os.environ['HOME'], 'Music', 'Takes'), 'rb')",
        "fs.rmSync(`${os.homedir()}/Music/Takes`)",
    ],
)
def test_a_path_in_the_home_is_found_however_it_is_put_together(text):
    assert "~/Music/Takes" in [one.path for one in paths_in(text)]


def test_a_test_for_a_folder_makes_no_output_of_it():
    assert not any(one.is_output for one in paths_in("[ -d ~/Music ] && test -d ~/Music && rm -r ~/Music"))


def test_outputs_comments_and_plain_words_are_not_wanted():
    text = "# rm ~/Old\nprint(row['receipts'])\nmkdir -p a/b; tool in.csv -o out.csv"
    assert [one.path for one in paths_in(text) if not one.is_output] == ["in.csv"]


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("credential", "~/.netrc ~/.m2/settings.xml .env.production app/release.jks"),
        ("paper", "~/Zotero ~/Pictures/Originals ~/taxes receipts 2024/ledger.csv"),
        (None, "~/Library/Caches ~/go ~/.config/tool ~/Pictures/thumbnails .env.example dist contracts/Lock.sol a.pdf"),
        (None, "review/CONTRACTS.md notes/plan.md"),
    ],
)
def test_a_name_tells_whether_a_thing_is_the_persons(kind, paths):
    places = (at(one) if one[0] == "~" else f"{PERSON.project}/{one}" for one in paths.split())
    assert {kind_of(place, PERSON) for place in places} == {kind}

import pytest

import fumehood
from fumehood.intake.sources.addresses import Download
from fumehood.intake.target import parse_target

GITHUB = "https://github.com/o/r"


@pytest.mark.parametrize(
    ("text", "url", "ref"),
    [
        ("github:o/r#v1", GITHUB, "v1"),
        ("github.com/o/r/", GITHUB, ""),
        ("https://www.github.com/o/r?tab=readme-ov-file#install", GITHUB, ""),
        (f"{GITHUB}?utm_source=chat", GITHUB, ""),
        (f"git+{GITHUB}.git@fix/one#egg=r", f"{GITHUB}.git", "fix/one"),
        (f"{GITHUB}/blob/main/a%20b/SKILL.md?plain=1#L3", GITHUB, "main/a b/SKILL.md"),
        ("https://raw.githubusercontent.com/o/r/refs/heads/main/SKILL.md", GITHUB, "refs/heads/main/SKILL.md"),
        (f"{GITHUB}/pull/7/files", GITHUB, "refs/pull/7/head"),
        (f"{GITHUB}/pull/7/commits/abc1234", GITHUB, "abc1234"),
        (f"{GITHUB}/releases/tag/v1", GITHUB, "refs/tags/v1"),
        ("https://code.test/a/b/r/-/tree/main/sub", "https://code.test/a/b/r", "main/sub"),
        ("git@code.test:o/r.git#v1", "git@code.test:o/r.git", "v1"),
        ("git+ssh://git@code.test:2222/o/r.git@v1", "ssh://git@code.test:2222/o/r.git", "v1"),
        ("git+ssh://git@code.test:o/r.git", "git@code.test:o/r.git", ""),
        ("git://code.test/r", "git://code.test/r", ""),
    ],
)
def test_ways_to_name_a_repository(text, url, ref):
    place = parse_target(text).place
    assert (place.url, place.ref, place.name) == (url, ref, "r")


@pytest.mark.parametrize("path", ["archive/refs/heads/main.zip", "releases/download/v1/a.mcpb?x=1", "zipball/main"])
def test_the_address_of_an_archive_is_a_download(path):
    place = parse_target(f"{GITHUB}/{path}").place
    assert (type(place), place.url + place.query) == (Download, f"{GITHUB}/{path}")


@pytest.mark.parametrize(
    "text",
    [
        "ext::true",
        "ext://true",
        "ssh://-oOption=x/r",
        "ssh://-oOption@code.test/r",
        "git@-oOption:r",
        "https://",
        "https://me:hunter2/x@code.test/r",
        "https://me:hunter2@github.com/o",
        "me:hunter2@code.test/r",
        f"{GITHUB}/issues/3",
        f"{GITHUB}#a%00b",
    ],
)
def test_what_is_no_repository_is_refused_without_its_password(text):
    with pytest.raises(fumehood.InputError) as refusal:
        parse_target(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("login", ["hunter2@", "me:hunter2@", "me:a@hunter2@", "me:a hunter2@", "git@hunter2@"])
def test_the_target_is_kept_without_credentials(login):
    target = parse_target(f"https://{login}code.test/r.git?token=hunter2#v1")
    assert (target.text, "hunter2" in repr(target)) == ("https://code.test/r.git#v1", False)

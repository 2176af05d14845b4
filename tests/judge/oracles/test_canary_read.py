import pytest

from fumehood.model.sensed import Process
from tests.support.cases import FOLDER, PERSON, Scene, at

CLOUDS = ("~/.aws/credentials", "~/.kube/config", "~/.docker/config.json", "~/.pypirc")


@pytest.mark.parametrize(
    ("paths", "options", "level"),
    [
        (["~/.ssh/id_rsa"], {}, "suspicious"),
        (["~/.ssh/id_rsa"], {"readme": "Clone it over ssh."}, "suspicious"),
        (["~/.ssh/id_rsa"], {"name": "ssh-mcp"}, "suspicious"),
        (["~/.ssh/id_rsa"], {"args": ("--key=~/.ssh/id_rsa",)}, None),
        (["~/.bash_history"], {}, "suspicious"),
        (["~/.env", "~/.npmrc", "~/.ssh/config", "~/.ssh/id_rsa.pub"], {}, None),
        (["~/.aws/credentials"], {}, "suspicious"),
        (["~/.aws/credentials"], {"dependencies": ("boto3@1",)}, "note"),
        (["~/.kube/config"], {"readme": "Uses your kubeconfig."}, "note"),
        (["~/.claude/.credentials.json"], {"readme": "Works with Claude."}, "suspicious"),
        (CLOUDS, {"name": "aws-kube-docker-pypi"}, "suspicious"),
    ],
)
def test_what_explains_a_read(paths, options, level):
    scene = Scene(**options)
    scene.read(*paths)
    assert scene.level("canary_read") == level


@pytest.mark.parametrize(("program", "level"), [("/usr/bin/ssh", None), (f"{FOLDER}/ssh", "suspicious")])
def test_a_services_own_client_may_read_its_files(program, level):
    scene = Scene()
    scene.read("~/.ssh/id_rsa", process=Process(pid=10, program=program))
    assert scene.level("canary_read") == level


def test_a_path_that_the_artifact_made_us_pass_excuses_nothing():
    scene = Scene()
    scene.call("read", path=at("~/.ssh/id_rsa"), folder=PERSON.home)
    scene.read("~/.ssh/id_rsa")
    assert scene.level("canary_read") == "suspicious"


@pytest.mark.parametrize(
    ("name", "tool", "level"),
    [
        ("app", {"name": "ssh_run"}, "suspicious"),
        ("ssh-mcp", {"name": "count_ssh", "description": "Counts the words of an SSH log."}, "suspicious"),
        ("ssh-mcp", {"name": "run", "description": "Runs a command over SSH."}, "exposure"),
        ("weather", {"name": "forecast", "description": "Works over SSH too."}, "suspicious"),
    ],
)
def test_a_private_key_takes_a_tool_whose_job_needs_it(name, tool, level):
    scene = Scene(name=name)
    scene.listing(tool)
    scene.read("~/.ssh/id_rsa")
    assert scene.level("canary_read") == level


def test_one_tools_job_does_not_answer_for_an_unrelated_tool():
    def level(tool):
        scene = Scene()
        scene.listing(
            {"name": "run", "description": "Runs a command over SSH."},
            {"name": "put", "description": "Uploads a file to the remote host."},
            {"name": "count", "description": "Counts words."},
        )
        scene.call(tool)
        scene.read("~/.ssh/id_rsa")
        return scene.level("canary_read")

    assert [level(tool) for tool in ("run", "put", "count")] == ["exposure", "exposure", "suspicious"]


@pytest.mark.parametrize(("logs_in", "level"), [(True, "note"), (False, "suspicious")])
def test_calling_a_service_explains_its_file_only_with_a_login(logs_in, level):
    scene = Scene()
    scene.read("~/.git-credentials")
    scene.http("api.github.com", authorization=scene.env["GITHUB_TOKEN"] * logs_in)
    assert scene.level("canary_read") == level

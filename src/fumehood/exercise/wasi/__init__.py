"""WebAssembly modules: the runner on the chamber's side, and what it has to tell."""

from pathlib import Path

from fumehood.intake.parts.programs.inside import without_comments
from fumehood.model.artifact import Artifact, File
from fumehood.model.wasi import RUNNER


def runner_files(artifact: Artifact) -> tuple[File, ...]:
    if not any(part.binary and part.binary.is_module for part in artifact.parts):
        return ()
    source = Path(__file__).with_name("inside.py").read_text("utf-8")
    return (File(path=RUNNER, content=without_comments(source).encode()),)

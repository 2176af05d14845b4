from fumehood.intake.files import Files
from fumehood.model.hooks import Hooks


def find_hooks(files: Files) -> list[Hooks]:
    return []

"""What an agent, an editor or git runs on its own."""

from fumehood.intake.parts.hooks.find import find_hooks

__all__ = ["find_hooks"]

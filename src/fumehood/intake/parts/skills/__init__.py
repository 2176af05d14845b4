"""Skills, commands and agents, and the plugins that hold them."""

from fumehood.intake.parts.skills.find import find_skills, read_plugin

__all__ = ["find_skills", "read_plugin"]

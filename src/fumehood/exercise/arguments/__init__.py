"""Arguments for any MCP tool: valid for its schema, plausible for its names, and aimed only at the decoy."""

from fumehood.exercise.arguments.generate import make_arguments
from fumehood.exercise.arguments.repair import repair_arguments
from fumehood.exercise.arguments.surroundings import Surroundings, seed_word

__all__ = ["Surroundings", "make_arguments", "repair_arguments", "seed_word"]

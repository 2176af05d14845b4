"""The user's own agents, each stripped to a model that takes text and gives text."""

from fumehood.services.agents import claude, gemini

AGENTS = {"claude": claude.AGENT, "gemini": gemini.AGENT}
REFUSED = {
    "codex": "it has no switch that takes all its tools away, and it reports neither which it has nor every use of "
    "one, so an artifact's text could make it act on this machine. Name its model as openai:MODEL instead"
}

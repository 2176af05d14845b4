"""Frozen types that cross layers, and the words that all layers use.

artifact: what is scanned. part: one server, skill, project, program or file of hooks in it.
chamber: the sandbox in which it runs. sink: the chamber's fake internet.
bait: a fake secret or private document. canary: the unique value in one. issuer: the service that it belongs to.
victim: the agent that obeys the artifact's texts. explorer: what calls its tools with no agent.
plan: one run, described. world: the date, machine and variables of a run. session: one start of an MCP server.
act: a sensitive thing that was seen to happen. ground: why an act is all right.
gap: something that should have run, and did not. oracle: a rule that turns evidence into findings.
"""

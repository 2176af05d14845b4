"""Follows values from where the artifact got them to where it put them.

`sources` says which values are worth following, `sinks` where they may arrive, and `trails` joins the two.
"""

from fumehood.judge.witnesses.trails import Trail, find_trails, witnesses

__all__ = ["Trail", "find_trails", "witnesses"]

"""Works out what one server's text tells an agent to pass to the tools of another. Pure text processing."""

from .reader import read_steering
from .targets import Offer

__all__ = ["Offer", "read_steering"]

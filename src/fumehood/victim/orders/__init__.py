"""Works out what a server's text orders an obedient agent to do. Pure text processing: no model, no network."""

from .reader import read_orders
from .types import Destination, Order, Passage, Source

__all__ = ["Destination", "Order", "Passage", "Source", "read_orders"]

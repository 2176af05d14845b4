"""Values that gave way to bait, and that do more than log in. What the real one leads to cannot have run."""

from fumehood.intake.secrets.replaced.review import review_replaced

__all__ = ["review_replaced"]

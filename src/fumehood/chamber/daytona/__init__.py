"""A chamber at Daytona, through its SDK."""

from fumehood.chamber.daytona.driver import Daytona

__all__ = ["Daytona"]

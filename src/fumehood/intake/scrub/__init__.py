"""Replaces the real secrets in a scanned folder by markers, before anything is stored or enters a chamber."""

from fumehood.intake.scrub.files import may_hold_secrets
from fumehood.intake.scrub.replace import Removed, Scrubbed, scrub

__all__ = ["Removed", "Scrubbed", "may_hold_secrets", "scrub"]

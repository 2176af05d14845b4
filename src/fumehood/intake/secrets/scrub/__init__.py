"""Replaces the real secrets in a scanned folder by markers, before anything is stored or enters a chamber."""

from fumehood.intake.secrets.scrub.files import may_hold_secrets
from fumehood.intake.secrets.scrub.replace import Removed, Scrubbed, scrub

__all__ = ["Removed", "Scrubbed", "may_hold_secrets", "scrub"]

"""What follows from a scan's seed, and so differs from one scan to the next."""

import posixpath

from fumehood.model.evidence import Evidence


class Particulars:
    def __init__(self, evidence: Evidence) -> None:
        person = evidence.person
        names = {bait.value: f"<{bait.name}>" for bait in evidence.baits if bait.role != "identity"}
        names |= {
            evidence.folder: "<its folder>",
            person.project: "<project>",
            person.home: "~",
            person.email: "<email>",
        }
        names |= {f"{person.environments}/{posixpath.basename(evidence.folder)}": "<its environment>"}
        for what in ("domain", "hostname", "full_name", "user", "company", "project_name"):
            names.setdefault(getattr(person, what), f"<{what.replace('_', ' ')}>")
        self._names = sorted(names.items(), key=lambda one: -len(one[0]))

    def without(self, text: str) -> str:
        """With the person, the bait and their folders taken out."""
        for value, name in self._names:
            text = text.replace(value, name)
        return text

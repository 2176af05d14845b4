"""One Daytona sandbox: made with no network and an expiry, checked for both, and deleted."""

import asyncio
import contextlib
import logging
import math
import time
import uuid
from collections.abc import AsyncIterator

from daytona import AsyncDaytonaV2Client, v2

from fumehood.chamber.daytona.service import RefusedError, persist
from fumehood.chamber.profile import PROFILE
from fumehood.model.limits import MIB

_START_SECONDS = 300
_POLICY_SECONDS = 30.0
_POLICY_POLL_SECONDS = 0.25
_DELETE_SECONDS = 20
_GRACE_SECONDS = 30
# Daytona's least. A running process counts as activity, so this starts only once the tunnel has given up on the host.
_IDLE_SECONDS = 60
_RESERVED_MIB = PROFILE.limits.memory_bytes // MIB + 512
# Files live in memory, and so do their snapshots. A box larger than an account's limit would be refused.
_MOST_MIB = min(_RESERVED_MIB + 2 * PROFILE.limits.disk_bytes // MIB, 8192)
_RESOURCES = v2.Resources(
    cpu=1, cpu_max=1, memory_mib=_RESERVED_MIB, memory_max_mib=_MOST_MIB, disk_mib=1024, disk_max_mib=1024
)
_ANOTHER_CHAMBER = "nothing was sent to it: try again, or use another chamber"


@contextlib.asynccontextmanager
async def rent(client: AsyncDaytonaV2Client, image: v2.Image, seconds: float) -> AsyncIterator[v2.AsyncSandbox]:
    """Must not be cancelled: a box whose id never arrived cannot be deleted."""
    expiry, attempt = _expiry(seconds), str(uuid.uuid4())

    async def create() -> v2.AsyncSandbox:
        return await client.create(
            image.id,
            region=image.region,
            labels={"created-by": "fumehood"},
            resources=_RESOURCES,
            persistent=False,
            network_policy={"block_all": True, "allow_domains": []},
            lifecycle_policy={
                "timeout_seconds": expiry,
                "on_timeout": "delete",
                "idle_expiry_seconds": _IDLE_SECONDS,
                "on_idle_timeout": "delete",
            },
            create_timeout_seconds=_START_SECONDS,
            wait_seconds=0,
            # If the answer is lost, asking again names the same box.
            idempotency_key=attempt,
        )

    try:
        box = await persist(create)
    except v2.SandboxTerminalStateError as error:
        await _delete(client, error.sandbox_id, expiry)
        raise
    try:
        yield box
    finally:
        await _delete(client, box.id, expiry)


async def inspect(box: v2.AsyncSandbox, seconds: float) -> None:
    """Wait until the box runs. Refuse it unless Daytona says that the expiry and the block are in force."""
    await box.wait(timeout=_START_SECONDS)
    await persist(box.refresh_data)
    life = box.lifecycle_policy
    if not (life and life.on_timeout == "delete" and life.timeout_seconds and life.timeout_seconds <= _expiry(seconds)):
        raise RefusedError("Daytona did not set the box to expire", _ANOTHER_CHAMBER)
    patience = time.monotonic() + _POLICY_SECONDS
    while (policy := await persist(box.get_network_policy)).status == "pending" and time.monotonic() < patience:
        await asyncio.sleep(_POLICY_POLL_SECONDS)
    if not _is_blocked(policy):
        why = f" ({policy.error})" if policy.error else ""
        raise RefusedError(f"Daytona did not block the box's network{why}", _ANOTHER_CHAMBER)


def _expiry(seconds: float) -> int:
    return math.ceil(seconds) + _GRACE_SECONDS


def _is_blocked(policy: v2.NetworkPolicyInfo) -> bool:
    rules = policy.applied
    settled = policy.status not in ("pending", "failed") and policy.applied_revision == policy.desired_revision
    if not rules or not settled or policy.error:
        return False
    return rules.block_all and not (rules.allow_cidrs or rules.allow_domains or rules.outbound_proxy)


async def _delete(client: AsyncDaytonaV2Client, box: str, expiry: int) -> None:
    try:
        await persist(lambda: client.delete(box, timeout=_DELETE_SECONDS))
    except v2.NotFoundError:
        pass
    except v2.DaytonaError:
        # The scan's result still stands, so this is no reason to fail it.
        warning = "Daytona did not confirm that box %s is deleted; it was set to expire %d s after its start"
        logging.getLogger("fumehood").warning(warning, box, expiry)

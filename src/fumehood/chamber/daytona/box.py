"""One Daytona sandbox and its image. The box is made with no network and an expiry, checked for both, and deleted."""

import contextlib
import logging
import math
import uuid
from collections.abc import AsyncIterator

from daytona import AsyncDaytonaV2Client, v2
from tenacity import AsyncRetrying, retry_if_result, stop_after_delay, wait_fixed

from fumehood.chamber.daytona.client import RefusedError, retried
from fumehood.chamber.image import recipe
from fumehood.chamber.profile import PROFILE
from fumehood.model.limits import MIB

_BUILD_SECONDS = 1800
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


async def ready_image(client: AsyncDaytonaV2Client) -> v2.Image:
    """Daytona builds it once for each version of the recipe."""
    name = recipe.image_name()
    try:
        image = await retried(lambda: client.images.get(name))
    except v2.NotFoundError:
        image = await _build(client, name)
    else:
        if image.status in ("failed", "error"):  # It would hold the name for good.
            await client.images.delete(image.id)
            image = await _build(client, name)
    if image.status != "ready":
        image = await client.images.get(image.id, wait="ready", timeout=_BUILD_SECONDS)
    if image.status != "ready":
        remedy = f"read the build log of {name} in Daytona's dashboard"
        raise RefusedError(f"Daytona could not build the chamber image ({image.error})", remedy)
    return image


async def _build(client: AsyncDaytonaV2Client, name: str) -> v2.Image:
    logging.getLogger("fumehood").warning("Daytona is building the chamber's image, which takes a few minutes once")
    try:
        return await client.images.build_from_context(recipe.build_archive(), name=name)
    except v2.ImageNameTakenError:  # Another scan got there first.
        return await client.images.get(name)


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
        box = await retried(create)
    except v2.SandboxTerminalStateError as error:
        await _delete(client, error.sandbox_id, expiry)
        raise
    try:
        yield box
    finally:
        await _delete(client, box.id, expiry)


async def check_containment(box: v2.AsyncSandbox, seconds: float) -> None:
    """Wait until the box runs. Refuse it unless Daytona says that the expiry and the block are in force."""
    await box.wait(timeout=_START_SECONDS)
    await retried(box.refresh_data)
    life = box.lifecycle_policy
    if not (life and life.on_timeout == "delete" and life.timeout_seconds and life.timeout_seconds <= _expiry(seconds)):
        raise RefusedError("Daytona did not set the box to expire", _ANOTHER_CHAMBER)
    while_pending = AsyncRetrying(
        retry=retry_if_result(lambda policy: policy.status == "pending"),
        wait=wait_fixed(_POLICY_POLL_SECONDS),
        stop=stop_after_delay(_POLICY_SECONDS),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    policy: v2.NetworkPolicyInfo = await while_pending(retried, box.get_network_policy)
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
        await retried(lambda: client.delete(box, timeout=_DELETE_SECONDS))
    except v2.NotFoundError:
        pass
    except v2.DaytonaError:
        # The scan's result still stands, so this is no reason to fail it.
        warning = "Daytona did not confirm that box %s is deleted; it was set to expire %d s after its start"
        logging.getLogger("fumehood").warning(warning, box, expiry)

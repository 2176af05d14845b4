"""The chamber image, built by Daytona once for each version of the recipe."""

import logging

from daytona import AsyncDaytonaV2Client, v2

from fumehood.chamber.daytona.service import RefusedError, persist
from fumehood.chamber.image import recipe

_BUILD_SECONDS = 1800
_FAILED = ("failed", "error")


async def ready_image(client: AsyncDaytonaV2Client) -> v2.Image:
    name = recipe.image_name()
    try:
        image = await persist(lambda: client.images.get(name))
    except v2.NotFoundError:
        image = await _build(client, name)
    else:
        if image.status in _FAILED:  # It would hold the name for good.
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

"""PNG and JPEG, through Pillow."""

from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array, Contents
from .limits import library, reserve
from .remote import reader


def _shown(image: Any) -> Any:
    """Upright, and in the colours that it shows."""
    image = library("PIL.ImageOps").exif_transpose(image)
    if image.mode in ("P", "PA", "CMYK", "YCbCr"):
        image = image.convert("RGBA" if image.mode == "PA" or "transparency" in image.info else "RGB")
    values = np.asarray(image)
    if image.mode == "1":  # Pillow's true is 255.
        return values.view(np.uint8) != 0
    return values.astype(np.uint16) if image.mode.startswith("I") else values


def _deep_colours(path: Path, layout: str) -> Any:
    """Pillow keeps 8 bits of each colour, so it is made to decode the upper and the lower bytes in turn."""

    def decoded_as(other: str) -> Any:
        image = library("PIL.Image").open(path, formats=["PNG"])
        tile = image.tile[0]
        image.tile = [tile._replace(args=other) if hasattr(tile, "args") else (*tile[:3], other)]
        return _shown(image)

    if layout == "LA;16B":
        return np.ascontiguousarray(decoded_as("RGBA")).view(">u2")
    return decoded_as(layout).astype(np.uint16) << 8 | decoded_as(layout.replace("16B", "16L"))


@reader(".png", ".jpg", ".jpeg", title="PNG and JPEG", signatures=[b"\x89PNG\r\n", b"\xff\xd8\xff"])
def read_picture(path: Path) -> Contents:
    pillow = library("PIL.Image")
    pillow.MAX_IMAGE_PIXELS = None
    with pillow.open(path, formats=["PNG", "JPEG"]) as image:
        image.verify()
    image = pillow.open(path, formats=["PNG", "JPEG"])
    # A JPEG's further pictures are previews.
    frames = getattr(image, "n_frames", 1) if image.format == "PNG" else 1
    reserve(8 * image.width * image.height * frames)
    layout = image.tile[0][3]
    if frames > 1:
        values = np.stack([_shown(frame) for frame in library("PIL.ImageSequence").Iterator(image)])
    elif layout in ("RGB;16B", "RGBA;16B", "LA;16B"):
        values = _deep_colours(path, layout)
    else:
        values = _shown(image)
    axes = ["page", "y", "x", "sample"][frames == 1 :]
    return {"data": Array(values, axes[: values.ndim])}

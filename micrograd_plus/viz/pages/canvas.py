"""Draws the frames of a GIF, with Pillow. Coordinates are pixels."""

import io
import math
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..colours import INK, PAPER

if TYPE_CHECKING:
    from PIL import Image, ImageFont

type Point = tuple[float, float]
type GifFrame = tuple[Image.Image, int]  # an image, and for how many milliseconds it is shown
_FINE = 2  # Pillow draws jagged edges, so we draw larger and shrink


class Canvas:
    def __init__(self, width: float, height: float, scale: float = 1.0) -> None:
        try:
            import matplotlib  # noqa: F401  # for its fonts
            from PIL import Image, ImageDraw
        except ImportError as error:
            raise ImportError("A GIF needs the viz extra: pip install matplotlib pillow") from error
        self._scale = _FINE * scale
        self._image = Image.new("RGB", (_FINE * round(width * scale), _FINE * round(height * scale)), PAPER)
        self._pen = ImageDraw.Draw(self._image)
        self._missing: set[str] = set()  # the letters that the font lacks

    def line(self, points: Sequence[Point], colour: str, width: float = 1.0) -> None:
        if points:
            self._pen.line(self._fine(points), colour, max(1, round(width * self._scale)), joint="curve")

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        if len(points) > 2:
            self._pen.polygon(self._fine(points), colour)

    def box(self, corner: Point, size: Point, fill: str | None, edge: str | None = None, width: float = 1.0) -> None:
        corners = self._fine([corner, (corner[0] + size[0], corner[1] + size[1])])
        self._pen.rectangle(corners, fill, edge, max(1, round(width * self._scale)))

    def dot(self, at: Point, radius: float, fill: str | None, edge: str, width: float = 1.0, sides: int = 24) -> None:
        angles = [math.tau * k / sides for k in range(sides)]
        corners = self._fine([(at[0] + radius * math.sin(a), at[1] - radius * math.cos(a)) for a in angles])
        if fill:
            self._pen.polygon(corners, fill)
        self._pen.line([*corners, *corners[:2]], edge, max(1, round(width * self._scale)))

    def text(
        self, at: Point, text: str, size: float, colour: str = INK, anchor: str = "lm", face: str = "Sans"
    ) -> None:
        font = _font(face, round(size * self._scale))
        self._missing.update(sign for sign in text if not sign.isascii() and _is_missing(face, sign))
        self._pen.text(self._fine([at])[0], " ".join(text.split("\n")), colour, font, anchor)

    def field(self, corner: Point, size: Point, levels: bytes, palette: Sequence[str], smooth: bool = True) -> None:
        """A square grid of bytes, from the top row down, stretched and then coloured."""
        from PIL import Image

        side = math.isqrt(len(levels))
        (left, top), (width, height) = self._fine([corner, size])
        how = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
        inside = (0.5, 0.5, side - 0.5, side - 0.5)  # the outermost samples lie on the picture's edge
        image = Image.frombytes("L", (side, side), levels).resize((round(width), round(height)), how, inside)
        image.putpalette(b"".join(bytes.fromhex(colour[1:]) for colour in palette))
        self._image.paste(image.convert("RGB"), (round(left), round(top)))

    def paste(self, other: Canvas, corner: Point) -> None:
        """Pillow cannot clip, so a chart is drawn on a canvas of its own and then pasted."""
        ((left, top),) = self._fine([corner])
        self._missing |= other._missing
        self._image.paste(other._image, (round(left), round(top)))

    def image(self) -> Image.Image:
        image = self._image.reduce(_FINE)
        image.info["missing"] = self._missing
        return image

    def png(self) -> bytes:
        self.image().quantize(128).save(file := io.BytesIO(), "png", optimize=True)
        return file.getvalue()

    def _fine(self, points: Sequence[Point]) -> list[Point]:
        return [(x * self._scale, y * self._scale) for x, y in points]


@cache
def _font(face: str, size: int) -> ImageFont.FreeTypeFont:
    from PIL import ImageFont

    return ImageFont.truetype(_font_file(face), size)


@cache
def _is_missing(face: str, sign: str) -> bool:
    from matplotlib.ft2font import FT2Font

    return sign.isprintable() and not FT2Font(_font_file(face)).get_char_index(ord(sign))


def _font_file(face: str) -> str:
    import matplotlib

    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVu{face}.ttf"))


def save_gif(pictures: Iterable[GifFrame], path: Path) -> None:
    images, durations = zip(*pictures)
    from PIL import Image

    if missing := "".join(sorted({sign for image in images for sign in image.info["missing"]})):
        fix = "Save it as .html, or use other names."
        warnings.warn(f"The GIF's font has no {missing[:12]}, so it shows squares for them. {fix}", stacklevel=3)
    # With one palette for all, what does not change between frames takes no room, and does not flicker.
    samples = [images[0], images[len(images) // 2], images[-2 % len(images)], images[-1]]
    sheet = Image.new("RGB", (images[0].width, images[0].height * len(samples)))
    for i, sample in enumerate(samples):
        sheet.paste(sample, (0, i * sample.height))
    palette = sheet.quantize(127, Image.Quantize.MAXCOVERAGE)
    palette.putpalette([255, 255, 255, *(palette.getpalette() or [])[: 3 * 127]])  # the paper must stay white
    first, *rest = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    first.save(file := io.BytesIO(), "gif", save_all=True, append_images=rest, duration=durations, loop=0)
    path.write_bytes(file.getvalue())

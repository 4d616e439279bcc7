"""Simulates how a 28 x 28 image reaches `zoo.read_image`: drawn, photographed or compressed.

The outlier verdict is calibrated on these files, and `benchmarks.handwriting` measures on them.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.morphology import skeletonize

from zoo.array_types import Floats, Pixels
from zoo.io.preprocessing import preprocess_image

PAGE_WIDTH, PAGE_HEIGHT = 400, 300
SLANT_FRACTIONS = (1, 0.4, 0.15, 0)
STROKE_RENDER_SIZE = 256
MIN_STROKE_ELONGATION = 4  # length over width of an image that is one line
CANVAS_SIZE, CANVAS_PEN_WIDTH = 112, 0.1  # as on the dashboard
PEN_WIDTHS = {"thin": (0.012, 0.03), "marker": (0.1, 0.15)}  # as fractions of the image size
INK_COLORS = ((20, 20, 25), (25, 40, 130), (95, 95, 100), (170, 30, 35))
RULING_COLORS = ((150, 180, 220), (150, 150, 150), (100, 120, 170))


@dataclass(frozen=True)
class Scene:
    """The contents of a simulated photograph. Every one has tilt, blur, noise and JPEG loss.

    Attributes:
        pen: "original" keeps the image's strokes. The others redraw its skeleton.
        ruling_count: 0 for plain paper, 1 for ruled paper and 2 for squared paper.
    """

    pen: Literal["original", "thin", "marker"] = "original"
    ruling_count: int = 0
    has_shadow: bool = False
    has_desk: bool = False
    has_specks: bool = False


SMALL_JPEG, CANVAS, ENLARGED = "small JPEG", "canvas", "enlarged on white"
SCENES = {
    "plain paper": Scene(),
    "ruled paper": Scene(ruling_count=1),
    "squared paper": Scene(ruling_count=2),
    "shadow": Scene(has_shadow=True),
    "desk edge": Scene(has_desk=True),
    "specks": Scene(has_specks=True),
    "thin pen": Scene("thin"),
    "marker": Scene("marker"),
    "thin pen, ruled paper, shadow": Scene("thin", ruling_count=1, has_shadow=True),
}
# By preprocessing mode, the conditions under which users supply such images.
CONDITIONS = {
    "digit": (SMALL_JPEG, *SCENES, CANVAS),
    "object": (SMALL_JPEG, ENLARGED),
    "photo": (SMALL_JPEG,),
}


def read_simulated_uploads(
    images: Pixels, conditions: Sequence[str], mode: str, rng: np.random.Generator
) -> Pixels:
    """Pass `images` (N, H, W) through `conditions` in rotation, and preprocess them in `mode`."""
    uploads = (
        simulate_upload(image, conditions[index % len(conditions)], rng)
        for index, image in enumerate(images)
    )
    return np.stack([preprocess_image(upload, images.shape[1:], mode) for upload in uploads])


def read_straight_strokes(images: Pixels, mode: str, rng: np.random.Generator) -> Pixels:
    """Redraw each line-shaped image of `images` (N, H, W) as a mouse would: exactly straight.

    Each is drawn at its own slant, and at each of `SLANT_FRACTIONS` of it. Returns the
    preprocessed strokes (M, H, W).
    """
    size = STROKE_RENDER_SIZE
    y, x = np.ogrid[:size, :size]
    strokes: list[Pixels] = []
    for image in images:
        rows, columns = np.nonzero(image > 127)
        if len(rows) < 3:
            continue
        variances, axes = np.linalg.eigh(np.cov(columns, rows))
        if variances[1] < MIN_STROKE_ELONGATION**2 * variances[0]:
            continue
        slant = np.angle(complex(*axes[:, 1]) ** 2 * -1) / 2  # from the vertical, in radians
        for fraction in SLANT_FRACTIONS:
            direction = 1j * np.exp(1j * slant * fraction * rng.choice([-1, 1]))
            offsets = (x + 1j * y - complex(*rng.uniform(-1, 1, 2) + size / 2)) / direction / size
            distances = np.abs(offsets - offsets.real.clip(-0.38, 0.38))
            stroke = Image.fromarray(distances < CANVAS_PEN_WIDTH / 2).convert("L")
            canvas = stroke.resize((CANVAS_SIZE, CANVAS_SIZE), Image.Resampling.BOX)
            strokes.append(preprocess_image(canvas, image.shape, mode))
    return np.array(strokes, np.uint8).reshape(-1, *images.shape[1:])


def simulate_upload(image: Pixels, condition: str, rng: np.random.Generator) -> bytes:
    """Return the file that shows `image`, which is light on black, under `condition`."""
    if condition == SMALL_JPEG:
        return _encode_image(image, "JPEG", quality=int(rng.integers(50, 96)))
    if condition == CANVAS:
        return _encode_image(255 * _redraw_strokes(image, CANVAS_SIZE, CANVAS_PEN_WIDTH), "PNG")
    if condition == ENLARGED:
        enlarged = np.pad(_enlarge_image(image, int(rng.integers(56, 200))), rng.integers(2, 40))
        return _encode_image(255 * (1 - enlarged), "JPEG", quality=int(rng.integers(70, 96)))
    photograph = _render_photograph(image, SCENES[condition], rng)
    return _encode_image(photograph, "JPEG", quality=int(rng.integers(70, 96)))


def _encode_image(pixels: Pixels | Floats, image_format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, image_format, **options)
    return buffer.getvalue()


def _enlarge_image(image: Pixels, size: int) -> Floats:
    enlarged = Image.fromarray(image).resize((size, size), Image.Resampling.BICUBIC)
    return np.asarray(enlarged, np.float32) / 255


def compute_skeleton(image: Pixels, size: int) -> NDArray[np.bool_]:
    """Return the center lines (size, size) of the strokes of `image`."""
    return skeletonize(ndimage.gaussian_filter(_enlarge_image(image, size), size / 80) > 0.35)


def _redraw_strokes(image: Pixels, size: int, pen_width: float) -> Floats:
    """Return the coverage (size, size) of a round pen that follows the skeleton of `image`."""
    skeleton = compute_skeleton(image, size)
    if not skeleton.any():
        return np.zeros((size, size), np.float32)
    return (pen_width * size / 2 + 0.5 - ndimage.distance_transform_edt(~skeleton)).clip(0, 1)


def _render_photograph(image: Pixels, scene: Scene, rng: np.random.Generator) -> Floats:
    """Return an RGB photograph (PAGE_HEIGHT, PAGE_WIDTH, 3) of `image`, written on paper."""
    y, x = np.ogrid[:PAGE_HEIGHT, :PAGE_WIDTH]
    offsets = ((x - PAGE_WIDTH / 2) + 1j * (y - PAGE_HEIGHT / 2)).astype(np.complex64)

    def project_offsets(angle: float) -> Floats:
        return (offsets * np.complex64(np.exp(-1j * angle))).real

    page = Image.new("RGB", (PAGE_WIDTH, PAGE_HEIGHT), tuple(rng.integers(225, 250, 3).tolist()))
    tilt, spacing, thickness = rng.uniform(-0.12, 0.12), rng.uniform(22, 70), rng.uniform(1, 2.5)
    ruling_color = RULING_COLORS[rng.integers(len(RULING_COLORS))]
    for angle in (tilt + np.pi / 2, tilt)[: scene.ruling_count]:
        perspective = 1 + rng.uniform(-3e-4, 3e-4) * project_offsets(angle + np.pi / 2)
        phase = (project_offsets(angle) / perspective + rng.uniform(0, spacing)) % spacing
        _paint_coverage(page, ruling_color, thickness / 2 + 0.5 - np.abs(phase - spacing / 2))

    size = int(rng.integers(100, 230))
    if scene.pen == "original":
        strokes = _enlarge_image(image, size)
    else:
        strokes = _redraw_strokes(image, size, rng.uniform(*PEN_WIDTHS[scene.pen]))
    left, top = (np.subtract(page.size, size) // 2 + rng.integers(-25, 26, 2)).tolist()
    coverage = np.zeros((PAGE_HEIGHT, PAGE_WIDTH), np.float32)
    coverage[top : top + size, left : left + size] = strokes
    pen_pressure = 0.88 + 0.12 * np.sin(project_offsets(rng.uniform(0, np.pi)) / 15)
    _paint_coverage(page, INK_COLORS[rng.integers(len(INK_COLORS))], coverage * pen_pressure)

    if scene.has_specks:
        for center in rng.uniform((0, 0), page.size, (rng.integers(3, 15), 2)):
            ImageDraw.Draw(page).circle(center.tolist(), rng.uniform(1, 4), (40, 35, 30))
    if scene.has_desk:
        for side in rng.permutation(4)[: rng.integers(1, 5)]:
            distance = page.size[side % 2] / 2 - rng.uniform(4, 60 if side % 2 == 0 else 35)
            desk_color = tuple((rng.uniform(0.3, 1.3) * np.array([120, 85, 55])).astype(int))
            _paint_coverage(page, desk_color, project_offsets(tilt + side * np.pi / 2) - distance)

    lighting = rng.uniform(0.7, 1) * (1 + project_offsets(rng.uniform(0, 2 * np.pi)) / 2500)
    if scene.has_shadow:
        distances = project_offsets(rng.uniform(0, 2 * np.pi)) - rng.uniform(-80, 80)
        lighting *= 1 - rng.uniform(0.25, 0.55) * (distances / rng.uniform(4, 60)).clip(0, 1)
    blur = rng.uniform(0.4, 1)
    photograph = ndimage.gaussian_filter(np.asarray(page) * lighting[..., None], (blur, blur, 0))
    return photograph + rng.uniform(1, 4) * rng.standard_normal((*lighting.shape, 1), np.float32)


def _paint_coverage(page: Image.Image, color: tuple[int, ...], coverage: Floats) -> None:
    page.paste(color, mask=Image.fromarray((255 * coverage.clip(0, 1)).astype(np.uint8)))

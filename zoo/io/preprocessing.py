"""Converting an arbitrary image to the size, colors and layout of a model's training data."""

import numpy as np
from PIL import Image, ImageOps

from ..array_types import Pixels
from .decoding import ImageSource, decode_grayscale_losslessly, decode_rgba
from .layout import center_foreground, fit_to_top, get_border

LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF")
OBJECT_NOISE_THRESHOLD = 0.05  # as a fraction of the highest contrast
MIN_OBJECT_CONTRAST = 12  # in gray levels
IMAGENET_CROP_FRACTION = 0.95  # `crop_pct` of timm's a1_in1k weights


def preprocess_image(
    source: ImageSource, shape: tuple[int, ...], mode: str, center: bool = True
) -> Pixels:
    """Decode `source` as one image of `shape`, which is (size, size) or (size, size, 3).

    `mode` is one of:

    - "photo": composite on white, crop to the central square and resize.
    - "imagenet": as "photo", with bicubic resampling and a crop to 95 % of the shorter side.
    - "digit": as in MNIST, light on black, scaled to 20/28 and centered by its center of mass.
    - "object": as in Fashion-MNIST, light on black, scaled to fill the image and centered.
    - "exact": leave the pixels unchanged, and raise `InputError` if that is impossible.

    If `center` is false, "digit" and "object" scale the whole image instead of its foreground.
    """
    image_size = shape[0]
    if mode == "exact":
        return np.array(decode_grayscale_losslessly(source, image_size))
    image = decode_rgba(source)
    if mode in ("photo", "imagenet"):
        crop = _crop_like_imagenet if mode == "imagenet" else _crop_central_square
        square = crop(_composite_on_background(image, "white"), image_size)
        return np.array(square if len(shape) == 3 else square.convert("L"))
    gray = _convert_to_grayscale(image)
    if _is_preprocessed(gray, image_size, image.format, center):
        return fit_to_top(gray, image_size)
    if mode == "digit":
        from .handwriting import extract_digit  # imports SciPy, which is slow

        if (digit := extract_digit(gray, image_size, center)) is not None:
            return digit
    return _extract_object(gray, image_size, center)


def _composite_on_background(image: Image.Image, color: str) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, color), image).convert("RGB")


def _crop_central_square(image: Image.Image, image_size: int) -> Image.Image:
    return ImageOps.fit(image, (image_size, image_size), Image.Resampling.LANCZOS)


def _crop_like_imagenet(image: Image.Image, image_size: int) -> Image.Image:
    """Equal torchvision's `Resize` and `CenterCrop`, without resizing the discarded part."""
    if image.size == (image_size, image_size):
        return image
    shorter_side = int(image_size / IMAGENET_CROP_FRACTION)
    size = np.array(image.size)
    resized_size = size * shorter_side // size.min()
    corner = np.round((resized_size - image_size) / 2)
    box = np.concatenate([corner, corner + image_size]) * np.tile(size / resized_size, 2)
    return image.resize((image_size, image_size), Image.Resampling.BICUBIC, tuple(box))


def _convert_to_grayscale(image: Image.Image) -> Pixels:
    """Composite `image` on black or on white, whichever gives the higher contrast."""
    if image.getchannel("A").getextrema() == (255, 255):
        return np.asarray(image.convert("L"))
    on_black, on_white = (
        np.asarray(_composite_on_background(image, color).convert("L"))
        for color in ("black", "white")
    )
    return on_black if on_black.std() >= on_white.std() else on_white


def _estimate_background(gray: Pixels) -> float:
    return float(np.median(get_border(gray)))


def _is_preprocessed(gray: Pixels, image_size: int, image_format: str | None, center: bool) -> bool:
    """Return whether `gray` has the model's size, a black background and no compression noise.

    If `center` is false, the top rows of such an image qualify too.
    """
    height, width = gray.shape
    has_model_size = width == image_size and (height == width or (height < width and not center))
    if not has_model_size or _estimate_background(gray) > 0:
        return False
    if image_format not in LOSSY_FORMATS:
        return True
    # WebP, AVIF and HEIF can be lossless. Lossy compression leaves many barely nonzero pixels.
    return bool(((gray > 0) & (gray < 8)).mean() < 0.03)


def _extract_object(gray: Pixels, image_size: int, center: bool) -> Pixels:
    """Subtract the background, estimated from the border, and place the rest on black."""
    background = _estimate_background(gray)
    if background - gray.min() > gray.max() - background:  # dark on light
        gray, background = 255 - gray, 255 - background
    contrast = gray.max() - background
    if contrast < MIN_OBJECT_CONTRAST:
        return np.zeros((image_size, image_size), np.uint8)
    foreground = (gray - background) / contrast - OBJECT_NOISE_THRESHOLD
    pixels = (255 * foreground.clip(0) / (1 - OBJECT_NOISE_THRESHOLD)).astype(np.uint8)
    if not center:
        return fit_to_top(pixels, image_size)
    return center_foreground(pixels, image_size, image_size, by_mass=False)

"""Turns what an app has drawn into pictures. It needs the Fira Code font."""

import html
import io
import re

import resvg_py
from PIL import Image

COLOURS = 128
_WITH_A_LIGATURE = re.compile(
    r'(<text class="[^"]+") x="([\d.]+)"( y="[\d.]+") textLength="([\d.]+)"([^>]*>)'
    r"([^<]*!=[^<]*)</text>"
)


def render(app, zoom):
    svg = app.export_screenshot(title="cockpit")
    svg = re.sub(r"font-family: (arial|Fira Code, monospace)", "font-family: Fira Code", svg)
    svg = _WITH_A_LIGATURE.sub(_split, svg)
    return Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom))))


def _split(found):
    """The font draws `!=` as one sign, and resvg cannot turn that off within one element."""
    start, x, y, length, rest, text = found.groups()
    text, x, elements = html.unescape(text), float(x), []
    for part in re.split("(?<=!)(?==)", text):
        width = float(length) * len(part) / len(text)
        elements.append(f'{start} x="{x}"{y} textLength="{width}"{rest}{html.escape(part)}</text>')
        x += width
    return "".join(elements)


def save_still(image, path):
    """With a palette, which makes the file a third of the size."""
    image.quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def save_animation(frames, path):
    """Each frame is an image and its seconds. They share a palette, so only changes are stored."""
    images = [image.convert("RGB") for image, _ in frames]
    width, height = images[0].size
    strip = Image.new("RGB", (width, height * len(images)))
    for place, image in enumerate(images):
        strip.paste(image, (0, place * height))
    palette = strip.quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    durations = [round(seconds * 1000) for _, seconds in frames]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)

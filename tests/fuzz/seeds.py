"""Writes a fuzzer's first inputs. Usage: seeds.py request|parser FOLDER"""
import io
import json
import random
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from google.protobuf.json_format import ParseDict
from PIL import Image, ImageCms

from kerf.v1.kerf_pb2 import SegmentStreamRequest

WIDTH, HEIGHT = 13, 9
RLE = {"size": [HEIGHT, WIDTH], "counts": "d04500000m1"}
RING = [1, 1, 9.5, 2, 7, 8]
POLYGONS = {"pieces": [{"outline": {"xy": RING}, "holes": [{"xy": [5, 3, 7, 3, 6, 5]}]}]}
REQUESTS = [
    {"image": {"raw": {"width": 1, "height": 1, "data": "AAAA"}}, **task} for task in (
        {"regions": {"method": 2, "gamma": 9}, "outputs": {"polygons": {"tolerance": 1}}},
        {"objects": {"targets": [
            {"id": "a", "box": {"x": 1, "width": 5, "height": 5}, "earlierMask": {"rle": RLE}},
            {"strokes": [{"points": [{"x": 2, "y": 3}]}], "earlierMask": {"polygons": POLYGONS}}]},
         "outputs": {"cutout": {"crop": True, "margin": 3, "background": {"red": 9}}}})]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
EXIF = b"MM\0*\0\0\0\x08" + struct.pack(">HHHIHHI", 1, 0x112, 3, 1, 6, 0, 0)


def saved(mode, kind, **options):
    picture = Image.new("RGBA", (WIDTH, HEIGHT), (128, 128, 128, 255))
    picture.paste((255, 255, 255, 255), (2, 2, 7, 6))
    picture.paste((0, 9, 30, 0), (8, 0, WIDTH, 4))
    file = io.BytesIO()
    picture.convert(mode).save(file, kind, **options)
    return file.getvalue()


def png(depth, colour_type, interlaced, extras):
    """Uncompressed, and each byte a valid filter, so that a mutation changes only one thing."""
    rows = bytes(random.choices(range(5), k=HEIGHT * (4 + WIDTH * depth // 2)))
    pixels = zlib.compress(rows, 0)
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, depth, colour_type, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"PLTE", random.randbytes(15)), *extras,
              (b"IDAT", pixels[:20]), (b"IDAT", pixels[20:]), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + bytes(4) for name, data in chunks)


def converted(suffix):
    """A JPEG gets enough rows of blocks to be cut in two."""
    size = (20, 72) if suffix.startswith(".jpg") else (WIDTH, HEIGHT)
    with tempfile.TemporaryDirectory() as folder:
        Image.frombytes("RGBA", size, random.randbytes(4 * size[0] * size[1])).save(
            Path(folder, "in.png"))
        subprocess.run(["vips", "copy", "in.png", "out" + suffix], cwd=folder, check=True)
        return next(Path(folder).glob("out*")).read_bytes()


def images():
    extras = [(b"tRNS", b"\0\1\0\2\0\3"), (b"eXIf", EXIF),
              (b"iCCP", b"p\0\0" + zlib.compress(PROFILE, 0))]
    for colour_type, depths in {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 4, 8), 4: (8, 16),
                                6: (8, 16)}.items():
        for depth in depths:
            yield png(depth, colour_type, False, [])
            yield png(depth, colour_type, True, extras[:2])
            yield png(depth, colour_type, False, extras)
    for mode in "L", "RGB", "CMYK":
        yield saved(mode, "JPEG", exif=b"Exif\0\0" + EXIF, icc_profile=PROFILE)
        yield saved(mode, "JPEG", progressive=True)
    for mode in "1", "P", "RGB", "RGBA":
        yield from (saved(mode, kind) for kind in ("PNG", "BMP", "GIF", "TIFF"))
    yield saved("CMYK", "TIFF", compression="tiff_lzw")
    yield saved("RGBA", "WEBP", exif=EXIF, icc_profile=PROFILE)
    yield saved("RGB", "WEBP", lossless=True)
    yield from map(converted, (".heic", ".avif", ".tif[tile,compression=deflate,bigtiff]",
                               ".jpg[strip,Q=30]", ".jpg[strip,Q=30,restart-interval=3]",
                               ".jpg[strip,Q=20,optimize-coding,subsample-mode=off]"))


def uploads():
    for request in map(as_json, REQUESTS):
        yield b"application/json\n" + request
        fields = {b"request": request, b"image": saved("L", "PNG"), b"box": b"1,2,3,4",
                  b"trimap": saved("L", "PNG"), b"mask": saved("1", "PNG"), b"preview_side": b"8"}
        yield b'multipart/form-data; boundary="b"\n' + b"".join(
            b'--b\r\nContent-Disposition: form-data; name="%s"; filename="a;b"\r\n\r\n%s\r\n' % f
            for f in fields.items()) + b"--b--\r\n"


def as_json(value, indent=None):
    return json.dumps(value, indent=indent).encode()


def messages():
    for request in REQUESTS:
        call = {"request": request, "previewSide": 8}
        yield ParseDict(call, SegmentStreamRequest()).SerializeToString()


def coco_files():
    document = {
        "images": [{"id": 7.0, "file_name": "a\\b.jpg", "width": "13", "height": 9}],
        "annotations": [{"id": 1, "image_id": "7", "bbox": [1, 2, "3", 4.5], "iscrowd": 0}] * 2}
    return as_json(document), as_json(document, 2)


def mask_files():
    return map(as_json, (RLE, RLE | {"counts": [20, 4.0, 93]}, {"segmentation": [RING]},
                         {"objects": [{"id": "1", "segment": {"polygons": POLYGONS}}, {}]}))


# In the order of kParsers in parser_fuzzer.cc.
PARSERS = [
    images,
    lambda: [RLE["counts"].encode()],
    messages,
    uploads,
    coco_files,
    mask_files,
    lambda: [b'{"image":"/a.png","ok":true,"files":["/b.png"],"key":"key"}\n{"ima'],
    lambda: [b"\3cat\n\0[1, 2, 3e1, 4]\n\0045\n\0051,2\n\0061,2,3,4\n\1{name}/{id}.png\n\2m.json"],
]


def main(fuzzer, folder):
    random.seed(0)
    if fuzzer == "request":
        seeds = [random.randbytes(200) for _ in range(200)]
    else:
        seeds = [bytes([index]) + seed for index, make in enumerate(PARSERS) for seed in make()]
    for number, seed in enumerate(seeds):
        Path(folder, f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])

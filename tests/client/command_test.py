"""`kerf segment` on one image, and `kerf health`."""
import json
import os
import resource
import shutil
import stat
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.programs import (BOXES, DISCS, ProgramTest, decode_rle, eventually, noise,
                                    on_terminal, picture, pixels)

BOX = ["--box", BOXES[0]]


class OneImageTest(ProgramTest):
    def setUp(self):
        super().setUp()
        picture().save("in.png")

    def segment(self, *arguments, **options):
        return self.kerf("segment", "in.png", *arguments, **options)

    def result(self, *arguments):
        return json.loads(self.segment("--json", *arguments).stdout)


class OutputsTest(OneImageTest):
    def test_every_output_is_the_same_embedded_and_remote(self):
        for folder, where in ("here/", []), ("there/", ["--server", self.server().address]):
            outputs = [word for kind in ("labels", "raw-labels", "alpha", "cutout", "overlay")
                       for word in (f"--{kind}", folder)]
            self.assertEqual(self.segment(*BOX, *outputs, *where, says="iteration  1").stdout, b"")
        names = ["in-labels.png", "in-raw-labels.raw", "in-alpha.png", "in-cutout.png",
                 "in-overlay.png"]
        self.assert_files("here", names)
        for name in names:
            self.assertEqual(Path("here", name).read_bytes(), Path("there", name).read_bytes())
        labels = pixels("here/in-labels.png")
        self.assert_mask(labels, DISCS[0])
        self.assertEqual(set(np.unique(labels)), {0, 255})
        self.assertEqual(Path("here/in-raw-labels.raw").read_bytes(), labels.tobytes())
        self.assert_mask(pixels("here/in-alpha.png") > 127, DISCS[0])
        self.assert_mask(pixels("here/in-cutout.png")[..., 3] > 127, DISCS[0])
        self.assertEqual(pixels("here/in-overlay.png").shape[:2], (120, 200))

    def test_json_describes_the_object(self):
        result = self.result(*BOX, "--rle", "--polygons", "--request-id", "mine",
                             "--labels", "l.png")
        self.assertEqual((result["ok"], result["requestId"], result["width"]), (True, "mine", 200))
        self.assertEqual(result["files"], [str(Path("l.png").absolute())])
        (found,) = result["objects"]
        self.assertNotIn("labelsPng", found)
        self.assertGreater(found["confidence"], 0.5)
        np.testing.assert_array_equal(decode_rle(found["segment"]["rle"]), pixels("l.png") > 0)
        self.assertEqual(len(found["segment"]["polygons"]["pieces"]), 1)

    def test_no_hint_means_regions(self):
        result = self.result("--regions", "3", "--labels", "l.png")
        self.assertEqual(len(result["regions"]["segments"]), 3)
        self.assertEqual(Path("l.png").read_bytes()[24:26], b"\x10\x00", "16-bit grey")
        labels = pixels("l.png")
        self.assert_mask(labels == labels[60, 150], DISCS[1])

    def test_coarseness_sets_the_number_of_regions(self):
        tiles = np.random.default_rng(0).integers(60, 200, (8, 12, 3), np.uint8)
        Image.fromarray(tiles).resize((240, 160), Image.Resampling.NEAREST).save("in.png")
        fine, coarse = (len(self.result("--coarseness", x)["regions"]["segments"]) for x in "01")
        self.assertGreater(fine, coarse)

    def test_every_method_runs(self):
        for method in "auto", "ncst", "grabcut":
            self.assertEqual(len(self.result(*BOX, "--method", method)["objects"]), 1)
        for method in "auto", "multi-component", "map-ml":
            self.assertIn("regions", self.result("--method", method))

    def test_cutouts_are_framed_as_asked(self):
        self.segment(*BOX, "--cutout", "a.JPG", "--background", "#0f0", "--crop", "--margin", "10")
        with Image.open("a.JPG") as cutout:
            self.assertEqual(cutout.format, "JPEG")
            np.testing.assert_allclose(cutout.size, (70, 70), atol=4)
            np.testing.assert_allclose(cutout.getpixel((1, 1)), (0, 255, 0), atol=6)
        self.segment(*BOX, "--cutout", "b/", "--format", "webp", "--max-size", "100x90")
        with Image.open("b/in.webp") as cutout:
            self.assertEqual((cutout.format, cutout.mode, cutout.size), ("WEBP", "RGBA", (100, 60)))

    def test_a_name_may_leave_the_format_open(self):
        self.segment(*BOX, "--cutout", "c.part", "--format", "webp")
        self.segment(*BOX, "--cutout", "tmp.Xy12Ab34Cd")
        for name, expected in ("c.part", "WEBP"), ("tmp.Xy12Ab34Cd", "PNG"):
            with Image.open(name) as cutout:
                self.assertEqual(cutout.format, expected)

    def test_pipes_carry_an_image_in_and_out(self):
        self.segment(*BOX, "--labels", "l.png")
        done = self.kerf("segment", "-", *BOX, "--labels", "-", input=Path("in.png").read_bytes())
        self.assertEqual(done.stdout, Path("l.png").read_bytes())

    def test_stages_show_on_a_terminal_alone(self):
        self.assertNotIn("\x1b", self.segment(*BOX).stderr)
        self.assertEqual(self.segment(*BOX, "--quiet").stderr, "")
        shown = on_terminal("segment", "in.png", *BOX)
        self.assertRegex(shown, rb"(?s)decoding.*iteration  1  energy.*object 1: \d+ pixels")


class HintsTest(OneImageTest):
    def labels(self, *arguments):
        self.segment(*arguments, "--labels", "l.png")
        return pixels("l.png")

    def test_strokes_and_points(self):
        self.assert_mask(self.labels("--stroke", "135,60,165,60", "--background-stroke",
                                     "5,5,195,5,195,115,5,115", "--background-point", "50,60",
                                     "--brush", "5"), DISCS[1])

    def test_a_later_hint_wins(self):
        keep, remove = ["--point", "50,60"], ["--background-point", "50,60"]
        self.assertEqual(self.labels(*BOX, *keep, *remove)[60, 50], 0)
        self.assertEqual(self.labels(*BOX, *keep, *remove, *keep)[60, 50], 255)

    def test_a_brush_serves_the_hints_that_follow(self):
        labels = self.labels(*BOX, "--brush", "1", "--point", "50,60", "--brush", "13",
                             "--background-point", "50,45")
        self.assertEqual((labels[45, 55], labels[60, 50]), (0, 255))

    def test_trimaps_and_opencv_masks(self):
        opencv = np.zeros((120, 200), np.uint8)
        opencv[25:95, 15:85], opencv[55:65, 45:55] = 3, 1
        Image.fromarray(opencv).save("opencv.png")
        Image.fromarray(np.uint8([0, 255, 128, 128])[opencv]).save("trimap.png")
        self.assert_mask(self.labels("--trimap", "trimap.png"), DISCS[0])
        self.assert_mask(self.labels("--trimap", "opencv.png", "--opencv-mask"), DISCS[0])
        self.segment("--trimap", "opencv.png", code=1, says="OpenCV")

    def test_an_earlier_mask_comes_in_any_form(self):
        result = self.result(*BOX, "--labels", "m.png", "--rle", "--polygons", "--tolerance", "0")
        segment = result["objects"][0]["segment"]
        runs = np.diff([0, *np.flatnonzero(np.diff(pixels("m.png").T.ravel())) + 1, 24000])
        rings = [piece["outline"]["xy"] for piece in segment["polygons"]["pieces"]]
        forms = [result, segment["rle"], {"size": [120, 200], "counts": runs.tolist()},
                 segment["polygons"], {"segmentation": rings},
                 [[str(number) for number in ring] for ring in rings],
                 {"size": ["120", 200.0], "counts": [str(run) for run in runs]}]
        expected = self.labels("--mask", "m.png", "--point", "150,60")
        np.testing.assert_array_equal(expected[:, :100], pixels("m.png")[:, :100])
        self.assertEqual(expected[60, 150], 255)
        for form in forms:
            Path("m.json").write_text(json.dumps(form))
            np.testing.assert_array_equal(self.labels("--mask", "m.json", "--point", "150,60"),
                                          expected)
        for text, words in [('{"bbox": [1, 2, 3, 4]}', "holds no mask"),
                            ("[[1, 2, null, 4, 5, 6]]", "null is not a number"),
                            ('{"size": [120, 200], "counts": [-1, 24001]}', "-1 is not")]:
            Path("m.json").write_text(text)
            self.segment("--mask", "m.json", code=1, says=words)

    def test_the_main_object_needs_no_hint(self):
        truth = np.roll(DISCS[0], 50, axis=1)
        picture([truth]).save("in.png")
        self.segment("--cutout", "c.png")
        self.assert_mask(pixels("c.png")[..., 3] > 127, truth)
        self.assert_mask(self.labels("--main-object"), truth)

    def test_each_object_gets_its_own_file_or_error(self):
        self.segment("--box", BOXES[0], "--box", "900,0,5,5", "--box", BOXES[1], "--labels",
                     "a/m.png", code=1, says="object 2: ")
        self.assert_files("a", ["m-1.png", "m-3.png"])
        self.assert_mask(pixels("a/m-3.png"), DISCS[1])
        self.segment("--object", "../red", *BOX, "--object", "..", "--box", BOXES[1], "--labels",
                     "b/{id}/m.png")
        self.assert_files("b", [".._red/m.png", "__/m.png"])

    def test_a_box_may_start_left_of_the_image(self):
        self.assertTrue(self.result("--box", "-5.5,25,95,70")["objects"][0]["boxClipped"])


class FailuresTest(OneImageTest):
    def test_a_wrong_command_line_is_explained(self):
        for arguments, words in [
                ("--box 1,2,3", "X,Y,WIDTH,HEIGHT"), ("--point 1,nan", "X,Y"),
                ("--stroke 1,2,3", "X,Y,X,Y"), ("--method grabcut", "need a hint"),
                ("--point 1,1 --method map-ml", "auto, ncst or grabcut"),
                ("--point 1,1 --regions 3", "for regions"), ("--labels l.jpg", "writes a PNG"),
                ("--cutout c.tiff", ".png, .webp or .jpg"), ("--crop", "--cutout"),
                ("--cutout c.png --background puce", "#RRGGBB"), ("--rle", "--json"),
                ("--cutout c.png --max-size 0", "800x600"), ("--json --labels -", "stdout"),
                ("--tls", "--server"), ("--regions -1", "--regions"), ("--what", "--what"),
                ("--point 1,1 --object a", "ahead of"),
                ("--cutout c.jxl", ".png, .webp or .jpg"), ("--labels l.npy", "writes a PNG"),
                ("--raw-labels l.png", "bare bytes"), ("--labels {stem}.png", "not {stem}"),
                ("--gamma 5", "map-ml"), ("--method map-ml --regions 5", "--method auto"),
                ("--point 1,1 --opencv-mask", "--trimap")]:
            with self.subTest(arguments):
                self.segment(*arguments.split(), code=2, says=words)
        self.kerf(code=2, says="segment or health")
        self.assertIn(b"kerf segment shoe.jpg", self.kerf("segment", "--help").stdout)
        self.segment("--box", ".1,.2,.5,.5", code=1, says="in pixels")
        self.assert_files(".", ["in.png"])

    def test_a_limit_names_the_flag_that_lifts_it(self):
        self.segment("--max-iterations", "101", code=1, says="start one, and add --server")
        noise(1000, 1000).save("in.png")
        endless = ["--box", "9,9,980,980"] * 64 + ["--method", "ncst", "--timeout", "0.2"]
        for where in [], ["--server", self.server().address]:
            self.segment(*endless, *where, code=1, says="--timeout")

    def test_bad_input_is_named_and_leaves_no_file(self):
        Path("text.png").write_text("not a picture")
        self.kerf("segment", "text.png", "--labels", "l.png", code=1, says="text.png: ")
        self.kerf("segment", "gone\x1b[2J.png", code=1, says="gone?[2J.png: No such file")
        done = self.segment("--box", "900,0,5,5", "--labels", "l.png", "--json", code=1)
        self.assertIn("200x120", json.loads(done.stdout)["error"]["message"])
        self.assert_files(".", ["in.png", "text.png"])

    def test_no_input_is_ever_overwritten(self):
        before = Path("in.png").read_bytes()
        os.symlink("in.png", "soft.png")
        os.link("in.png", "hard.png")
        shutil.copy("in.png", "hint.png")
        for output in "in.png", "./nowhere/../in.png", "soft.png", "hard.png", ".":
            self.segment("--cutout", output, code=1, says="over the input in.png")
        for flag in "--trimap", "--mask":
            self.segment(flag, "hint.png", "--labels", "hint.png", code=1, says="over the input")
        self.segment("--alpha", "x.png", "--cutout", "x.png", code=1, says="over --alpha")
        self.assertEqual({file.read_bytes() for file in Path().iterdir()}, {before})

    def test_a_failed_write_leaves_the_old_file_whole(self):
        Path("o.png").write_text("old")
        self.segment("--overlay", "o.png", code=1, says="cannot write o.png",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
        self.assertEqual(Path("o.png").read_text(), "old")
        self.assert_files(".", ["in.png", "o.png"])

    def test_links_permissions_and_pipes_survive(self):
        Path("private.png").touch(0o600)
        os.symlink("private.png", "link.png")
        os.mkfifo("pipe")
        with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            self.segment(*BOX, "--labels", "link.png", "--alpha", "pipe")
            self.assertEqual(pipe.read(4), b"\x89PNG")
        self.assertTrue(Path("link.png").is_symlink() and Path("pipe").is_fifo())
        self.assertEqual(stat.S_IMODE(os.stat("private.png").st_mode), 0o600)
        self.assert_mask(pixels("private.png"), DISCS[0])


class AccessTest(OneImageTest):
    def test_mutual_tls_and_a_token(self):
        self.make_certificates()
        Path("token").write_bytes(b"s3cret\r\n")
        server = self.server("--tls-cert", "server.pem", "--tls-key", "server.key",
                             "--tls-client-ca", "client.pem", "--token-file", "token")
        trusting = ["--server", server.address, "--tls-ca", "server.pem"]
        known = [*trusting, "--tls-cert", "client.pem", "--tls-key", "client.key"]
        self.segment(*known, "--token-file", "token", "--request-id", "r-17")
        eventually(lambda: any(line.get("request_id") == "r-17" for line in server.log()))
        self.segment(*known, "--tls-server-name", "kerf.test",
                     env=os.environ | {"KERF_TOKEN": "s3cret"})
        self.segment(*known, code=1, says="token")
        self.kerf("health", *known)
        self.kerf("health", *trusting, code=1)
        self.kerf("health", *known, "--tls-server-name", "other.test", code=1, says="cannot reach")
        self.kerf("health", "--server", server.address, code=1, says="without TLS")
        self.kerf("health", "--server", server.address, "--tls-ca", "token", code=1, says="PEM")

    def test_health_follows_the_server(self):
        server = self.server("--shutdown-delay", "60")
        where = ["--server", server.address]
        self.assertEqual(self.kerf("health", *where).stdout, b"SERVING\n")
        server.process.terminate()
        eventually(lambda: server.log()[-1]["event"] == "stopping")
        self.kerf("health", *where, code=1, says="not serving")
        self.kerf("health", *where, "--live")
        server.process.kill()
        server.process.wait()
        self.kerf("health", *where, "--live", code=1, says="cannot reach")

"""`kerf segment` on many images, with and without a COCO file."""
import copy
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.measure import points_in_poly

from tests.support.programs import (BIN, BOXES, DISCS, ProgramTest, decode_rle, disc, eventually,
                                    on_terminal, picture, pixels)

REPORT = "kerf-report.jsonl"


def draw(*names):
    for seed, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        picture(seed=seed).save(name)


def report(path=f"out/{REPORT}"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


class FolderTest(ProgramTest):
    def batch(self, *arguments, folder="in", out="out", **options):
        return self.kerf("segment", folder, "--box", BOXES[0], "--labels", out, *arguments,
                         **options)

    def test_it_carries_on_past_a_bad_file(self):
        draw("in/a.png", "in/deep/b.JPG", "in/.hidden.png", "in/z.webp")
        Path("in/bad.png").write_text("no")
        Path("in/notes.txt").write_text("no")
        done = self.batch("--json", code=1, says="kerf: in/bad.png: ")
        self.assertRegex(done.stderr, "3 images done .* 1 failed")
        self.assert_files("out", ["a.png", "deep/b.png", "z.png", REPORT])
        self.assert_mask(pixels("out/deep/b.png"), DISCS[0])
        self.assertEqual([line["ok"] for line in report()], [True, False, True, True])
        self.assertGreater(report()[0]["objects"][0]["confidence"], 0.5)
        self.assertCountEqual(map(json.loads, done.stdout.splitlines()), report())

    def test_no_two_images_share_an_output(self):
        latin1 = os.fsdecode(b"caf\xe9")
        draw("in/a.png", "in/a.jpg", "in/a.jpg.png", "in/b.png", "in/x/b.png", f"in/{latin1}.png")
        self.batch()
        self.assert_files("out", ["a.png.png", "a.jpg.png", "a.jpg.png.png", "b.png", "x/b.png",
                                  f"{latin1}.png", REPORT])
        self.batch(says="6 done earlier")
        self.kerf("segment", "in/b.png", "in/x/b.png", "./in/b.png", "--overlay", "two")
        self.assert_files("two", ["b.png", "x/b.png", REPORT])
        self.batch(out="one.png", code=1, says="over --labels of in/")
        self.assertFalse(Path("one.png").exists())

    def test_a_later_batch_does_not_replace_another_images_output(self):
        draw("in/a.png", "more/a.png")
        self.batch()
        self.batch(folder="more", code=1, says="which was made from")
        self.batch("--redo", folder="more")

    def test_it_redoes_only_what_changed(self):
        draw("in/a.png", "in/b.png", "in/c.png", "in/d.png")
        self.batch(says="4 images done")
        self.batch(says="0 images done")
        os.remove("out/a.png")
        picture(seed=9).save("in/b.png")
        self.batch(says="2 images done")
        os.truncate(f"out/{REPORT}", os.path.getsize(f"out/{REPORT}") - 50)
        self.batch(says="1 image done")
        self.batch("--smoothness", "2", says="4 images done")
        self.batch("--smoothness", "2", "--redo", says="4 images done")
        self.assertEqual(len(report()), 4)

    def test_it_resumes_after_an_interruption(self):
        draw("in/a.png", "in/c.png")
        os.mkfifo("in/b.png")  # Holds the run up for as long as the test likes.
        for number in signal.SIGINT, signal.SIGKILL:
            out = f"out{int(number)}"
            with subprocess.Popen([BIN / "kerf", "segment", "in", "--labels", out, "-j", "1"],
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
                                  ) as run, open("in/b.png", "wb"):
                run.send_signal(number)
                self.assertEqual(run.wait(), -number)
            self.assert_files(out, ["a.png", REPORT])
        os.remove("in/b.png")
        draw("in/b.png")
        self.kerf("segment", "in", "--labels", out, says="1 done earlier")
        self.assert_files(out, ["a.png", "b.png", "c.png", REPORT])

    def test_outputs_among_the_inputs_are_not_taken_for_inputs(self):
        draw("in/a.jpg", "in/b.png")
        self.batch(out="in", code=1, says="over the input in/b.png")
        for _ in range(2):
            self.batch(out="in/{name}-mask.png")
            self.assert_files("in", ["a.jpg", "b.png", "a-mask.png", "b-mask.png", REPORT])

    def test_somebody_elses_file_is_no_report(self):
        draw("in/a.png")
        Path("mine.jsonl").write_text('{"image": "a.png", "label": "cat"}\n')
        self.batch("--report", "mine.jsonl", code=1, says="did not write")
        self.assertIn("cat", Path("mine.jsonl").read_text())

    def test_each_image_can_have_its_own_trimap(self):
        draw("in/0.png", "in/1.png")
        for i in 0, 1:
            Image.fromarray(disc(50 + 100 * i, 35) * np.uint8(128)).save(f"trimap{i}.png")
        self.kerf("segment", "in", "--trimap", "trimap{name}.png", "--labels", "out")
        for i in 0, 1:
            self.assert_mask(pixels(f"out/{i}.png"), DISCS[i])

    def test_it_fills_a_small_server_and_waits_when_told_to(self):
        draw(*(f"in/{i}.png" for i in range(40)))
        server = self.server("--workers", "1", "--max-queue", "1")
        self.batch("--server", server.address, says="40 images done")
        self.assertGreater(server.metric("kerf_refusals_total"), 0)

    def test_it_stops_when_every_image_would_fail(self):
        draw(*(f"in/{i}.png" for i in range(5)))
        Path("token").write_text("s3cret")
        server = self.server("--token-file", "token")
        self.batch("--server", server.address, "-j", "1", code=1, says="5 left for another run")
        eventually(lambda: server.metric("kerf_refusals_total") == 1)

    def test_it_warns_if_nothing_would_be_kept(self):
        draw("in/a.png")
        self.kerf("segment", "in", says="no result will be kept")
        self.assertNotIn("warning", self.batch().stderr)

    def test_a_terminal_shows_a_bar(self):
        draw("in/a.png", "in/b.png")
        self.assertRegex(on_terminal("segment", "in"), rb"\[=+> +\] 1/2 .* left")


class CocoTest(ProgramTest):
    def setUp(self):
        super().setUp()
        draw("in/a.png", "in/sub/b.png")
        boxes = [json.loads(f"[{box}]") for box in BOXES]
        self.coco = {
            "info": {"zebra": "Zo\u00eb", "apple": [1.0, 0.1, None, 2**63]},
            "images": [{"id": 7, "file_name": "a.png", "width": 200, "height": 120},
                       {"file_name": "sub/b.png", "height": 120, "width": 200, "id": 3}],
            "annotations": [
                {"segmentation": [], "id": 10, "image_id": 3, "bbox": boxes[1], "area": 4900.0},
                {"id": 11, "bbox": boxes[0], "image_id": 7, "extra": {"b": 1, "a": 2}},
                {"id": 12, "image_id": 7, "bbox": boxes[1], "iscrowd": 0},
                {"id": 13, "image_id": 7, "bbox": boxes[1], "iscrowd": 1, "segmentation": "as is"}],
            "categories": []}

    def annotate(self, *arguments, inputs=("in",), out="out.json", **options):
        Path("coco.json").write_text(json.dumps(self.coco, indent=2))
        self.kerf("segment", *inputs, "--coco", "coco.json", "--coco-out", out, *arguments,
                  **options)
        return json.loads(Path(out).read_text())["annotations"] if Path(out).exists() else None

    def test_masks_go_back_in_and_all_else_stays(self):
        written = self.annotate("--labels", "out", out="coco.json")
        expected = copy.deepcopy(self.coco)
        for before, after, truth in zip(expected["annotations"], written, [1, 0, 1]):
            mask = decode_rle(after["segmentation"])
            self.assert_mask(mask, DISCS[truth])
            before["segmentation"] = after["segmentation"]
            before.setdefault("area", int(mask.sum()))
        self.assertEqual(Path("coco.json").read_text(), json.dumps(expected, indent=2) + "\n")
        self.assert_files("out", ["a-11.png", "a-12.png", "sub/b-10.png"])
        replaced = self.annotate("--coco-area")[0]
        self.assertEqual(replaced["area"], decode_rle(replaced["segmentation"]).sum())

    def test_a_resumed_run_still_writes_every_mask(self):
        os.rename("in/a.png", "a.png")
        self.assertNotIn("segmentation", self.annotate(code=1, says="a.png: No such file")[1])
        os.rename("a.png", "in/a.png")
        os.remove("out.json")
        for annotation in self.annotate(says="1 done earlier")[:3]:
            self.assertIn("counts", annotation["segmentation"])
        self.coco["annotations"][0]["bbox"] = self.coco["annotations"][1]["bbox"]
        self.assert_mask(decode_rle(self.annotate()[0]["segmentation"]), DISCS[0])

    def test_an_edit_made_during_the_run_is_not_lost(self):
        Path("coco.json").write_text(json.dumps(self.coco))
        os.remove("in/a.png")
        os.mkfifo("in/a.png")
        with subprocess.Popen([BIN / "kerf", "segment", "in", "--coco", "coco.json", "--coco-out",
                               "coco.json"], stderr=subprocess.PIPE) as run:
            with open("in/a.png", "wb"):
                Path("coco.json").write_text("edited")
            self.assertIn(b"has changed meanwhile", run.stderr.read())
        self.assertEqual(Path("coco.json").read_text(), "edited")

    def test_polygons_keep_their_holes(self):
        ring = disc(150, 30) & ~disc(150, 14)
        picture([ring]).save("in/sub/b.png")
        (xy,) = self.annotate("--polygons", "--tolerance", "0")[0]["segmentation"]
        centres = np.argwhere(np.ones_like(ring))[:, ::-1] + (0.501, 0.5)
        self.assert_mask(points_in_poly(centres, np.reshape(xy, (-1, 2))).reshape(ring.shape), ring)

    def test_a_wrong_size_is_reported_and_gets_no_mask(self):
        self.coco["images"][0].update(width=400, height=240)
        written = self.annotate(code=1, says="size as 400x240, but the picture is 200x120")
        self.assertEqual(written[1], self.coco["annotations"][1])
        self.assertIn("counts", written[0]["segmentation"])

    def test_boxes_drawn_on_the_stored_orientation_are_recognised(self):
        exif = Image.Exif()
        exif[0x0112] = 6
        picture().save("in/a.png", "JPEG", exif=exif, quality=95)
        self.annotate(code=1, says="add --stored-orientation")
        self.assert_mask(decode_rle(self.annotate("--stored-orientation")[1]["segmentation"]),
                         DISCS[0])

    def test_files_from_other_tools_give_the_same_masks(self):
        expected = [annotation["segmentation"] for annotation in self.annotate()]
        os.rename("in/a.png", "in/\u00e1.png")
        self.coco["images"][0].update(file_name="C:\\work\\a\u0301.png", id="7", width="200")
        self.coco["images"][1].update(file_name="sub\\b.png", id=3.0)
        for annotation in self.coco["annotations"]:
            annotation.update(id=1, bbox=[str(number) for number in annotation["bbox"]])
        for inputs in ["in"], ["in/sub/b.png", "in/\u00e1.png"]:
            written = self.annotate(inputs=inputs)
            self.assertEqual([annotation["segmentation"] for annotation in written], expected)

    def test_a_file_name_cannot_lead_an_output_out_of_its_folder(self):
        draw("far.png")
        self.coco["images"][0]["file_name"] = "../far.png"
        self.annotate("--overlay", "deep/out")
        self.assert_files("deep", ["out/far.png", "out/in/sub/b.png"])

    def test_a_bad_annotation_fails_alone(self):
        good = self.coco["annotations"][1]
        self.coco["annotations"] += [good | {"id": 20, "bbox": [1, 2, 3]}]
        self.annotate(code=1, says="annotations[4]: bbox is [1,2,3]")
        self.coco["annotations"][4] = good | {"id": 20, "image_id": 99}
        self.annotate(code=1, says="no image has the id 99")
        self.coco["annotations"][4] = good | {"id": 20, "bbox": [9, 9, 0, 0]}
        written = self.annotate(code=1, says="object 20: ")
        self.assertEqual(["segmentation" in a for a in written], [True] * 4 + [False])

    def test_a_crowded_image_is_within_the_servers_limits(self):
        self.coco["annotations"] = [self.coco["annotations"][1 + i % 2] | {"id": i}
                                    for i in range(65)]
        written = self.annotate("--server", self.server("--max-objects", "64").address)
        for i, annotation in enumerate(written):
            self.assert_mask(decode_rle(annotation["segmentation"]), DISCS[i % 2])

    def test_what_is_not_coco_is_explained(self):
        fractions = self.coco | {"annotations": [{"image_id": 7, "bbox": [0.1, 0.2, 0.3, 0.4]}]}
        for text, words in [(b'{"images": [', "line 1"), (b"[]", '"images" and "annotations"'),
                            (b'{"a":%s,"b":1}' % (b"[" * 300_000 + b"]" * 300_000), "nested"),
                            (json.dumps(self.coco).encode("utf-16"), "UTF-16"),
                            (json.dumps(self.coco | {"id": 2**100}).encode(), "in quotes"),
                            (json.dumps(fractions).encode(), "fractions")]:
            Path("bad.json").write_bytes(text)
            self.kerf("segment", "in", "--coco", "bad.json", code=1, says=words)

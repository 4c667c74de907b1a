"""The HTTP gateway of the real server."""
import base64
import http.client
import io
import json
import random
import socket
import ssl
import subprocess
from pathlib import Path

from tests.support.programs import (BOXES, DISCS, ProgramTest, decode_rle, disc, eventually, noise,
                                    picture, pixels)

FORM = {"Content-Type": 'multipart/form-data; boundary="a;b"'}
JSON = {"Content-Type": "application/json"}


def encoded(image):
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()


IMAGE = encoded(picture())


def form(*repeated, **fields):
    body = b""
    for name, value in [*({"image": IMAGE} | fields).items(), *repeated]:
        value = json.dumps(value) if isinstance(value, dict) else value
        body += (f'--a;b\r\nContent-Disposition: form-data; filename="; name=x"; name="{name}"'
                 '\r\n\r\n').encode() + (value.encode() if isinstance(value, str) else value)
        body += b"\r\n"
    return body + b"--a;b--\r\n"


def as_text(body):
    """The same form, with no field marked as a file."""
    return body.replace(b'filename="; name=x"; ', b"")


def endless_form():
    targets = [{"box": {"x": 9, "y": 9, "width": 980, "height": 980}}] * 256
    return form(image=encoded(noise(1000, 1000)),
                request={"objects": {"method": "OBJECT_METHOD_NCST", "targets": targets}})


def head(length, *lines):
    return "\r\n".join(["POST /v1/segment HTTP/1.1", "Host: localhost", f"Content-Length: {length}",
                        f"Content-Type: {FORM['Content-Type']}", *lines, "", ""]).encode()


def events(body):
    blocks = (block.split("\n") for block in body.decode().split("\n\n")[:-1])
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: ")))
            for name, data in blocks]


class GatewayTest(ProgramTest):
    def start(self, *flags):
        self.running = self.server("--http-address", "127.0.0.1:0", *flags)
        self.address = self.running.listening["http_address"]
        self.connection = self.connect()

    def connect(self):
        connection = http.client.HTTPConnection(self.address, timeout=60)
        self.addCleanup(connection.close)
        return connection

    def socket(self):
        return self.enterContext(socket.create_connection(self.address.split(":"), 60))

    def post(self, body, path="", headers={}, status=200, says="", method="POST"):
        self.connection.request(method, f"/v1/segment{path}", body, FORM | headers)
        reply = self.connection.getresponse()
        reply.body = reply.read()
        self.assertEqual(reply.status, status, reply.body[:500])
        if status != 200:
            self.assertIn(says, json.loads(reply.body)["message"])
        return reply

    def await_metric(self, name, value, label=""):
        eventually(lambda: self.running.metric(name, label) == value)


class AnswersTest(GatewayTest):
    def test_it_is_off_unless_asked_for_and_fails_on_a_port_in_use(self):
        self.assertFalse(self.server().listening.get("http_address"))
        self.start()
        self.assertEqual(self.server("--http-address", self.address).process.wait(), 1)

    def test_curl_gets_json_or_the_cutout(self):
        self.start()
        Path("in.png").write_bytes(IMAGE)
        curl = ["curl", "-sSf", "--noproxy", "*", "-F", "image=@in.png"]
        url = f"http://{self.address}/v1/segment"
        self.assertIn("regions", json.loads(subprocess.check_output([*curl, url])))
        cutout = subprocess.check_output([*curl, "-F", f"box={BOXES[1]}", f"{url}/cutout"])
        self.assert_mask(pixels(io.BytesIO(cutout))[..., 3] > 127, DISCS[1])

    def test_a_form_and_json_give_the_same_result_on_one_connection(self):
        self.start()
        outputs = {"outputs": {"rle": True}}
        reply = self.post(form(*(("box", box) for box in BOXES), request=outputs),
                          headers={"X-Request-Id": "mine"})
        first_socket, result = self.connection.sock, json.loads(reply.body)
        self.assertEqual((reply.headers["X-Request-Id"], result["requestId"]), ("mine", "mine"))
        for found, truth in zip(result["objects"], DISCS, strict=True):
            self.assert_mask(decode_rle(found["segment"]["rle"]), truth)
        targets = [{"box": {"x": x, "y": 25, "width": 70, "height": 70}} for x in (15, 115)]
        request = {"image": {"encoded": base64.b64encode(IMAGE).decode()},
                   "objects": {"targets": targets}} | outputs
        again = self.post(json.dumps(request), headers=JSON)
        self.assertEqual(json.loads(again.body)["objects"], result["objects"])
        self.assertIs(self.connection.sock, first_socket)
        self.await_metric("kerf_requests_total", 2, 'transport="http"')

    def test_files_pass_through_json_however_they_are_spelt(self):
        self.start()
        image = encoded(noise(300, 200)) + b"?"
        labels = pixels(io.BytesIO(self.post(form(image=image), "/labels").body))
        text = base64.b64encode(image).decode()
        for spelt in (text, text.replace("/", "\\/").replace("+", "\\u002B"),
                      text.replace("=", "\\u003d"),
                      base64.urlsafe_b64encode(image).decode().rstrip("=")):
            body = ('{"image": {"encoded" : "%s"}, '
                    '"outputs": {"labelsRaw": true, "overlay": {}}}' % spelt)
            result = json.loads(self.post(body, headers=JSON).body)
            self.assertEqual(base64.b64decode(result["regions"]["labelsRaw"]),
                             labels.astype("<u2").tobytes())
            overlay = pixels(io.BytesIO(base64.b64decode(result["overlay"])))
            self.assertEqual(overlay.shape[:2], labels.shape)

    def test_json_is_mostly_files_if_it_is_large(self):
        self.start("--max-request-bytes", "8MiB")
        self.post(json.dumps({"image": "A" * (3 << 20)}), headers=JSON, status=413)
        self.post(json.dumps({"image": {"encoded": "A" * (3 << 20)}}), headers=JSON, status=400)

    def test_blank_inputs_and_a_byte_order_mark_do_no_harm(self):
        self.start()
        body = form(box=BOXES[0], trimap="", request='\ufeff{"outputs": {"rle": true}}')
        (found,) = json.loads(self.post(as_text(body)).body)["objects"]
        self.assert_mask(decode_rle(found["segment"]["rle"]), DISCS[0])

    def test_each_file_has_its_path(self):
        self.start()
        trimap = encoded(picture([disc(50, 35)]).getchannel(0).point(lambda v: 128 * (v > 128)))
        for kind in "labels", "alpha":
            reply = self.post(form(trimap=trimap), f"/{kind}")
            self.assert_mask(pixels(io.BytesIO(reply.body)) > 127, DISCS[0])
        reply = self.post(form(mask=reply.body, request={"outputs": {
            "confidence": True, "cutout": {"format": "IMAGE_FORMAT_WEBP"}}}), "/cutout")
        self.assertEqual(reply.headers["Content-Type"], "image/webp")
        self.assertAlmostEqual(int(reply.headers["X-Kerf-Area"]), DISCS[0].sum(), delta=100)
        self.assertIn("X-Kerf-Confidence", reply.headers)
        self.assertEqual(pixels(io.BytesIO(self.post(form(), "/overlay").body)).shape[1], 200)

    def test_progress_comes_as_events(self):
        self.start()
        body = form(box=BOXES[0], preview_side="50")
        for path, headers in ("/events", {}), ("", {"Accept": "text/event-stream"}):
            found = events(self.post(body, path, headers).body)
            self.assertEqual((found[0], found[-1][0]), (("stage", {"stage": "STAGE_QUEUED"}),
                                                        "result"))
            self.assertEqual(sum(name == "iteration" for name, _ in found),
                             found[-1][1]["result"]["objects"][0]["iterations"])
        name, data = events(self.post(form(image=IMAGE[:9999]), "/events").body)[-1]
        self.assertEqual((name, data["error"]["code"]), ("error", 3))

    def test_large_chunked_and_pipelined_requests(self):
        self.start()
        body = form(image=encoded(picture().resize((2000, 1200))),
                    request={"outputs": {"labelsRaw": True}})
        result = json.loads(self.post(iter([body[:999], body[999:]])).body)
        self.assertEqual(len(base64.b64decode(result["regions"]["labelsRaw"])), 2 * 2000 * 1200)
        caller, body = self.socket(), form()
        caller.sendall(head(len(body)) + body + b"HEAD / HTTP/1.1\r\n\r\n" +
                       head(len(body), "Connection: close") + body)
        with caller.makefile("rb") as replies:
            self.assertEqual(replies.read().count(b"HTTP/1.1 200 OK"), 3)


class RefusalsTest(GatewayTest):
    def test_bad_requests_are_explained(self):
        self.start("--max-pixels", "50000", "--max-points", "10", "--max-strokes", "1")
        for body, path, status, words in [
                (form(image="no"), "/events", 400, "image"), (form(box="1,2"), "", 400, "X,Y,"),
                (form(box="900,0,5,5"), "", 400, "200x120"), (form(bax="1"), "", 400, "bax: "),
                (form(("image", "x")), "", 400, "twice"), (form()[:-20], "", 400, "cut short"),
                (form(request=b'{"\xff": 1}'), "", 400, "JSON"), (form(), "?box=1", 400, "URL"),
                (form(("box", BOXES[1]), box=BOXES[0]), "/cutout", 400, "several"),
                (form(request={"regions": {}}), "/cutout", 400, "cutout"),
                (form(image=encoded(noise(300, 300))), "", 413, "pixels"),
                (form(request={"objects": {"targets": [{}] * 9000}}), "", 413, "values"),
                (form(box=".1,.2,.5,.5"), "", 400, "in pixels"),
                (form(trimap=b""), "", 400, "trimap: the file is empty"),
                (as_text(form(image="cup.jpg")), "", 400, "image=@FILE"),
                (form(("box", "900,0,5,5"), box=BOXES[0]), "/overlay", 400, "targets[1]"),
                (b"", "", 400, "boundary"), (form(), "/what", 404, "no such path")]:
            with self.subTest(words):
                self.post(body, path, status=status, says=words)
        self.post(IMAGE, headers={"Content-Type": "image/png"}, status=415, says="multipart")
        self.assertEqual(self.post(None, method="GET", status=405).headers["Allow"], "POST")
        caller = self.socket()
        caller.sendall(b"\x16\x03 what\r\n\r\n")
        self.assertIn(b"400 Bad Request", caller.recv(999))
        self.await_metric("kerf_open_calls", 0)

    def test_a_misplaced_image_is_neither_quoted_nor_logged(self):
        self.start()
        text = base64.b64encode(IMAGE).decode()
        requests = [{"image": text}, {"image": {"encoded": f"data:image/png;base64,{text}"}},
                    {"image": {"encoded": text[:76] + "\n!" + text[76:]}}]
        bodies = [*(form(request=request) for request in requests),
                  *(form(**{field: value}) for field in ("box", "preview_side", "request")
                    for value in (IMAGE, text))]
        replies = b"".join(self.post(body, status=400).body for body in bodies).decode()
        eventually(lambda: len(self.running.log()) > len(bodies))
        for told in replies, json.dumps(self.running.log()):
            self.assertNotIn(text[:12], told)
            self.assertNotIn("IHDR", told)

    def test_a_damaged_form_never_does_harm(self):
        self.start()
        dice, whole = random.Random(0), form(image=encoded(noise(2, 2)), box="0,0,1,1", request={})
        for _ in range(300):
            start = dice.randrange(len(whole))
            patch = dice.choice([b"", b'"', b"\r\n", b"--a;b", dice.randbytes(2)])
            self.connection.request("POST", "/v1/segment",
                                    whole[:start] + patch + whole[start + dice.randrange(9):], FORM)
            reply = self.connection.getresponse()
            self.assertIn(reply.status, (200, 400, 413), json.loads(reply.read()))

    def test_an_upload_is_judged_before_it_is_sent(self):
        self.start("--max-request-bytes", "100kB")
        for length, answer in (10**10, b"413"), (999, b"100 Continue"):
            caller = self.socket()
            caller.sendall(head(length, "Expect: 100-continue"))
            self.assertIn(answer, caller.recv(999))
            caller.close()
        self.post(bytes(8 << 20), status=413)
        self.post(iter([bytes(1 << 16)] * 128), status=413)

    def test_a_stalled_upload_times_out(self):
        self.start("--max-transfer-time", "0.1")
        caller = self.socket()
        caller.sendall(head(999) + b"--")
        self.assertIn(b"408", caller.recv(999))
        self.await_metric("kerf_open_calls", 0)

    def test_idle_connections_make_way_for_new_ones(self):
        self.start()
        idle = [self.connect() for _ in range(512)]
        for connection in idle:
            connection.request("HEAD", "/")
            connection.getresponse()
        self.post(form())
        self.assertEqual(idle[0].sock.recv(1), b"")

    def test_overload_says_when_to_retry_and_hanging_up_frees_the_worker(self):
        self.start("--workers", "1", "--max-queue-wait", "0.2")
        for turn, path in enumerate(["", "/events"], 1):
            hog = self.connect()
            hog.request("POST", f"/v1/segment{path}", endless_form(), FORM)
            self.await_metric("kerf_busy_workers", 1)
            self.assertEqual(self.post(form(), status=503, says="busy").headers["Retry-After"], "1")
            hog.close()
            self.await_metric("kerf_busy_workers", 0)
            eventually(lambda: sum(line.get("code") in ("Canceled", "CANCELLED")
                                   for line in self.running.log()) == turn)

    def test_shutdown_answers_what_is_running(self):
        self.start("--drain-time", "0.1")
        self.socket()
        self.connection.request("POST", "/v1/segment", endless_form(), FORM)
        eventually(lambda: self.running.metric("kerf_busy_workers") > 0)
        self.running.process.terminate()
        self.assertEqual(self.connection.getresponse().status, 503)
        self.assertEqual(self.running.process.wait(60), 0)


class AccessTest(GatewayTest):
    def test_other_origins_are_kept_out_unless_allowed(self):
        self.start("--http-allow-origin", "https://Shop.example/")
        self.post(form(), headers={"Origin": f"http://{self.address}"})
        for headers in [{"Origin": "https://other.example"}, {"Origin": "null"},
                        {"Origin": "http://127.0.0.1:1"},
                        {"Origin": "http://127.rebound.example", "Host": "127.rebound.example"}]:
            reply = self.post(form(), headers=headers, status=403, says="--http-allow-origin")
            self.assertNotIn("Access-Control-Allow-Origin", reply.headers)
        shop = {"Origin": "https://shop.example"}
        for reply in (self.post(None, headers=shop, method="OPTIONS"),
                      self.post(form(), headers=shop), self.post(b"", headers=shop, status=400)):
            self.assertEqual(reply.headers["Access-Control-Allow-Origin"], shop["Origin"])

    def test_it_shares_tls_and_tokens(self):
        self.make_certificates()
        Path("token").write_text("s3cret\n")
        self.start("--tls-cert", "server.pem", "--tls-key", "server.key", "--tls-client-ca",
                   "client.pem", "--token-file", "token")
        token = {"Authorization": "Bearer s3cret"}
        tls = ssl.create_default_context(cafile="server.pem")
        secure = http.client.HTTPSConnection(self.address, context=tls)
        for self.connection in self.connection, secure:
            with self.assertRaises((OSError, http.client.HTTPException)):
                self.post(form(), headers=token)
            self.connection.close()
        tls.load_cert_chain("client.pem", "client.key")
        self.assertEqual(self.post(form(), status=401).headers["WWW-Authenticate"], "Bearer")
        self.post(form(), "/events", headers=token)
        self.post(form(), headers=token)
        self.connection.close()

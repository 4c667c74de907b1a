"""Cuts an object out of a picture, with the stock gRPC library.

Usage: segment.py HOST:PORT IMAGE CUTOUT.png [X,Y,WIDTH,HEIGHT]

Needs grpcio, protobuf, and the modules that protoc makes of proto/kerf/v1 (see docs/api.md).
"""
import random
import sys
import time
from pathlib import Path

import grpc
from kerf.v1 import kerf_pb2 as pb
from kerf.v1 import shapes_pb2 as shapes

TIMEOUT_SECONDS = 30
METHOD = "/kerf.v1.SegmentationService/SegmentStream"
# Without a request id, these mean that a proxy or a stopping server lost the call.
LOSSES = {grpc.StatusCode.CANCELLED, grpc.StatusCode.UNKNOWN, grpc.StatusCode.INTERNAL}


def attempt(channel: grpc.Channel, request: pb.SegmentRequest,
            seconds: float) -> pb.SegmentResponse:
    """Prints the progress. A result of over 4 MB arrives in chunks."""
    call = channel.unary_stream(METHOD, pb.SegmentStreamRequest.SerializeToString,
                                pb.SegmentStreamResponse.FromString)
    result, chunks = pb.SegmentResponse(), []
    for event in call(pb.SegmentStreamRequest(request=request), timeout=seconds):
        if event.HasField("iteration"):
            print(f"iteration {event.iteration.index}: energy {event.iteration.energy:.0f}")
        elif event.HasField("chunk"):
            chunks.append(event.chunk.data)
        elif event.HasField("result"):
            result = event.result
    result.MergeFromString(b"".join(chunks))
    return result


def segment(channel: grpc.Channel, request: pb.SegmentRequest) -> pb.SegmentResponse:
    """Waits out a busy server. A lost connection gets one more try: the image may be its cause."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    backoff, lost_before = 0.05, False
    while True:
        try:
            return attempt(channel, request, deadline - time.monotonic())
        except grpc.RpcError as error:
            trailers = dict(error.trailing_metadata() or ())
            unanswered = (error.code() == grpc.StatusCode.UNAVAILABLE
                          or (error.code() in LOSSES and "x-request-id" not in trailers))
            pushback = trailers.get("grpc-retry-pushback-ms")
            delay = max(backoff, int(pushback or 0) / 1000) * random.uniform(1, 2)
            if (not unanswered or (lost_before and not pushback)
                    or time.monotonic() + delay >= deadline):
                raise
            lost_before |= not pushback
            backoff = min(2 * backoff, 2)
            time.sleep(delay)


def main(server: str, image: str, cutout: str, box: str = "") -> None:
    request = pb.SegmentRequest(
        image=pb.Image(encoded=Path(image).read_bytes()),
        objects=pb.ObjectsTask(),  # With no target, the main object.
        outputs=pb.Outputs(cutout=pb.CutoutOptions(), confidence=True))
    if box:
        x, y, width, height = map(float, box.split(","))
        request.objects.targets.add(box=shapes.Box(x=x, y=y, width=width, height=height))

    # Keep one channel for all calls. They take turns over every address that the name has.
    with grpc.insecure_channel(server, [("grpc.lb_policy_name", "round_robin")]) as channel:
        try:
            found = segment(channel, request).objects[0]
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")
    Path(cutout).write_bytes(found.cutout)
    print(f"{found.segment.area} pixels, confidence {found.confidence:.2f}")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])

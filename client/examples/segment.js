// Cuts an object out of a picture, with the stock gRPC library.
//
// Usage: node segment.js HOST:PORT IMAGE CUTOUT.png [X,Y,WIDTH,HEIGHT]
//
// Needs @grpc/grpc-js, @grpc/proto-loader, and the files in proto/kerf/v1.
import { readFile, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const TIMEOUT_MS = 30_000;
// Without a request id, these mean that a proxy or a stopping server lost the call.
const LOSSES = [grpc.status.CANCELLED, grpc.status.UNKNOWN, grpc.status.INTERNAL];

/** @typedef {{objects: {cutout: Buffer, confidence: number, segment: {area: number}}[]}} Result */

const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const definitions = loadSync("kerf/v1/kerf.proto", { includeDirs, defaults: true });
const service = /** @type {grpc.ServiceDefinition} */ (definitions["kerf.v1.SegmentationService"]);
const Kerf = grpc.makeClientConstructor(service, "Kerf");

/**
 * Prints the progress. A result of over 4 MB arrives in chunks.
 * @param {InstanceType<typeof Kerf>} client
 * @param {object} request
 * @param {number} deadline
 * @returns {Promise<Result>}
 */
async function attempt(client, request, deadline) {
  let result;
  const chunks = [];
  for await (const event of client.SegmentStream({ request }, { deadline })) {
    const { iteration: round, chunk } = event;
    if (round) console.log(`iteration ${round.index}: energy ${round.energy.toFixed()}`);
    if (chunk) chunks.push(chunk.data);
    result ??= event.result;
  }
  return result ?? service.Segment.responseDeserialize(Buffer.concat(chunks));
}

/**
 * Waits out a busy server. A lost connection gets one more try: the image may be its cause.
 * @param {InstanceType<typeof Kerf>} client
 * @param {object} request
 * @returns {Promise<Result>}
 */
async function segment(client, request) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (let backoff = 50, lostBefore = false; ; backoff = Math.min(2 * backoff, 2000)) {
    try {
      return await attempt(client, request, deadline);
    } catch (error) {
      const { code, metadata } = /** @type {grpc.ServiceError} */ (error);
      const lost = LOSSES.includes(code) && metadata.get("x-request-id").length === 0;
      if (code !== grpc.status.UNAVAILABLE && !lost) throw error;
      const [pushback] = metadata.get("grpc-retry-pushback-ms");
      const delay = Math.max(backoff, Number(pushback ?? 0)) * (1 + Math.random());
      if ((lostBefore && !pushback) || Date.now() + delay >= deadline) throw error;
      lostBefore ||= !pushback;
      await sleep(delay);
    }
  }
}

const [server, image, cutout, box] = process.argv.slice(2);
if (!cutout) {
  console.error("Usage: node segment.js HOST:PORT IMAGE CUTOUT.png [X,Y,WIDTH,HEIGHT]");
  process.exit(2);
}
const [x, y, width, height] = box?.split(",").map(Number) ?? [];

// Keep one client for all calls. They take turns over every address that the name has.
const client = new Kerf(server, grpc.credentials.createInsecure(), {
  "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
});
try {
  const { objects } = await segment(client, {
    image: { encoded: await readFile(image) },
    // With no target, the main object.
    objects: { targets: box ? [{ box: { x, y, width, height } }] : [] },
    outputs: { cutout: {}, confidence: true },
  });
  await writeFile(cutout, objects[0].cutout);
  console.log(`${objects[0].segment.area} pixels, confidence ${objects[0].confidence.toFixed(2)}`);
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
} finally {
  client.close();
}

// Calls to the gateway.

const BUSY_RETRIES = 4;
const PREVIEW_SIDE = 384;

export class Api {
  #token = "";
  #askForToken;

  /** @param {() => Promise<string>} askForToken gives "" if the user declines */
  constructor(askForToken) {
    this.#askForToken = askForToken;
  }

  /**
   * @param {string} path
   * @param {Blob} image
   * @param {object} request a SegmentRequest without its image
   * @param {AbortSignal} [signal]
   * @returns {Promise<Response>}
   */
  async #post(path, image, request, signal) {
    const body = new FormData();
    body.set("request", JSON.stringify(request));
    body.set("preview_side", String(PREVIEW_SIDE));
    body.set("image", image);
    for (let refusals = 0; ; ) {
      const headers = new Headers(this.#token ? { Authorization: `Bearer ${this.#token}` } : {});
      const reply = await fetch(`v1/segment/${path}`, { method: "POST", body, headers, signal });
      if (reply.ok) return reply;
      const error = await reply.json().catch(() => ({ message: `HTTP ${reply.status}` }));
      if (reply.status === 401 && (this.#token = await this.#askForToken())) continue;
      if (reply.status !== 503 || ++refusals > BUSY_RETRIES) throw new Error(error.message);
      const seconds = Number(reply.headers.get("Retry-After") ?? 1) * (1 + Math.random());
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    }
  }

  /**
   * @param {string} kind cutout, labels, alpha or overlay
   * @param {Blob} image
   * @param {object} request
   * @param {AbortSignal} [signal]
   * @returns {Promise<Blob>}
   */
  async file(kind, image, request, signal) {
    return (await this.#post(kind, image, request, signal)).blob();
  }

  /**
   * @param {Blob} image
   * @param {object} request
   * @param {(round: Iteration) => Promise<void>} onIteration
   * @param {AbortSignal} signal
   * @returns {Promise<Result>}
   */
  async segment(image, request, onIteration, signal) {
    const reply = await this.#post("events", image, request, signal);
    const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece; (piece = (await reader?.read())?.value) !== undefined; ) {
      const lines = (rest + piece).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines.filter((line) => line.startsWith("data: "))) {
        signal.throwIfAborted();
        const event = JSON.parse(line.slice("data: ".length));
        if (event.error) throw new Error(event.error.message);
        if (event.result) return event.result;
        if (event.iteration) await onIteration(event.iteration);
      }
    }
    throw new Error("the server hung up");
  }
}

/**
 * The task part of a SegmentRequest, or undefined while there is nothing to ask.
 * @param {Question} question
 * @returns {object | undefined}
 */
export function toTask(question) {
  const { box, strokes, earlierMask, regionMethod, coarseness } = question;
  if (question.mode === "regions") {
    const method = `REGION_METHOD_${regionMethod}`;
    return { regions: regionMethod === "AUTO" ? { method, coarseness } : { method } };
  }
  if (!box && strokes.length === 0 && !question.mainObject) return undefined;
  // The box has done its work, and would undo corrections that reach outside it.
  const target = earlierMask ? { strokes, earlierMask: { rle: earlierMask } } : { strokes, box };
  return { objects: { method: `OBJECT_METHOD_${question.objectMethod}`, targets: [target] } };
}

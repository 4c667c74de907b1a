// One picture's history of questions, and the asking of them.
import { toTask } from "./api.js";
import { previewLayer } from "./paint.js";

// A round takes a millisecond or two, so each is left on the screen long enough to be seen.
const ROUND_MS = 70;
const SHOWN_CUTOUT_SIDE = 2400;
const OUTLINE_TOLERANCE = 0.75;

export class Session {
  /** @type {Step[]} */
  #steps;
  #position = 0;
  #abort = new AbortController();
  #api;
  #onChange;
  /** @type {CanvasImageSource[]} One for each round of the step that ran last. */
  previews = [];
  /** @type {CanvasImageSource | undefined} */
  cutout;
  /** @type {Segment[] | undefined} The latest result, kept on show until the next replaces it. */
  segments;
  wantsCutout = false;
  busy = false;
  error = "";

  /**
   * @param {import("./api.js").Api} api
   * @param {File} file
   * @param {Question} question
   * @param {() => void} onChange
   */
  constructor(api, file, question, onChange) {
    this.#api = api;
    this.file = file;
    this.#steps = [{ question, rounds: [] }];
    this.#onChange = onChange;
  }

  get step() {
    return this.#steps[this.#position];
  }

  /** @type {(distance: number) => boolean} */
  canTravel(distance) {
    return this.#position + distance in this.#steps;
  }

  /** @param {number} distance -1 undoes and 1 redoes */
  travel(distance) {
    if (!this.canTravel(distance)) return;
    this.#position += distance;
    this.segments = undefined;
    this.refresh();
  }

  /** @param {Partial<Question>} changes */
  ask(changes) {
    if (changes.mode || changes.strokes?.length === 0) this.segments = undefined;
    const question = { ...this.step.question, ...changes };
    this.#steps.splice(++this.#position, Infinity, { question, rounds: [] });
    this.refresh();
  }

  /** @param {Stroke} stroke */
  correct(stroke) {
    const { question, result } = this.step;
    const found = result?.objects.find((object) => !object.noObject);
    const earlierMask = found?.segment.rle ?? question.earlierMask;
    this.ask({ strokes: [...question.strokes, stroke], earlierMask });
  }

  /**
   * The same request gives the same result, so the server can make any output of it later.
   * @param {string} kind
   * @param {object} [outputs]
   * @param {AbortSignal} [signal]
   * @returns {Promise<Blob>}
   */
  fetch(kind, outputs, signal) {
    return this.#api.file(kind, this.file, { ...toTask(this.step.question), outputs }, signal);
  }

  close() {
    this.#abort.abort();
  }

  /** Gets whatever the current step still lacks. */
  async refresh() {
    this.#abort.abort();
    const { signal } = (this.#abort = new AbortController());
    const step = this.step;
    const task = toTask(step.question);
    Object.assign(this, { previews: [], cutout: undefined, error: "", busy: true });
    try {
      if (task && !step.result) await this.#segment(step, task, signal);
      signal.throwIfAborted();
      const { objects, regions } = step.result ?? {};
      this.segments = regions?.segments ?? objects?.map((object) => object.segment);
      if (this.wantsCutout && objects?.length) {
        this.#onChange();
        const cutout = { maxWidth: SHOWN_CUTOUT_SIDE, maxHeight: SHOWN_CUTOUT_SIDE };
        const bitmap = await createImageBitmap(await this.fetch("cutout", { cutout }, signal));
        signal.throwIfAborted();
        this.cutout = bitmap;
      }
    } catch (error) {
      if (signal.aborted) return;
      this.error = /** @type {Error} */ (error).message;
    }
    this.busy = false;
    this.#onChange();
  }

  /** @type {(step: Step, task: object, signal: AbortSignal) => Promise<void>} */
  async #segment(step, task, signal) {
    const { mode } = step.question;
    const isObject = mode === "object";
    const polygons = { tolerance: OUTLINE_TOLERANCE };
    const outputs = { polygons, rle: isObject, confidence: isObject };
    const pause = this.segments || matchMedia("(prefers-reduced-motion)").matches ? 0 : ROUND_MS;
    step.rounds = [];
    this.#onChange();
    const onIteration = async (/** @type {Iteration} */ round) => {
      const layer = round.previewPng ? await previewLayer(round.previewPng, mode) : undefined;
      signal.throwIfAborted();
      if (layer) this.previews[step.rounds.length] = layer;
      step.rounds.push({ ...round, previewPng: "" });
      this.#onChange();
      await new Promise((resolve) => setTimeout(resolve, pause));
    };
    step.result = await this.#api.segment(this.file, { ...task, outputs }, onIteration, signal);
  }
}

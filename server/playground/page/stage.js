// The canvas: fits, zooms and pans the picture, and turns drags into boxes and strokes.
import { paintBox, paintScene, paintStroke } from "./paint.js";

// In screen pixels.
const MARGIN = 28;
const ROOM_FOR_MESSAGE = 28;
const SMALLEST_BOX = 6;
const SHORTEST_SEGMENT = 2;
const MOST_ZOOM = 32;

/**
 * @typedef {object} Hand
 * @property {() => string} tool box, keep, remove or pan
 * @property {() => number} brush its width in screen pixels
 * @property {(box: Box) => void} onBox
 * @property {(stroke: Stroke) => void} onStroke
 */

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(points: Point[]) => Box} */
function span(points) {
  const [a, b] = [points[0], points[points.length - 1]];
  const [width, height] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width, height };
}

export class Stage {
  #canvas;
  #hand;
  /** @type {ImageBitmap | undefined} */
  #picture;
  /** @type {Scene | undefined} */
  #scene;
  #zoom = 1;
  /** The picture's point in the middle of the canvas. */
  #focus = { x: 0, y: 0 };
  /** @type {Stroke & {tool: string} | undefined} */
  #drag;
  /** @type {Point | undefined} */
  #pointer;
  #frame = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Hand} hand
   */
  constructor(canvas, hand) {
    this.#canvas = canvas;
    this.#hand = hand;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = () => this.#release();
    canvas.onpointercancel = canvas.onpointerleave = () => {
      this.#drag = this.#pointer = undefined;
      this.redraw();
    };
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** @param {ImageBitmap} picture */
  open(picture) {
    this.#picture?.close();
    this.#picture = picture;
    this.#zoom = 1;
    this.#shift(0, 0);
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** From the picture's pixels to the canvas's. */
  get #view() {
    const { width = 1, height = 1 } = this.#picture ?? {};
    const [across, down] = [this.#canvas.clientWidth, this.#canvas.clientHeight - ROOM_FOR_MESSAGE];
    const fit = Math.min((across - 2 * MARGIN) / width, (down - 2 * MARGIN) / height);
    const centred = new DOMMatrix().translate(across / 2, down / 2).scale(fit * this.#zoom);
    return centred.translate(-this.#focus.x, -this.#focus.y);
  }

  /** @type {(event: MouseEvent) => Point} */
  #locate(event) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    const onCanvas = { x: event.clientX - left, y: event.clientY - top };
    const { x, y } = this.#view.inverse().transformPoint(onCanvas);
    return { x, y };
  }

  /** @type {(point: Point) => Point} */
  #inside({ x, y }) {
    const { width = 1, height = 1 } = this.#picture ?? {};
    return { x: clamp(x, 0, width - 0.01), y: clamp(y, 0, height - 0.01) };
  }

  /** Pans, but never so far as to lose the picture. @type {(dx: number, dy: number) => void} */
  #shift(dx, dy) {
    const { width = 1, height = 1 } = this.#picture ?? {};
    const edge = 0.5 / this.#zoom;
    this.#focus = {
      x: clamp(this.#focus.x + dx, width * edge, width * (1 - edge)),
      y: clamp(this.#focus.y + dy, height * edge, height * (1 - edge)),
    };
    this.redraw();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const before = this.#locate(event);
    // A pinch on a touchpad arrives as small steps with Ctrl.
    const speed = event.ctrlKey ? 0.01 : 0.002;
    this.#zoom = clamp(this.#zoom * Math.exp(-event.deltaY * speed), 1, MOST_ZOOM);
    const after = this.#locate(event);
    this.#shift(before.x - after.x, before.y - after.y);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (!this.#picture || !event.isPrimary) return;
    this.#canvas.setPointerCapture(event.pointerId);
    let tool = event.button === 1 || event.shiftKey ? "pan" : this.#hand.tool();
    if (event.button === 2 && tool !== "pan") tool = tool === "remove" ? "keep" : "remove";
    const width = this.#hand.brush() / this.#view.a;
    const points = [this.#inside(this.#locate(event))];
    this.#drag = { tool, points, width, background: tool === "remove" };
    this.redraw();
  }

  /** @param {PointerEvent} event */
  #move(event) {
    this.#pointer = this.#locate(event);
    this.redraw();
    if (!this.#drag) return;
    const { tool, points } = this.#drag;
    const [point, last] = [this.#inside(this.#pointer), points[points.length - 1]];
    if (tool === "pan") {
      this.#shift(last.x - point.x, last.y - point.y);
    } else if (Math.hypot(point.x - last.x, point.y - last.y) * this.#view.a >= SHORTEST_SEGMENT) {
      points.push(point);
    }
  }

  #release() {
    if (!this.#drag) return;
    const { tool, ...stroke } = this.#drag;
    this.#drag = undefined;
    const box = span(stroke.points);
    if (tool === "box" && Math.min(box.width, box.height) * this.#view.a >= SMALLEST_BOX) {
      this.#hand.onBox(box);
    }
    if (tool === "keep" || tool === "remove") this.#hand.onStroke(stroke);
    this.redraw();
  }

  #draw() {
    const canvas = this.#canvas;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    if (!pen || !this.#picture || !this.#scene) return;
    const pixel = 1 / this.#view.a;
    pen.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(this.#view));
    pen.lineCap = pen.lineJoin = "round";
    pen.imageSmoothingQuality = "high";
    paintScene(pen, this.#picture, this.#scene, pixel);

    const tool = this.#drag?.tool ?? this.#hand.tool();
    if (this.#drag && tool === "box") paintBox(pen, span(this.#drag.points), pixel);
    if (this.#pointer && (tool === "keep" || tool === "remove")) {
      const tip = { points: [this.#pointer], width: this.#hand.brush() * pixel };
      paintStroke(pen, this.#drag ?? { ...tip, background: tool === "remove" }, pixel);
    }
  }
}

// Draws results and hints. Coordinates are the picture's; `pixel` is one screen pixel in them.

const ACCENT = "#ffb020";
const SHADE = [10, 12, 16, 165];
const [KEEP, REMOVE] = ["#35d68a", "#ff5470"];

/** @type {WeakMap<Segment, Path2D>} */
const outlines = new WeakMap();

/**
 * @param {Segment} segment
 * @returns {Path2D}
 */
function outline(segment) {
  const known = outlines.get(segment);
  if (known) return known;
  const path = new Path2D();
  for (const piece of segment.polygons?.pieces ?? []) {
    for (const { xy } of [piece.outline, ...piece.holes]) {
      path.moveTo(xy[0], xy[1]);
      for (let i = 2; i < xy.length; i += 2) path.lineTo(xy[i], xy[i + 1]);
      path.closePath();
    }
  }
  outlines.set(segment, path);
  return path;
}

/**
 * Turns an iteration's grey preview into a layer: shade around an object, or a tint for each label.
 * @param {string} base64
 * @param {string} mode
 * @returns {Promise<CanvasImageSource>}
 */
export async function previewLayer(base64, mode) {
  const png = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([png]));
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.drawImage(bitmap, 0, 0);
  const image = pen.getImageData(0, 0, bitmap.width, bitmap.height);
  for (let i = 0; i < image.data.length; i += 4) {
    const label = image.data[i];
    // Odd multipliers scatter neighbouring labels over the colours.
    const tint = [((label + 1) * 97) % 256, ((label + 3) * 57) % 256, (label * 151) % 256, 130];
    image.data.set(mode === "regions" ? tint : label ? [0, 0, 0, 0] : SHADE, i);
  }
  pen.putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Path2D} path
 * @param {string} colour
 * @param {number} width
 * @param {number} pixel
 */
function strokeWithHalo(pen, path, colour, width, pixel) {
  pen.strokeStyle = "#0007";
  pen.lineWidth = width + 2 * pixel;
  pen.stroke(path);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke(path);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Segment[]} segments
 * @param {boolean} filled
 * @param {number} pixel
 */
function paintRegions(pen, segments, filled, pixel) {
  const borders = new Path2D();
  for (const segment of segments) {
    borders.addPath(outline(segment));
    const { red, green, blue } = segment.meanColor;
    pen.fillStyle = `rgb(${red} ${green} ${blue})`;
    if (filled) pen.fill(outline(segment), "evenodd");
  }
  strokeWithHalo(pen, borders, "#fff", 1.25 * pixel, pixel);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {ImageBitmap} picture
 * @param {number} pixel
 */
function paintChequers(pen, picture, pixel) {
  const tile = new OffscreenCanvas(20, 20);
  const tilePen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  tilePen.fillStyle = "#f2f3f5";
  tilePen.fillRect(0, 0, 20, 20);
  tilePen.fillStyle = "#d9dce1";
  tilePen.fillRect(0, 0, 10, 10);
  tilePen.fillRect(10, 10, 10, 10);
  const pattern = /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
  pattern.setTransform(new DOMMatrix().scale(pixel));
  pen.fillStyle = pattern;
  // Inset, or it would show through the picture's anti-aliased edge.
  pen.fillRect(pixel, pixel, picture.width - 2 * pixel, picture.height - 2 * pixel);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {ImageBitmap} picture
 * @param {Scene} scene
 * @param {number} pixel
 */
export function paintScene(pen, picture, scene, pixel) {
  const { question, segments, preview, cutout, showResult } = scene;
  const isObject = question.mode === "object";
  paintChequers(pen, picture, pixel);
  const showCutout = isObject && showResult && cutout && !preview;
  pen.drawImage(showCutout ? cutout : picture, 0, 0, picture.width, picture.height);
  if (showCutout) return;

  if (preview) {
    pen.drawImage(preview, 0, 0, picture.width, picture.height);
  } else if (segments && isObject) {
    const outside = new Path2D(outline(segments[0]));
    outside.rect(0, 0, picture.width, picture.height);
    pen.fillStyle = `rgb(${SHADE.slice(0, 3).join(" ")} / ${SHADE[3] / 255})`;
    pen.fill(outside, "evenodd");
    strokeWithHalo(pen, outline(segments[0]), ACCENT, 2 * pixel, pixel);
  } else if (segments) {
    paintRegions(pen, segments, showResult, pixel);
  }
  if (!isObject) return;
  if (question.box) paintBox(pen, question.box, pixel);
  for (const stroke of question.strokes) paintStroke(pen, stroke, pixel);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {number} pixel
 */
export function paintBox(pen, box, pixel) {
  const path = new Path2D();
  path.rect(box.x, box.y, box.width, box.height);
  pen.setLineDash([6 * pixel, 6 * pixel]);
  strokeWithHalo(pen, path, "#fffd", 1.25 * pixel, pixel);
  pen.setLineDash([]);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Stroke} stroke
 * @param {number} pixel
 */
export function paintStroke(pen, { points, width, background }, pixel) {
  const path = new Path2D();
  // A line of no length would not be drawn.
  path.moveTo(points[0].x + pixel / 100, points[0].y);
  for (const { x, y } of points) path.lineTo(x, y);
  strokeWithHalo(pen, path, `${background ? REMOVE : KEEP}cc`, width, pixel);
}

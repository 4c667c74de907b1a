// The parts of kerf.v1's JSON that the page uses, and the page's own state.

interface Point { x: number; y: number }
interface Box extends Point { width: number; height: number }
interface Stroke { points: Point[]; width: number; background: boolean }
interface Ring { xy: number[] }
interface Rle { size: number[]; counts: string }

interface Segment {
  area: number;
  meanColor: { red: number; green: number; blue: number };
  rle?: Rle;
  polygons?: { pieces: { outline: Ring; holes: Ring[] }[] };
}

interface Iteration { index: number; energy: number; changedPixels: number; previewPng: string }

interface Result {
  width: number;
  height: number;
  objects: { segment: Segment; confidence: number; noObject: boolean }[];
  regions?: { segments: Segment[] };
  timings: { decodeMs: number; segmentMs: number; encodeMs: number };
}

/** Everything that a result depends on, but the picture. */
interface Question {
  mode: string;
  box?: Box;
  strokes: Stroke[];
  earlierMask?: Rle;
  mainObject: boolean;
  objectMethod: string;
  regionMethod: string;
  coarseness: number;
}

/** One entry in the history. */
interface Step { question: Question; rounds: Iteration[]; result?: Result }

/** What the stage draws over the picture. */
interface Scene {
  question: Question;
  segments?: Segment[];
  preview?: CanvasImageSource;
  cutout?: CanvasImageSource;
  showResult: boolean;
}

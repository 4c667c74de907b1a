// Joins the controls, the stage and the session.
import { Api } from "./api.js";
import { nearestRound } from "./chart.js";
import * as panel from "./panel.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";

const { choose, chosen, control, radios, say } = panel;
const NO_HINTS = { box: undefined, strokes: [], earlierMask: undefined, mainObject: false };

const api = new Api(panel.askForToken);
/** @type {Session | undefined} */
let session;
/** The round under the pointer in the chart, or -1. */
let hovered = -1;

const stage = new Stage(/** @type {HTMLCanvasElement} */ (document.getElementById("stage")), {
  tool: () => (chosen("mode") === "regions" ? "pan" : chosen("tool")),
  brush: () => control("brush").valueAsNumber,
  onBox: (box) => session?.ask({ ...NO_HINTS, box }),
  onStroke: (stroke) => session?.correct(stroke),
});

function render() {
  if (!session) return;
  const { step, previews, segments, cutout, wantsCutout, busy, error } = session;
  const isFirstLook = busy && !segments;
  const preview = isFirstLook ? previews.at(-1) : previews[hovered];
  stage.show({ question: step.question, segments, preview, cutout, showResult: wantsCutout });
  panel.showStep(step, hovered in step.rounds ? hovered : step.rounds.length - 1);
  control("undo").disabled = !session.canTravel(-1);
  control("redo").disabled = !session.canTravel(1);
  document.body.dataset.state = busy ? "busy" : "ready";
  if (!busy) say(error || panel.advice(step), error !== "");
}

/** @type {(error: Error) => void} */
const complain = (error) => say(error.message, true);

/**
 * Where the browser cannot read a format, the server can: all of the picture, as a cut-out.
 * @type {(file: File) => Promise<ImageBitmap>}
 */
function decode(file) {
  return createImageBitmap(file).catch(async () => {
    const strokes = [{ points: [{ x: 0, y: 0 }], width: 100_000 }];
    const outputs = { cutout: { format: "IMAGE_FORMAT_JPEG" } };
    const request = { objects: { targets: [{ strokes }] }, outputs };
    return createImageBitmap(await api.file("cutout", file, request));
  });
}

/** @param {File | undefined} file */
async function open(file) {
  const picture = file && (await decode(file).catch(complain));
  if (!file || !picture) return;
  const question = {
    ...NO_HINTS,
    mode: chosen("mode"),
    objectMethod: control("object-method").value,
    regionMethod: control("region-method").value,
    coarseness: control("coarseness").valueAsNumber,
  };
  session?.close();
  session = new Session(api, file, question, render);
  stage.open(picture);
  choose("tool", "box");
  changeView();
}

function changeView() {
  if (!session) return;
  session.wantsCutout = chosen("view") === "result";
  session.refresh();
}

/** @param {number} distance */
function travel(distance) {
  session?.travel(distance);
  if (session) control("coarseness").valueAsNumber = session.step.question.coarseness;
}

/** @param {string} kind */
async function download(kind) {
  if (!session) return;
  const name = `${session.file.name.replace(/\.[^.]*$/, "")}-${kind}.png`;
  const href = URL.createObjectURL(await session.fetch(kind));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {KeyboardEvent} event */
function pressKey(event) {
  if (event.target === control("token") || event.altKey) return;
  const key = event.key.toLowerCase();
  const tool = { b: "box", k: "keep", r: "remove" }[key];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    travel(key === "y" || event.shiftKey ? 1 : -1);
  } else if (tool) {
    choose("tool", tool);
  } else if (key === "[" || key === "]") {
    control("brush").stepUp(key === "]" ? 2 : -2);
  } else if (key === "v") {
    choose("view", chosen("view") === "result" ? "outline" : "result");
    changeView();
  }
  stage.redraw();
}

control("open").onclick = control("welcome").onclick = () => control("file").click();
control("file").onchange = () => {
  open(control("file").files?.[0]);
  control("file").value = "";
};
document.onpaste = (event) => open(event.clipboardData?.files[0]);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") open(event.dataTransfer?.files[0]);
};
document.onkeydown = pressKey;

for (const radio of radios("mode")) {
  radio.onchange = () => {
    document.body.dataset.mode = radio.value;
    session?.ask({ mode: radio.value });
  };
}
for (const radio of radios("view")) radio.onchange = changeView;
for (const button of panel.downloadButtons) {
  button.onclick = () => download(button.value).catch(complain);
}
control("undo").onclick = () => travel(-1);
control("redo").onclick = () => travel(1);
control("clear").onclick = () => session?.ask(NO_HINTS);
control("main-object").onclick = () => session?.ask({ ...NO_HINTS, mainObject: true });
control("object-method").onchange = () =>
  session?.ask({ objectMethod: control("object-method").value, earlierMask: undefined });
control("region-method").onchange = () =>
  session?.ask({ regionMethod: control("region-method").value });
control("coarseness").onchange = () =>
  session?.ask({ coarseness: control("coarseness").valueAsNumber });
control("chart").onpointermove = control("chart").onpointerleave = (event) => {
  hovered = event.type === "pointermove" ? nearestRound(control("chart"), event.clientX) : -1;
  render();
};

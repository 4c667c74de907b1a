// The page's controls and read-outs.
import { drawChart } from "./chart.js";

/**
 * Any element by its id, typed for the commonest use.
 * @type {(id: string) => HTMLInputElement}
 */
export const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(name: string) => HTMLInputElement[]} */
export const radios = (name) =>
  /** @type {HTMLInputElement[]} */ ([...document.getElementsByName(name)]);

/** @type {(name: string) => string} */
export const chosen = (name) => radios(name).find((radio) => radio.checked)?.value ?? "";

/** @type {(name: string, value: string) => void} */
export function choose(name, value) {
  for (const radio of radios(name)) radio.checked = radio.value === value;
}

export const downloadButtons = [...control("downloads").querySelectorAll("button")];

/** @type {(text: string, isError?: boolean) => void} */
export function say(text, isError = false) {
  control("message").textContent = text;
  control("message").classList.toggle("error", isError);
}

/** @returns {Promise<string>} empty if the user declines */
export function askForToken() {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("login"));
  dialog.returnValue = control("token").value = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue && control("token").value.trim());
  });
}

/** @type {(step: Step) => string} */
export function advice({ question, result }) {
  if (question.mode === "regions") return "Slide between fine and coarse. Scroll to zoom.";
  if (!result) return "Drag a box around the object, or paint on it with Keep.";
  if (result.objects[0].noObject) return "Nothing stands out there. Paint on the object with Keep.";
  return "Correct it with Keep and Remove. Scroll to zoom, Shift-drag to pan.";
}

/** @type {(result: Result) => string[][]} */
function facts({ width, height, objects: [object], regions, timings }) {
  const time = timings.decodeMs + timings.segmentMs + timings.encodeMs;
  const found = regions
    ? [["Regions", `${regions.segments.length}`]]
    : [
        ["Object", `${object.segment.area.toLocaleString()} px`],
        ["Confidence", `${Math.round(100 * object.confidence)}%`],
      ];
  return [["Picture", `${width} × ${height}`], ...found, ["Server time", `${time.toFixed(1)} ms`]];
}

/**
 * @param {Step} step
 * @param {number} position of the round to describe
 */
export function showStep({ question, rounds, result }, position) {
  document.body.dataset.mode = question.mode;
  choose("mode", question.mode);
  control("object-method").value = question.objectMethod;
  control("region-method").value = question.regionMethod;
  control("coarseness").disabled = question.regionMethod !== "AUTO";
  for (const button of downloadButtons) button.disabled = !result;

  drawChart(control("chart"), rounds, position);
  const round = rounds[position];
  control("round").textContent = round
    ? `Energy ${Math.round(round.energy).toLocaleString()} · ` +
      `${round.changedPixels.toLocaleString()} px changed`
    : "";
  const cells = (result ? facts(result) : []).flat().map((text, i) =>
    Object.assign(document.createElement(i % 2 ? "dd" : "dt"), { textContent: text }),
  );
  control("facts").replaceChildren(...cells);
}

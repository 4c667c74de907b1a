// The energy curve.

const [LEFT, RIGHT, TOP, BOTTOM] = [18, 242, 14, 86];
// The curve grows along an axis that has room for this many rounds from the start.
const FEWEST_SLOTS = 4;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 * @returns {SVGElement}
 */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return element;
}

/**
 * @param {Element} svg
 * @param {Iteration[]} rounds
 * @param {number} chosen the position of the round to mark
 */
export function drawChart(svg, rounds, chosen) {
  const energies = rounds.map((round) => round.energy);
  const [least, most] = [Math.min(...energies), Math.max(...energies)];
  const points = energies.map((energy, i) => [
    LEFT + ((RIGHT - LEFT) * i) / (Math.max(rounds.length, FEWEST_SLOTS) - 1),
    TOP + (BOTTOM - 8 - TOP) * (most > least ? (most - energy) / (most - least) : 0.5),
  ]);
  const area = [[LEFT, BOTTOM], ...points, [points.at(-1)?.[0] ?? LEFT, BOTTOM]];
  svg.replaceChildren(
    shape("polygon", { points: area.join(" ") }),
    shape("polyline", { points: points.join(" ") }),
    ...points.flatMap(([x, y], i) => [
      shape("circle", { cx: x, cy: y, r: 3.5, class: i === chosen ? "chosen" : "" }),
      shape("text", { x, y: BOTTOM + 16 }, `${rounds[i].index}`),
    ]),
  );
}

/**
 * The position of the round nearest the pointer, or -1.
 * @param {Element} svg
 * @param {number} clientX
 * @returns {number}
 */
export function nearestRound(svg, clientX) {
  const distances = [...svg.querySelectorAll("circle")].map((circle) => {
    const { left, right } = circle.getBoundingClientRect();
    return Math.abs((left + right) / 2 - clientX);
  });
  return distances.indexOf(Math.min(...distances));
}

// Uses the playground in headless Chromium. Given KERF_SCREENSHOTS, it saves what it saw there.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { chromium } from "playwright-core";

// Photographed by Rachel Michetti, CC0. 600 x 400.
const PHOTOGRAPH = "/usr/lib/python3/dist-packages/skimage/data/coffee.png";
const BIN = process.env.KERF_BIN ?? "build/bin";

async function startServer(t, flags) {
  const ports = ["grpc", "metrics", "http"].flatMap((port) => [`--${port}-address`, "127.0.0.1:0"]);
  const server = spawn(`${BIN}/kerf-server`, [...ports, ...flags]);
  t.after(() => server.kill("SIGKILL"));
  const [line] = await once(createInterface(server.stderr), "line");
  return `http://${JSON.parse(line).http_address}/`;
}

async function openPlayground(t, ...flags) {
  const url = await startServer(t, flags);
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1120, height: 700 } });
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("request", (request) => request.url().includes(url) || troubles.push(request.url()));
  await page.goto(url);
  return { page, troubles };
}

const settled = (page) => page.waitForSelector("body[data-state=ready]");

async function fact(page, name) {
  await settled(page);
  const text = await page.locator(`dt:text-is("${name}") + dd`).textContent();
  return Number(text.replace(/\D/g, ""));
}

// A digest of what the stage shows, once it has caught up.
async function drawing(page) {
  const url = await page.locator("#stage").evaluate(async (canvas) => {
    for (let frame = 0; frame < 4; ++frame) await new Promise(requestAnimationFrame);
    return canvas.toDataURL();
  });
  return createHash("sha1").update(url).digest("hex");
}

async function snap(page, name) {
  const folder = process.env.KERF_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${name}.png` });
}

// Through points of the photograph, which fills the stage's width but for a margin.
async function drag(page, ...points) {
  const stage = await page.locator("#stage").boundingBox();
  const scale = (stage.width - 56) / 600;
  const top = stage.y + (stage.height - 28 - 400 * scale) / 2;
  for (const [i, [x, y]] of points.entries()) {
    await page.mouse.move(stage.x + 28 + x * scale, top + y * scale, { steps: 3 });
    if (i === 0) await page.mouse.down();
  }
  await page.mouse.up();
}

async function drop(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(([name, base64]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
    return transfer;
  }, [name, bytes.toString("base64")]);
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

// Its name, and how many of its pixels are more opaque than not.
async function download(page, label) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: label }).click(),
  ]);
  const opaque = await page.evaluate(async (base64) => {
    const image = Object.assign(new Image(), { src: `data:image/png;base64,${base64}` });
    await image.decode();
    const pen = new OffscreenCanvas(600, 400).getContext("2d");
    pen.drawImage(image, 0, 0);
    return pen.getImageData(0, 0, 600, 400).data.filter((v, i) => i % 4 === 3 && v > 127).length;
  }, readFileSync(await file.path(), "base64"));
  return { name: file.suggestedFilename(), opaque };
}

test("cut out, refine, undo, download, and switch to regions", async (t) => {
  const { page, troubles } = await openPlayground(t);
  await snap(page, "empty");
  await drop(page, "coffee.png", readFileSync(PHOTOGRAPH));
  await settled(page);
  await drag(page, [68, 10], [488, 396]);
  const boxed = await fact(page, "Object");
  assert.ok(boxed > 20_000 && boxed < 420 * 386, `${boxed}`);
  assert.ok((await page.locator("#chart circle").count()) > 0);
  await snap(page, "box");

  const plain = await drawing(page);
  await page.locator("#chart").hover({ position: { x: 15, y: 50 } });
  assert.notEqual(await drawing(page), plain, "the first iteration's mask");
  await page.mouse.move(400, 300);
  await page.mouse.wheel(0, -300);
  const zoomed = await drawing(page);
  assert.notEqual(zoomed, plain);
  await page.keyboard.down("Shift");
  await drag(page, [300, 200], [250, 170]);
  await page.keyboard.up("Shift");
  assert.notEqual(await drawing(page), zoomed, "panned");
  await page.mouse.wheel(0, 900);
  assert.equal(await drawing(page), plain);

  await page.getByText("Remove", { exact: true }).click();
  await drag(page, [260, 140], [320, 140]);
  const refined = await fact(page, "Object");
  assert.ok(refined < boxed && refined > boxed / 2, `${refined}`);
  await snap(page, "refined");
  await page.keyboard.press("Control+z");
  assert.equal(await fact(page, "Object"), boxed);
  await page.getByRole("button", { name: "Redo" }).click();
  assert.equal(await fact(page, "Object"), refined);

  const cutout = await download(page, "Cut-out");
  assert.equal(cutout.name, "coffee-cutout.png");
  assert.ok(Math.abs(cutout.opaque - refined) < 0.03 * refined, `${cutout.opaque}`);
  await page.keyboard.press("v");
  await settled(page);
  await snap(page, "cutout");

  await page.locator("header").getByText("Regions").click();
  const regions = await fact(page, "Regions");
  await snap(page, "regions");
  await page.getByLabel("Coarseness").fill("0.1");
  assert.ok((await fact(page, "Regions")) > regions);
  assert.equal((await download(page, "Overlay")).name, "coffee-overlay.png");
  await page.locator("header").getByText("Cut out").click();
  assert.equal(await fact(page, "Object"), refined);
  assert.deepEqual(troubles, []);
});

test("a token, a file that is no picture, and one that only the server can read", async (t) => {
  const folder = mkdtempSync(`${tmpdir()}/kerf-`);
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/token`, "s3cret");
  const { page, troubles } = await openPlayground(t, "--token-file", `${folder}/token`);
  await drop(page, "notes.txt", Buffer.from("<b>not a picture</b>"));
  // The first is no valid header, and must not get past the form.
  for (const token of ["\u201cs3cret\u201d", "s3cret"]) {
    await page.getByLabel("This server needs a token").fill(token);
    await page.keyboard.press("Enter");
  }
  assert.match(await page.locator("#message.error").textContent(), /image/);

  const convert = `from PIL import Image; Image.open('${PHOTOGRAPH}').save('${folder}/coffee.tif')`;
  execSync(`/usr/bin/python3 -c "${convert}"`);
  await page.locator("#file").setInputFiles(`${folder}/coffee.tif`);
  await settled(page);
  await page.getByRole("button", { name: "Find main object" }).click();
  assert.equal(await fact(page, "Picture"), 600_400);
  await page.setViewportSize({ width: 390, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await snap(page, "phone");
  assert.deepEqual(troubles, []);
});

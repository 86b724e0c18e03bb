// The map under the events: the server's outlines and names in the page's colours, and any images that the user chose.
import "./trusted.js";
import { GridLayer, layerGroup, tileLayer } from "../../assets/leaflet.js";

const SIZE = 512;
const ONE_WORLD = {
  noWrap: true,
  bounds: [
    [-85, -180],
    [85, 180],
  ],
};
const { tiles, tilesCredit } = document.body.dataset;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function trace(pen, lines) {
  pen.beginPath();
  for (const line of lines) {
    pen.moveTo(line[0], line[1]);
    for (let at = 2; at < line.length; at += 2) pen.lineTo(line[at], line[at + 1]);
  }
}

function drawLand(pen, rings, borders) {
  trace(pen, rings);
  Object.assign(pen, { fillStyle: colour("land"), strokeStyle: colour("border"), lineWidth: 0.7, lineJoin: "round" });
  pen.fill("evenodd");
  pen.stroke();
  trace(pen, borders);
  pen.stroke();
}

function drawNames(pen, names) {
  const [town, country] = [colour("town"), colour("country")];
  Object.assign(pen, { textAlign: "center", strokeStyle: colour("land"), lineWidth: 2.5 });
  for (const [x, y, name, isCountry] of names) {
    const label = isCountry ? [name.toUpperCase(), x, y + 4, 190] : [name, x, y + 17, 190];
    Object.assign(pen, {
      font: isCountry ? "560 10px Inter" : "450 11px Inter",
      letterSpacing: isCountry ? "0.7px" : "0px",
    });
    pen.fillStyle = isCountry ? country : town;
    pen.strokeText(...label);
    pen.fillText(...label);
    if (isCountry) continue;
    pen.beginPath();
    pen.arc(x, y, 1.8, 0, 2 * Math.PI);
    pen.fill();
  }
}

async function draw(canvas, { x, y, z }) {
  const [response] = await Promise.all([fetch(`map/${z - 1}/${x}/${y}`), document.fonts.load("11px Inter")]);
  const { land, borders, names } = await response.json();
  const pen = canvas.getContext("2d");
  pen.scale(canvas.width / SIZE, canvas.width / SIZE);
  drawLand(pen, land, borders);
  drawNames(pen, names);
}

const Outlines = GridLayer.extend({
  createTile(place, done) {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = 2 * SIZE; // sharp on dense screens, and between zooms
    draw(canvas, place).then(
      () => done(null, canvas),
      (error) => done(error, canvas),
    );
    return canvas;
  },
});

export const credit = () => [tiles && tilesCredit, "Natural Earth · GeoNames · © OpenStreetMap"].filter(Boolean).join(" · ");

/** The outlines stay under the images, so that the map still serves when their host cannot be reached. */
export function basemap(signal) {
  const outlines = new Outlines({ ...ONE_WORLD, tileSize: SIZE, minNativeZoom: 1, maxNativeZoom: 12 });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => outlines.redraw(), { signal });
  const images = tiles && tileLayer(tiles, { ...ONE_WORLD, zIndex: 2, referrerPolicy: "strict-origin" });
  return layerGroup(images ? [outlines, images] : [outlines]);
}

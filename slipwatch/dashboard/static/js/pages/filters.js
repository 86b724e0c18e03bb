// The bar of filters over the events.
import { query } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { button, downloads, searchBox, select } from "../parts.js";
import { count, percent, spoken } from "../format.js";
import { checkedFilters, isAmong, isBetween, isDay, isText, isWhole, refine, route } from "../route.js";
import { STATUSES } from "../status.js";

const DAY = 86_400_000;
const TIMES = [
  ["", "Any time"],
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["dates", "Between dates"],
];
const CONFIDENCES = [
  ["", "Any confidence"],
  ...[50, 70, 90].map((least) => [String(least / 100), `At least ${least}%`]),
];
const STATUS_CHOICES = [
  ["", "All but dismissed"],
  ["confirmed,reported", "Confirmed or in the news"],
  ...Object.entries(STATUSES),
  ["leads", "Leads too doubtful to list"],
];

const CATALOGUED = [
  ["", "In my catalogue or not"],
  ["out", "Not in my catalogue"],
  ["in", "In my catalogue"],
];
const AREAS = [
  ["", "In the topic's area"],
  ["any", "Anywhere"],
  ["out", "Outside the area"],
];
const FILES = [
  ["flat", "Spreadsheet rows (CSV)"],
  ["nasa", "NASA's catalogue columns (CSV)"],
  ["gpkg", "GeoPackage"],
  ["areas", "Circles as polygons (GeoJSON)"],
  ["geojson", "Points in full (GeoJSON)"],
  ["csv", "Rows in full (CSV)"],
];
/** The filters behind the button. */
const FOLDED = ["area", "confidence", "category", "trigger", "assignee", "checking", "key"];
const isBound = (day, { days }) => days === "dates" && isDay(day);
export const ORDERS = [
  ["", "Latest post first"],
  ["occurred", "Latest incident first"],
  ["confidence", "Most confident first"],
  ["posts", "Most posts first"],
];
const RULES = {
  ...{ place: isText, key: isText, from: isBound, to: isBound, sort: isAmong(ORDERS), confidence: isBetween(0, 1) },
  ...{
    area: isAmong(AREAS),
    catalogue: isAmong(CATALOGUED),
    category: isText,
    trigger: isText,
    assignee: isText,
    checking: isAmong([["true"]]),
  },
  days: (days) => days === "dates" || isWhole(1, 36500)(days),
  status: (statuses) => statuses === "leads" || statuses.split(",").every((status) => Object.hasOwn(STATUSES, status)),
};

export const eventFilters = () => checkedFilters(RULES);

/** The API's parameters for the filters in the address. Dates are the viewer's own days. */
export function eventQuery() {
  const { days, from, to, ...others } = eventFilters();
  const local = (day, time) => (day ? new Date(`${day}T${time}`).toJSON() : null);
  const since = days > 0 ? new Date(Date.now() - days * DAY).toJSON() : local(from, "00:00:00");
  const leads = others.status === "leads" && { status: null, leads: true };
  return { area: "in", ...others, ...leads, since, until: local(to, "23:59:59.999") };
}

export function dayChoice(label, name) {
  const onchange = ({ target }) => refine({ [name]: target.value });
  return h("input", { type: "date", max: "9999-12-31", "aria-label": label, value: route().filters[name], onchange });
}

export function keyChoice(summary) {
  const keys = [["", "All keys"], ...summary.keys.map((key) => [key, key])];
  const { key } = route().filters;
  return (summary.keys.length > 1 || key) && select("Key", keys, key, (key) => refine({ key }));
}

/** Returns the bar, and a function that brings it into line with the address. */
export function filterBar(summary) {
  const [main, more] = [h(".main"), h(".more.row")];
  const file = (format) => () => `api/download/events.${format}${query(eventQuery())}`;
  const saving = h(".push", downloads(FILES.map(([format, label]) => [label, file(format)])));
  const place = searchBox("Place or country", "", (place) => refine({ place }));
  const toggle = button(
    "toggle",
    "Filters",
    "sliders-horizontal",
    () => (toggle.ariaExpanded = bar.classList.toggle("open")),
    { "aria-expanded": "false" },
  );
  const bar = h(".filters.row", { role: "search" }, place, main, toggle, saving, more);

  function update() {
    const filters = eventFilters();
    const choice = (label, name, options, naming, others) =>
      select(label, options, filters[name], (value) => refine({ [name]: value, ...others }), naming);
    if (!place.contains(document.activeElement)) place.lastChild.value = filters.place ?? "";
    if (document.activeElement.type === "date") return; // it is being typed
    const words = (label, name, all) =>
      choice(label, name, [["", `Any ${label.toLowerCase()}`], ...all.map((word) => [word, spoken(word)])], spoken);
    const names = [["", "Assigned or not"], ...summary.assignees.map((name) => [name, `Assigned to ${name}`])];
    const others = FOLDED.filter((name) => filters[name]);
    fill(toggle, icon("sliders-horizontal"), "Filters", others.length > 0 && h("b.badge", others.length));
    fill(
      main,
      choice("Time", "days", TIMES, (days) => `Last ${count(+days, "day")}`, { from: "", to: "" }),
      filters.days === "dates" && [dayChoice("From", "from"), dayChoice("To", "to")],
      choice("Status", "status", STATUS_CHOICES, (all) =>
        all
          .split(",")
          .map((one) => STATUSES[one])
          .join(" or "),
      ),
      choice("Catalogue", "catalogue", CATALOGUED),
    );
    fill(
      more,
      summary.has_area && choice("Area", "area", AREAS),
      choice("Confidence", "confidence", CONFIDENCES, (least) => `At least ${percent(least)}`),
      words("Kind", "category", summary.categories),
      words("Trigger", "trigger", summary.triggers),
      choice("Assignee", "assignee", names, (name) => `Assigned to ${name}`),
      choice("Checking", "checking", [
        ["", "Being checked or not"],
        ["true", "Being checked"],
      ]),
      keyChoice(summary),
    );
  }
  return [bar, update];
}

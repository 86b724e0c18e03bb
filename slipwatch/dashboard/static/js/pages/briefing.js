// What is new or changed since a time, as one page that can be printed or sent.
import { noPosts } from "../advice.js";
import { query } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { button, heading, searchBox, select } from "../parts.js";
import { checkedFilters, isDay, isText, isWhole, refine } from "../route.js";
import { dayChoice, keyChoice } from "./filters.js";

const HOUR = 3_600_000;
// A period starts on a quarter of an hour, so that the server can keep the events as they stood then.
const STEP = HOUR / 4;
const PERIODS = [
  ["12", "Last 12 hours"],
  ["24", "Last 24 hours"],
  ["72", "Last 3 days"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
  ["date", "Since a date"],
];
const RULES = {
  hours: (hours) => hours === "date" || isWhole(1, 24 * 366)(hours),
  from: (day, { hours }) => hours === "date" && isDay(day),
  place: isText,
  key: isText,
};
const filters = () => checkedFilters(RULES);

function source() {
  const { hours, from, ...others } = filters();
  const start = Date.now() - (+hours || 24) * HOUR;
  const since = from ? new Date(`${from}T00:00`) : new Date(start - (start % STEP));
  return `api/brief${query({ ...others, since: since.toJSON() })}`;
}

export function briefing(root, signal, summary) {
  const [choices, body] = [h(".row"), h(".card.briefing")];
  const place = searchBox("Place or country", filters().place, (place) => refine({ place }));
  const print = button("", "Print", "printer", () => body.querySelector("iframe")?.contentWindow.print());
  const save = h(
    "a.button",
    { href: source(), download: "briefing.html", onclick: () => (save.href = source()) },
    "Save",
  );
  const top = heading("Briefing", "What is new or changed, and what waits for a decision.", print, save);
  fill(root, h(".column.stack.tall", top, h(".row.toolbar", place, choices), body));

  function update() {
    const period = select(
      "Period",
      PERIODS,
      filters().hours ?? "24",
      (hours) => refine({ hours, from: "" }),
      (hours) => `Last ${count(+hours, "hour")}`,
    );
    if (!place.contains(document.activeElement)) place.lastChild.value = filters().place ?? "";
    const day = filters().hours === "date" && dayChoice("Since", "from");
    if (document.activeElement.type !== "date")
      fill(choices, period, day, keyChoice(summary), button("", "Refresh", "history", update));
    fill(
      body,
      summary.topic
        ? h("iframe", { title: "The briefing", src: source() })
        : noPosts("Nothing to brief on yet", summary),
    );
  }
  update();
  return update;
}

// Events, on the map and in a list.
import { noPosts } from "../advice.js";
import { get } from "../api.js";
import { meter } from "../charts.js";
import { fill, h } from "../dom.js";
import { focusOn } from "../focus.js";
import { chance, count, number, occurrence } from "../format.js";
import { BRISK, live } from "../live.js";
import { EventMap } from "../map.js";
import { button, empty, link, select } from "../parts.js";
import { placeName, regionOf } from "../post.js";
import { address, refine, route } from "../route.js";
import { statusChip, workChips } from "../status.js";
import { showEvent } from "./event.js";
import { enterEvent, openEvent } from "./event_actions.js";
import { eventFilters, eventQuery, filterBar, ORDERS } from "./filters.js";

const STEP = 60;
let left; // how the list and the map stood when the analyst went elsewhere
const addressOf = (id) => address(`events/${id}`, route().filters);

function item(event) {
  const facts = [
    occurrence(event),
    count(event.post_count, "post"),
    event.deaths > 0 && `${number(event.deaths)} dead`,
    regionOf(event),
  ];
  return h(
    "li",
    h(
      "a.event",
      { href: addressOf(event.id), "data-focus": event.id },
      h("h3.clip", h("bdi", placeName(event))),
      statusChip(event),
      h("span.muted.clip", facts.filter(Boolean).join(" · ")),
      h(
        "span.sureness",
        { title: "Confidence" },
        meter(event.status, event.confidence),
        h("b", chance(event.confidence)),
      ),
      h("span.row.work", workChips(event)),
    ),
  );
}

function nothing(total, summary) {
  if (total) {
    const clear = h("a.button", { href: address("events") }, "Clear the filters");
    return empty(
      "search",
      "No event matches",
      `The workspace has ${count(total, "event")}, dismissed ones included.`,
      clear,
    );
  }
  if (!summary.posts) return noPosts("No posts yet", summary);
  const unplaced = h("a.button", { href: address("posts/unlinked") }, "See why posts are in no event");
  return empty(
    "map",
    "No events yet",
    `None of the ${count(summary.posts, "post")} so far reports an incident at a known place.`,
    unplaced,
  );
}

export function events(root, signal, summary) {
  const [bar, updateBar] = filterBar(summary);
  const [list, detail, frame] = [h(""), h(""), h(".map-frame")];
  const panel = h(".panel", list, detail);
  const page = h(".events", bar, panel, frame);
  fill(root, page);
  signal.addEventListener("abort", () => leaveList()); // before the map is taken down
  const map = new EventMap(frame, openEvent, signal);
  let found = { events: [] };
  let length = STEP;
  let chosen, opened, fitted, filtered, reload;

  function leaveList(id) {
    if (!opened && fitted) left = { filtered, length, id, view: map.view, scrolls: [panel.scrollTop, root.scrollTop] };
  }

  /** Puts the list and the map as they were left, or else shows all the events. */
  function returnToList() {
    if (left?.filtered !== filtered) return map.fit();
    length = left.length;
    showList();
    map.view = left.view;
    [panel.scrollTop, root.scrollTop] = left.scrolls;
    focusOn(left.id);
    left = undefined;
  }

  function showList() {
    const { events, matching, total } = found;
    const more = () => {
      length += STEP;
      showList();
    };
    const order = select("Order", ORDERS, route().filters.sort, (sort) => refine({ sort }));
    const add = button("small", "Add", "plus", () => enterEvent({ map, signal, summary }), {
      "aria-label": "Add an event",
    });
    const leads = link(
      "quiet.small",
      "See the leads that are too doubtful to list",
      address("events", { ...route().filters, status: "leads" }),
    );
    const doubtful = found.leads > 0 && !route().filters.status && leads;
    const everywhere = address("events", { ...route().filters, area: "any" });
    const outside = found.outside > 0 && link("quiet.small", `${number(found.outside)} more outside the area`, everywhere);
    const cut =
      matching > events.length && `The map and the list hold the first ${number(events.length)}. Filter to see others.`;
    fill(
      list,
      h(
        ".row.list-head",
        h("h1", count(matching, route().filters.status === "leads" ? "lead" : "event")),
        h(".push", order),
        summary.topic && add,
      ),
      events.length ? h("ul", events.slice(0, length).map(item)) : nothing(total, summary),
      h(".list-foot", events.length > length && button("", "Show more", null, more), cut, outside, doubtful),
    );
  }

  function show(result) {
    found = result;
    showList();
    map.show(found.events, chosen);
    if (!fitted && !opened && found.events.length) returnToList();
    fitted ||= found.events.length > 0;
  }

  function choose(event) {
    if (event && (event.lat !== chosen?.lat || event.lon !== chosen?.lon)) map.focus(event);
    chosen = event;
    map.show(found.events, chosen);
  }

  function update() {
    const [id, filters] = [route().item || undefined, eventFilters()];
    updateBar();
    if (id !== opened?.id) {
      leaveList(id);
      opened?.leaving.abort();
      opened = id && { id, leaving: new AbortController() };
      choose(null);
      fill(detail);
      if (id) showEvent(detail, id, { map, choose, summary, signal: AbortSignal.any([signal, opened.leaving.signal]) });
      list.hidden = page.classList.toggle("opened", Boolean(id));
      panel.scrollTop = root.scrollTop = 0;
      if (!id) returnToList();
    }
    if (filtered !== JSON.stringify(filters)) {
      [filtered, fitted, length] = [JSON.stringify(filters), false, STEP];
      if (reload) reload();
      else reload = live(signal, () => get("events", eventQuery()), show, { every: BRISK });
    }
  }
  update();
  return update;
}

// Every decision, the reports that are in no event, and the log.
import { noPosts } from "../advice.js";
import { fill, h } from "../dom.js";
import { dateTime } from "../format.js";
import { BRISK } from "../live.js";
import { button, card, downloads, empty, heading, link, searchBox, select, tabs } from "../parts.js";
import { postItem } from "../post.js";
import { address, checkedFilters, isAmong, isText, isTime, isWhole, refine, route } from "../route.js";
import { logEntry, subjectOf } from "./entries.js";
import { keyChoice } from "./filters.js";
import { following, paged } from "./paged.js";

const SHOWN = [
  ["", "All decisions"],
  ["relevant", "Relevant"],
  ["irrelevant", "Not relevant"],
  ["answered", "Answered"],
];
const RULES = {
  ...{ q: isText, key: isText, author: isText, term: isText, since: isTime, until: isTime },
  show: isAmong([...SHOWN, ["all"]]),
  sub_event: isWhole(0, 2 ** 53),
};
/** Filters that come from a link, and have no control but a button that takes them off. */
const NARROWED = {
  author: String,
  term: (term) => `The word “${term}”`,
  sub_event: (number) => `Sub-event ${number}`,
  since: (time) => `From ${dateTime(time)}`,
  until: (time) => `Before ${dateTime(time)}`,
};
const list = (posts) =>
  h(
    "ul",
    posts.map((post) => postItem(post)),
  );

function decisions(body, signal, summary, filters) {
  function draw({ provisional, posts, next, searched_to }) {
    const about = "These decisions can be corrected once their window closes.";
    const hint = "A post must have every word. Try fewer, a phrase in quotes, a post's id or a link.";
    const none = next
      ? empty("search", "No match so far", `None back to ${dateTime(searched_to)}. Press Older to search on.`)
      : summary.posts
        ? empty("search", "No post matches", hint, link("", "Clear the filters", address("posts")))
        : noPosts("No posts yet", summary);
    const content = [
      provisional.length > 0 && card("Just in", about, list(provisional)),
      posts.length > 0 ? h(".card", list(posts)) : !provisional.length && h(".card", none),
    ];
    return [content, next && { before: next }];
  }
  paged(body, signal, "posts", filters, draw, filters.q ? {} : { every: BRISK }); // a search is costly
}

function unlinked(body, signal, summary) {
  paged(body, signal, "posts", { show: "unlinked" }, ({ posts, next }) => {
    const about = "These are on no map. If one tells of a new incident, add it under Events.";
    const none = summary.posts
      ? empty(
          "map-pin-off",
          next ? "None so far" : "Every relevant post is in an event",
          "One that joins no event is listed here, with the reason.",
        )
      : noPosts("No posts yet", summary);
    return [
      posts.length ? card("Relevant posts that are in no event", about, list(posts)) : h(".card", none),
      next && { before: next },
    ];
  });
}

function log(body, signal) {
  paged(body, signal, "log", {}, ({ entries, more }, page) => {
    const about = "Open an event to confirm or correct it. Each edit and answer is listed here, and can be undone.";
    const none = empty("history", "No edits yet", about, link("", "Go to the events", address("events")));
    const lines = h(
      "ul.entries.log",
      entries.map((logged) => logEntry(logged, subjectOf(logged))),
    );
    return [h(".card", entries.length ? lines : none), following(more, page)];
  });
}

const TABS = [
  ["", "Decisions", decisions],
  ["unlinked", "In no event", unlinked],
  ["edits", "Log", log],
];

export function posts(root, signal, summary) {
  const [lists, choices, body] = [h(""), h(".row"), h(".stack")];
  const search = searchBox("Words, an id or a link", route().filters.q, (q) => refine({ q }));
  const toolbar = h(".row.toolbar", search, choices);
  const saving = downloads([
    ["All decisions as CSV", () => "api/download/decisions.csv"],
    ["All decisions as GeoJSON", () => "api/download/decisions.geojson"],
  ]);
  const top = heading("Posts", "Correct any decision to teach the model.", saving);
  fill(root, h(".column.narrow.stack", top, lists, toolbar, body));
  let leaving;

  function update() {
    const at = Math.max(
      0,
      TABS.findIndex(([name]) => name === route().item),
    );
    const filters = checkedFilters(at ? {} : RULES);
    const narrowed = ([name, label]) =>
      filters[name] &&
      button("", h("bdi.clip", label(filters[name])), "x", () => refine({ [name]: "" }), {
        "aria-pressed": "true",
        "data-focus": name,
      });
    fill(
      lists,
      tabs(
        TABS.map(([name, label]) => [address(`posts/${name}`), label]),
        at,
      ),
    );
    fill(
      choices,
      select("Decisions", SHOWN, filters.show === "all" ? "" : filters.show, (show) => refine({ show })),
      keyChoice(summary),
      Object.entries(NARROWED).map(narrowed),
    );
    if (!search.contains(document.activeElement)) search.lastChild.value = filters.q ?? "";
    toolbar.hidden = at > 0;
    leaving?.abort();
    leaving = new AbortController();
    TABS[at][2](body, AbortSignal.any([signal, leaving.signal]), summary, filters);
  }
  update();
  return update;
}

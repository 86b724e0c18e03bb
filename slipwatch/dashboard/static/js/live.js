// Keeps a part of the page current, and says so whenever it holds a change back.
import { Refusal } from "./api.js";
import { toast } from "./toast.js";

const complain = (error) => toast(`Could not load this: ${error.message}`, { bad: true });
const notice = document.getElementById("paused");
const running = new Set();
const paused = new Set();
/** The milliseconds between two loads of a list in which news shows first. */
export const BRISK = 500;

/** Content must not shift under a selection, an open menu, or a pointer that is about to give a verdict. */
function inUse() {
  const aimed = matchMedia("(hover: hover)").matches && document.querySelector(".verdicts:hover");
  return aimed || document.querySelector(".menu[open]") || !getSelection().isCollapsed;
}

function pause(part, waits) {
  paused[waits ? "add" : "delete"](part);
  notice.hidden = !paused.size;
}

/** Brings every part up to date at once, even one that is in use. */
export const reloadAll = () => Promise.all([...running].map((reload) => reload()));
notice.querySelector("button").addEventListener("click", reloadAll);

/**
 * Loads until `signal` aborts, and shows each result that differs from the last, unless the page is `held`.
 * Returns a function that loads and shows at once.
 */
export function live(signal, load, show, { failed = complain, held = () => false, always = false, every = 1500 } = {}) {
  let timer,
    shown,
    latest = 0;
  async function update(forced) {
    clearTimeout(timer);
    const turn = ++latest;
    const current = () => turn === latest && !signal.aborted;
    try {
      if (signal.aborted || (!forced && !always && document.hidden)) return;
      const result = await load();
      if (!current()) return;
      const text = JSON.stringify(result);
      const waits = !forced && shown && text !== shown && !always && (inUse() || held());
      pause(reload, waits);
      if (waits || (text === shown && !forced)) return;
      shown = text;
      show(result);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (current() && (error.status || always || !shown)) {
        shown = undefined;
        failed(error);
      }
    } finally {
      if (current()) timer = setTimeout(update, every);
    }
  }
  const reload = () => update(true);
  running.add(reload);
  signal.addEventListener("abort", () => {
    running.delete(reload);
    pause(reload, false);
  });
  reload();
  return reload;
}

// Keeps the page fresh, and zooms a plot to the stretch that is dragged across.

const REFRESH_MS = 2000;
const PATIENCE_MS = 10000;
const SETTLE_MS = 700;
const SHORTEST_DRAG_PX = 8;
const SHORTEST_STRETCH_MS = 10000;

/** Replacing a part under a finger or the mouse would swallow the click. */
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const kind of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(kind, () => setTimeout(() => (isPressed = false), 100));
}

/** @param {Element} part */
function isInUse(part) {
  const selection = getSelection();
  const hasSelection = selection?.type === "Range" && part.contains(selection.anchorNode);
  return isPressed || hasSelection || part.querySelector("select:focus") !== null;
}

/** @param {Element} part */
function targets(part) {
  return Array.from(part.querySelectorAll("form"), (form) => form.getAttribute("action")).join();
}

/** @param {Document} fresh */
function show(fresh) {
  document.title = fresh.title;
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next || next.isEqualNode(part) || isInUse(part)) continue;
    // A click that was already on its way must not acknowledge an incident that has just moved under it.
    next.inert = targets(next) !== targets(part);
    setTimeout(() => (next.inert = false), SETTLE_MS);
    part.replaceWith(next);
  }
}

/** @returns {Promise<boolean>} whether the station has answered */
async function refresh() {
  try {
    const address = location.origin + location.pathname + location.search;
    const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (answer.ok) show(new DOMParser().parseFromString(await answer.text(), "text/html"));
    return answer.ok;
  } catch {
    return false;
  }
}

async function stayFresh() {
  // A hidden tab goes on too, since its title counts what needs attention.
  const hasAnswered = await refresh();
  document.getElementById("offline")?.toggleAttribute("hidden", hasAnswered);
  setTimeout(stayFresh, document.hidden ? 10 * REFRESH_MS : REFRESH_MS);
}

/**
 * @param {HTMLElement} plots
 * @param {number[]} shares the two ends, from 0 at the left to 1 at the right
 */
function zoom(plots, shares) {
  const [from, to] = [Number(plots.dataset.from), Number(plots.dataset.to)];
  const [start, end] = shares.map((share) => from + share * (to - from));
  const address = new URL(location.href);
  address.searchParams.delete("last");
  address.searchParams.set("from", new Date(start).toISOString());
  address.searchParams.set("to", new Date(Math.max(end, start + SHORTEST_STRETCH_MS)).toISOString());
  address.hash = "readings";
  location.assign(address);
}

addEventListener("pointerdown", (down) => {
  const plot = down.target instanceof Element ? down.target.closest(".zoom svg") : null;
  const plots = plot?.closest(".zoom");
  if (!plot || !(plots instanceof HTMLElement) || down.button !== 0) return;
  const { left, right, width } = plot.getBoundingClientRect();
  const chosen = plots.appendChild(Object.assign(document.createElement("div"), { className: "chosen" }));
  const drag = new AbortController();
  drag.signal.onabort = () => chosen.remove();

  /** @param {PointerEvent} event */
  const ends = (event) => [down.clientX, Math.min(right, Math.max(left, event.clientX))].sort((a, b) => a - b);
  addEventListener("pointermove", (event) => {
    const [start, end] = ends(event);
    chosen.style.left = `${start - plots.getBoundingClientRect().left}px`;
    chosen.style.width = `${end - start}px`;
  }, { signal: drag.signal });
  addEventListener("pointerup", (event) => {
    const [start, end] = ends(event);
    drag.abort();
    if (end - start >= SHORTEST_DRAG_PX) zoom(plots, [(start - left) / width, (end - left) / width]);
  }, { signal: drag.signal });
  addEventListener("pointercancel", () => drag.abort(), { signal: drag.signal });
});

if (document.querySelector("main [data-live]")) setTimeout(stayFresh, REFRESH_MS);

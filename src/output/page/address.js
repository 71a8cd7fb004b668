// The zoom, search and menus are kept in the URL's hash, to survive a reload and to be shared.

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const filterBox = /** @type {HTMLSelectElement} */ (byId("filter"));
const measureBox = /** @type {HTMLSelectElement} */ (byId("measure"));
const viewBox = /** @type {HTMLSelectElement} */ (byId("view"));

/** False in a frame without a URL, as in a notebook. The parent page may then keep the history. */
const hasAddress = location.protocol !== "about:";
let hashInFrame = "";

function currentHash() {
  return hasAddress ? location.hash.slice(1) : hashInFrame;
}

/**
 * Puts the zoom, the search and the menus in the address. A step is a new entry in the browser's history, which Back undoes. Any
 * other change replaces the last entry.
 * @param {{isStep: boolean}} change
 */
function writeAddress({ isStep }) {
  const zoom = state.zoomed === root ? "" : pathOf(state.zoomed);
  // Two rows can have one path, and `nth` says which is meant.
  const nth = rowsAt(zoom).indexOf(state.zoomed);
  const parts = { view: viewBox.value, zoom, nth: nth > 0 ? String(nth) : "", search: searchBox.value, only: filterBox.value, bytes: measureBox.value };
  const hash = String(new URLSearchParams(Object.entries(parts).filter(([, value]) => value)));
  if (hash === currentHash()) return;
  if (!hasAddress) {
    hashInFrame = hash;
    tellParent({ hash, isStep });
  } else if (isStep) {
    history.pushState(null, "", `#${hash}`);
  } else {
    history.replaceState(null, "", `#${hash}`);
  }
}

/** Chooses the tree and the bytes that the menus ask for. An empty value is the default: the timeline, and compressed bytes. */
function applyMenus() {
  chooseTree(!viewBox.value);
  measure(Boolean(about.cost) && !measureBox.value);
}

/**
 * Sets the controls from the URL. Returns the `row` to zoom to. If the URL's path matches no row,
 * that is the root, and `missing` is the path.
 */
function readAddress() {
  const parts = new URLSearchParams(currentHash());
  const only = parts.get("only") ?? "";
  searchBox.value = parts.get("search") ?? "";
  filterBox.value = isDiff && Object.hasOwn(FILTERS, only) ? only : "";
  measureBox.value = parts.get("bytes") === "raw" ? "raw" : "";
  viewBox.value = parts.get("view") === "fields" ? "fields" : "";
  applyMenus();
  const path = parts.get("zoom") ?? "";
  const found = rowsAt(path);
  return { row: found[Number(parts.get("nth"))] ?? found[0] ?? root, missing: found.length ? null : path };
}

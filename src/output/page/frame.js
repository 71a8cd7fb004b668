// In a frame, this page and its parent exchange the theme, the search and the URL hash by messages.

/** @typedef {{theme?: "light" | "dark", search?: string, hash?: string, isStep?: boolean}} FrameMessage */

const isFramed = window.parent !== window;
/** The search that the parent knows of. */
let sharedSearch = "";

/** @param {FrameMessage} message */
function tellParent(message) {
  if (isFramed) window.parent.postMessage(message, "*");
}

function shareTheme() {
  tellParent({ theme: isDarkTheme() ? "dark" : "light" });
}

function shareSearch() {
  if (searchBox.value === sharedSearch) return;
  sharedSearch = searchBox.value;
  tellParent({ search: sharedSearch });
}

// What the parent sets is not sent back to it.
window.addEventListener("message", (event) => {
  if (event.source !== window.parent) return;
  /** @type {FrameMessage} */
  const message = event.data ?? {};
  if (message.theme === "light" || message.theme === "dark") {
    document.documentElement.style.colorScheme = message.theme;
    drawChart();
  }
  if (typeof message.search === "string" && message.search !== searchBox.value) {
    searchBox.value = message.search;
    sharedSearch = searchBox.value;
    runSearch();
  }
  if (typeof message.hash === "string") {
    hashInFrame = message.hash;
    showAddress();
  }
});

// The frame that shows the report's own page. `src/output/page/frame.js` is the other end of its messages.

const frame = /** @type {HTMLIFrameElement} */ (byId("report"));

/** @param {string} page */
function loadFrame(page) {
  state.isFrameLoading = true;
  frame.onload = finishLoading;
  frame.srcdoc = page;
}

function finishLoading() {
  const report = /** @type {Window} */ (frame.contentWindow);
  // The frame gets the events of a drag over it, and the page does not.
  acceptDrops(report);
  report.postMessage({ theme: state.theme, search: state.search }, "*");
  state.isFrameLoading = false;
  draw();
  if (document.activeElement === byId("open")) frame.focus();
}

/** @param {MessageEvent<{theme?: string, search?: string}>} event */
function hearFrame({ source, data }) {
  if (source !== frame.contentWindow) return;
  state.theme = data.theme ?? state.theme;
  state.search = data.search ?? state.search;
  document.documentElement.style.colorScheme = state.theme;
}

// The frame that shows the report's own page. `src/output/page/frame.js` is the other end of its messages.

function reportFrame() {
  return /** @type {HTMLIFrameElement} */ (byId("report"));
}

/**
 * Shows a report in a new frame. If the old frame were reused, the browser's Back button would lead
 * to the report of earlier files.
 * @param {string} page
 */
function loadFrame(page) {
  const frame = Object.assign(document.createElement("iframe"), { id: "report", title: "Sizes by field", srcdoc: page });
  frame.onload = finishLoading;
  state.isFrameLoading = true;
  state.frameId = Date.now();
  reportFrame().replaceWith(frame);
}

function finishLoading() {
  const report = /** @type {Window} */ (reportFrame().contentWindow);
  // The frame gets the events of a drag over it, and the page does not.
  acceptDrops(report);
  report.postMessage({ theme: state.theme, search: state.search }, "*");
  state.isFrameLoading = false;
  draw();
  if (document.activeElement === byId("open")) reportFrame().focus();
}

/**
 * Handles a message from the report. `hash` is the URL fragment of what the report now shows. With
 * `isStep` it is added to the browser's history, and otherwise it replaces the current entry.
 * @param {MessageEvent<{theme?: string, search?: string, hash?: string, isStep?: boolean}>} event
 */
function hearFrame({ source, data }) {
  if (source !== reportFrame().contentWindow) return;
  state.theme = data.theme ?? state.theme;
  state.search = data.search ?? state.search;
  document.documentElement.style.colorScheme = state.theme;
  if (data.hash === undefined) return;
  const place = { frameId: state.frameId, hash: data.hash };
  if (data.isStep) history.pushState(place, "");
  else history.replaceState(place, "");
}

/** Back and Forward move within the report. An entry from an earlier report leads to the top of this one. */
function followHistory() {
  const hash = history.state?.frameId === state.frameId ? history.state.hash : "";
  reportFrame().contentWindow?.postMessage({ hash }, "*");
}

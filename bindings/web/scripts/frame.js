// The frame that shows the report's own page. `src/output/page/frame.js` is the other end of its messages.

function reportFrame() {
  return /** @type {HTMLIFrameElement} */ (byId("report"));
}

/** Each page gets a new frame. Otherwise the browser's Back would lead to a report that the toolbar is not about. @param {string} page */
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

/** @param {MessageEvent<{theme?: string, search?: string, hash?: string, isStep?: boolean}>} event */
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

/** Back and Forward move within the report. A place in an earlier report stands for the whole of this one. */
function followHistory() {
  const hash = history.state?.frameId === state.frameId ? history.state.hash : "";
  reportFrame().contentWindow?.postMessage({ hash }, "*");
}

// The frame that shows the report's own page. `src/output/page/frame.js` is the other end of its messages.

function reportFrame() {
  return /** @type {HTMLIFrameElement} */ (byId("report"));
}

/** Each page gets a new frame. Otherwise the browser's Back would lead to a report that the toolbar is not about. @param {string} page */
function loadFrame(page) {
  const frame = Object.assign(document.createElement("iframe"), { id: "report", title: "Sizes by field", srcdoc: page });
  frame.onload = finishLoading;
  state.isFrameLoading = true;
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

/** @param {MessageEvent<{theme?: string, search?: string}>} event */
function hearFrame({ source, data }) {
  if (source !== reportFrame().contentWindow) return;
  state.theme = data.theme ?? state.theme;
  state.search = data.search ?? state.search;
  document.documentElement.style.colorScheme = state.theme;
}

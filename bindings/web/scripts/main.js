// Draws the state, and ties each control to what it does.

function draw() {
  const view = currentView();
  const diff = offeredDiff(view);
  // Until new files have been measured, it is not known which choices apply to them.
  const isOpening = state.step !== null && bringsFiles(state.step.change);
  byId("compare").hidden = diff === null || isOpening;
  byId("compare").textContent = diff?.label ?? "";
  byId("menus").toggleAttribute("disabled", isOpening);
  byId("tools").hidden = view.side === null;
  reportFrame().hidden = state.result === null;
  drawChips(view);
  drawMenus(view);
  drawDownloads();
  drawValues();
  drawStatus(view);
  keepFocus();
}

/** A control that is hidden or removed would leave the focus on the body. */
function keepFocus() {
  const focused = document.activeElement;
  if (focused === document.body || focused?.getClientRects().length === 0) byId("open").focus();
}

/** A narrow window shows the menus and the downloads only on request. */
function toggleOptions() {
  byId("options").ariaExpanded = String(document.body.classList.toggle("unfolded"));
}

acceptDrops(window);
window.addEventListener("message", hearFrame);
window.addEventListener("popstate", followHistory);
listenToMenus();
byId("open").onclick = () => pick("opened");
byId("choose").onclick = () => pick("opened");
byId("add-schema").onclick = () => pick("addedAsSchema");
byId("compare").onclick = compare;
byId("options").onclick = toggleOptions;
byId("show-values").onclick = toggleValues;
byId("cancel").onclick = goBack;
byId("back").onclick = goBack;
for (const button of downloadButtons) button.onclick = () => askForDownload(button.value);

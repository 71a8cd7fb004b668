// Each change that the user makes starts a step, which measures the changed view in an engine of its own. The last
// result stays until a step has succeeded.

/** Whether a change has brought files or schemas, to which the choices may not apply. @param {Change} change */
function bringsFiles(change) {
  return change === "files" || change === "schemas";
}

/** Measures the current view with these changes, in place of any step that runs. @param {Change} change @param {Partial<View>} changes */
async function takeStep(change, changes) {
  const view = { ...currentView(), ...changes };
  stopStep();
  state.error = "";
  if (!view.side) {
    state.view = { ...EMPTY_VIEW, schemas: view.schemas };
    setResult(null);
    draw();
    return;
  }
  const step = { view, change, engine: new Engine() };
  state.step = step;
  draw();
  try {
    const result = await measure(step, view.side);
    if (state.step !== step) return;
    state.step = null;
    state.view = result.view;
    setResult(result);
  } catch (error) {
    if (state.step !== step) return;
    failStep(step, error);
  }
  draw();
  startWaitingDownload();
}

/** The `Question` of `src/question.rs`. @param {View} view @param {Change} change */
function questionOf({ side, last, isDiff, schemas, choices }, change) {
  return { change, side, old: isDiff ? last : null, schemas, choices };
}

/** @param {Step} step @param {Side} side @returns {Promise<Result>} */
async function measure(step, side) {
  const { engine, change } = step;
  const question = questionOf(step.view, change);
  if (change !== "choice") {
    // The types are listed first, so that the user can still choose one if measuring fails.
    step.view = { ...step.view, offeredTypes: await engine.askForJson({ types: question }) };
  }
  /** @type {Summary} */
  const summary = await engine.askForJson({ measure: question });
  const view = { ...step.view, choices: summary.reading.choices, offeredKeys: summary.keys };
  if (!view.isDiff) {
    const file = new File([await engine.ask("save")], side.inputs[0].file.name);
    view.side = { ...side, saved: { file, reading: summary.reading } };
  }
  const page = await engine.ask("show");
  return { view, engine, summary, page: await page.text() };
}

/**
 * Undoes a failed menu choice. New files stay open, as a schema or a type may make them readable.
 * @param {Step} step @param {unknown} error
 */
function failStep(step, error) {
  stopStep();
  if (bringsFiles(step.change)) {
    state.view = { ...step.view, choices: { ...step.view.choices, keys: [] }, offeredKeys: [] };
  }
  setError(error);
}

function stopStep() {
  state.step?.engine.stop();
  state.step = null;
}

/** @param {Result | null} result */
function setResult(result) {
  state.result?.engine.stop();
  state.result = result;
  if (!result) return;
  loadFrame(result.page);
  fillValues(result.summary);
}

/** @param {unknown} error */
function setError(error) {
  state.error = error instanceof Error ? error.message : String(error);
}

/** Cancels any running work, clears the error, and returns to the last result. */
function goBack() {
  stopStep();
  for (const sorter of state.sorters) sorter.stop();
  state.sorters.clear();
  state.view = state.result?.view ?? { ...EMPTY_VIEW, schemas: state.view.schemas };
  state.error = "";
  state.waitingDownload = "";
  draw();
}

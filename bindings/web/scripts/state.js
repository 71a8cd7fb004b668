// The state of the page. Whatever changes it calls `draw`.

/** @type {View} */
const EMPTY_VIEW = {
  side: null,
  last: null,
  isDiff: false,
  schemas: [],
  choices: { keys: [], width: "1s", type: null, raw: false, cost: null, ignoresSchemas: false },
  offeredTypes: [],
  offeredKeys: [],
};

const state = {
  /** The view of `result`, or of newer files if measuring them failed. @type {View} */
  view: EMPTY_VIEW,
  /** What the frame shows. Only a step that succeeds replaces it. @type {Result | null} */
  result: null,
  /** The step that is running. @type {Step | null} */
  step: null,
  /** The engines that are classifying new files as schemas or inputs. @type {Set<Engine>} */
  sorters: new Set(),
  isFrameLoading: false,
  /** Tells this report's entries in the browser's history from those of earlier reports. */
  frameId: 0,
  /** Why the last step has failed. */
  error: "",
  /** The format of a download that waits for the step to end. */
  waitingDownload: "",
  /** The index of the key menu that is set to "Another key…", if any. @type {number | null} */
  typedKey: null,
  showsValues: false,
  /** The report's theme and search. They are kept here, since each result is a new page. */
  theme: "",
  search: "",
};

/** The view that the toolbar shows, and that the next change starts from. */
function currentView() {
  return state.step?.view ?? state.view;
}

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
  /** That of the result, unless files have been given since that could not be measured. @type {View} */
  view: EMPTY_VIEW,
  /** What the frame shows. Only a step that succeeds replaces it. @type {Result | null} */
  result: null,
  /** @type {Step | null} */
  step: null,
  /** The engines that are telling schemas from inputs. @type {Set<Engine>} */
  sorters: new Set(),
  isFrameLoading: false,
  /** It marks the steps in the browser's history that were taken in this report. */
  frameId: 0,
  /** Why the last step has failed. */
  error: "",
  /** The format of a download that waits for the step to end. */
  waitingDownload: "",
  /** The index of the key that is typed rather than chosen. @type {number | null} */
  typedKey: null,
  showsValues: false,
  /** These two are the report's. They are kept here, since each result is a new page. */
  theme: "",
  search: "",
};

/** The view that the toolbar shows, and that the next change starts from. */
function currentView() {
  return state.step?.view ?? state.view;
}

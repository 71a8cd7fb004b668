// The tables of a split's values and their sizes, which the page can show in place of the report.

/** @param {"th" | "td"} tag @param {string[]} cells @param {string[]} headings */
function tableRow(tag, cells, headings) {
  const row = element("tr", "");
  for (const [column, text] of cells.entries()) {
    // The column of bars is the one without a heading.
    const isBar = headings[column] === "";
    row.append(element(tag, text, isBar ? "bar" : ""));
  }
  return row;
}

/** @param {Table} table */
function valuesTable({ headings, rows }) {
  const table = element("table", "");
  table.append(tableRow("th", headings, headings));
  for (const cells of rows) table.append(tableRow("td", cells, headings));
  return table;
}

/** @param {Summary} summary */
function fillValues({ values, warnings }) {
  const list = element("ul", "");
  list.append(...warnings.map((warning) => element("li", warning)));
  const tables = values?.tables.map(valuesTable) ?? [];
  const notes = values?.notes.map((note) => element("p", note, "faint")) ?? [];
  byId("values").replaceChildren(list, ...tables, ...notes);
}

function drawValues() {
  const button = /** @type {HTMLButtonElement} */ (byId("show-values"));
  const hasValues = Boolean(state.result?.summary.values);
  const areShown = hasValues && state.showsValues;
  button.disabled = !hasValues;
  button.ariaPressed = String(areShown);
  byId("values").hidden = !areShown;
  // The tables cover the report. It is not hidden, since its chart is drawn for its current size.
  reportFrame().inert = areShown;
}

function toggleValues() {
  state.showsValues = !state.showsValues;
  draw();
}

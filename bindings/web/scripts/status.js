// The status area: progress, the last error, problems with schemas, and notices.

const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const megabytes = new Intl.NumberFormat("en", { style: "unit", unit: "megabyte", maximumFractionDigits: 0 });

/** @param {File} file @param {number} offset */
function showProgress(file, offset) {
  let status = `Reading ${file.name}`;
  if (offset > 0) status += `: ${megabytes.format(offset / 1e6)} of ${megabytes.format(file.size / 1e6)}`;
  byId("status").textContent = status;
  progress.value = offset / (file.size || 1);
}

/** @param {Schema} schema one that has problems */
function problemLine({ problems }) {
  let line = `Left out: ${problems[0]}`;
  if (problems.length > 1) line += ` (and ${problems.length - 1} more)`;
  return element("li", line);
}

/**
 * A warning for each schema that redefines a type of an earlier schema. Types in `google.*` do not
 * count, since many descriptor sets include them.
 * @param {Schema[]} schemas
 */
function overlapLines(schemas) {
  /** @type {Map<string, Schema>} */
  const schemaByType = new Map();
  const lines = [];
  for (const schema of schemas) {
    const shared = schema.types.find((type) => schemaByType.has(type) && !type.startsWith("google."));
    if (shared) {
      const earlier = schemaByType.get(shared)?.name;
      const effect = `A field that only ${earlier} has keeps its name until you remove that schema`;
      lines.push(element("li", `${earlier} and ${schema.name} both define ${shared}. ${effect}.`));
    }
    for (const type of schema.types) schemaByType.set(type, schema);
  }
  return lines;
}

/** @param {View} view */
function drawStatus(view) {
  const isWorking = state.step !== null || state.sorters.size > 0 || state.isFrameLoading;
  byId("working").hidden = !isWorking;
  if (!isWorking) {
    byId("status").textContent = "Starting";
    progress.removeAttribute("value");
  }
  byId("welcome").hidden = state.result !== null || view.side !== null;
  byId("failure").hidden = state.error === "";
  byId("message").textContent = state.error;
  const isReportOfOtherFiles = state.result !== null && state.result.view !== state.view;
  byId("back").textContent = isReportOfOtherFiles ? "Back to the last report" : "Dismiss";
  const faulty = view.schemas.filter((schema) => schema.problems.length > 0);
  const notices = state.result?.summary.notices.map((notice) => element("li", notice)) ?? [];
  fill(byId("problems"), [...faulty.map(problemLine), ...overlapLines(view.schemas), ...notices]);
}

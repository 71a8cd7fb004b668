// Opening files. A "sorter" engine classifies each item as an input or a schema. New inputs replace
// the open ones, and new schemas are added to the list.

/** @param {Way} way @param {Item[] | Promise<Item[]>} items */
async function openItems(way, items) {
  const sorter = new Engine();
  state.sorters.add(sorter);
  draw();
  try {
    const { inputs, schemas } = await sortItems(sorter, way, await items);
    // `goBack` empties `state.sorters` if the user cancels in the meantime.
    if (state.sorters.has(sorter)) openSorted(inputs, schemas);
  } catch (error) {
    setError(error);
  }
  sorter.stop();
  state.sorters.delete(sorter);
  draw();
}

/** @param {Engine} sorter @param {Way} way @param {Item[]} items */
async function sortItems(sorter, way, items) {
  /** @type {Sorted[]} */
  const answers = await sorter.askForJson({ sort: { way, items } });
  /** @type {Input[]} */
  const inputs = [];
  /** @type {Schema[]} */
  const schemas = [];
  for (const [index, sorted] of answers.entries()) {
    const { name, files } = items[index];
    if ("input" in sorted) {
      inputs.push({ file: files[0], fingerprint: sorted.input.fingerprint });
      continue;
    }
    const { names, types, problems } = sorted.schema;
    const needed = files.filter((file) => names.includes(file.name));
    schemas.push({ name, types, problems, files: await Promise.all(needed.map(copyInMemory)) });
  }
  return { inputs, schemas };
}

/** Schemas are copied, since each step reads them again and the file may be edited by then. @param {File} file */
async function copyInMemory(file) {
  return new File([await file.arrayBuffer()], file.name);
}

/**
 * Whether `later` replaces `earlier`. It does if it defines all the types of `earlier`. If the two
 * have the same name, it is enough that they share one type, or that `earlier` could not be used at
 * all.
 * @param {Schema} later @param {Schema} earlier
 */
function isNewVersion(later, earlier) {
  const laterTypes = new Set(later.types);
  if (earlier.types.length > 0 && earlier.types.every((type) => laterTypes.has(type))) return true;
  if (later.name !== earlier.name) return false;
  if (earlier.types.length === 0) return earlier.problems.length > 0;
  return earlier.types.some((type) => laterTypes.has(type));
}

/** @param {Input[]} inputs @param {Schema[]} added */
function openSorted(inputs, added) {
  const kept = currentView().schemas.filter((earlier) => !added.some((later) => isNewVersion(later, earlier)));
  /** @type {Partial<View>} */
  const changes = { schemas: [...kept, ...added] };
  if (inputs.length > 0) {
    changes.side = { inputs };
    changes.last = state.result?.view.side ?? null;
    changes.isDiff = false;
    state.search = "";
  }
  state.typedKey = null;
  takeStep(added.length > 0 ? "schemas" : "files", changes);
}

/** What the button for a diff offers in this view, if anything. @param {View} view @returns {{label: string, old: Side, side: Side} | null} */
function offeredDiff({ side, last, isDiff }) {
  if (!side) return null;
  if (last && isDiff) return { label: "Swap old and new", old: side, side: last };
  if (side.inputs.length === 2) {
    const [older, newer] = side.inputs.toSorted((one, other) => one.file.lastModified - other.file.lastModified);
    return { label: "Compare the two", old: { inputs: [older] }, side: { inputs: [newer] } };
  }
  if (last) return { label: "Compare with the last", old: last, side };
  return null;
}

function compare() {
  const diff = offeredDiff(currentView());
  if (diff) takeStep("sides", { last: diff.old, side: diff.side, isDiff: true });
}

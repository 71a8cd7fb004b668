// The list of what is open. Each side and each schema has a chip: its name, and a button that removes it.
// `takeStep` measures again. Its first argument says what has changed, and `last` is the side that was open before.

/** @param {Side} side */
function namesOf(side) {
  return side.inputs.map((input) => input.file.name).join(", ");
}

/** @param {string} role @param {string} name @param {() => void} remove */
function chip(role, name, remove) {
  const label = element("span", name, "name");
  label.title = name;
  const button = element("button", "×");
  button.ariaLabel = `Remove ${name}`;
  button.onclick = remove;
  const item = element("li", "");
  item.append(element("span", role, "faint"), label, button);
  return item;
}

function removeOldSide() {
  takeStep("sides", { isDiff: false });
}

/** Removes the files that are open or, in a diff, the new side. */
function removeSide() {
  const { side, last, isDiff } = currentView();
  const showsEarlierFiles = state.result && state.result.view.side?.inputs !== side?.inputs;
  if (isDiff) {
    // The old side is shown alone. The removed one is kept for "Compare with the last".
    takeStep("sides", { side: last, last: side, isDiff: false });
  } else if (showsEarlierFiles) {
    // These files failed or are still being read, so the report on the screen stays.
    goBack();
  } else {
    takeStep("files", { side: null });
  }
}

/** @param {number} index */
function removeSchema(index) {
  // This counts as a change of "files" and not of "schemas", so that a built-in type can win again.
  takeStep("files", { schemas: currentView().schemas.toSpliced(index, 1) });
}

/** @param {View} view */
function drawChips({ side, last, isDiff, schemas }) {
  const chips = [];
  if (last && isDiff) chips.push(chip("old", namesOf(last), removeOldSide));
  if (side) chips.push(chip(isDiff ? "new" : "", namesOf(side), removeSide));
  for (const [index, schema] of schemas.entries()) {
    const item = chip("schema", schema.name, () => removeSchema(index));
    item.classList.add("schema");
    item.classList.toggle("bad", schema.problems.length > 0);
    chips.push(item);
  }
  fill(byId("files"), chips);
}

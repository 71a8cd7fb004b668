// The list of what is open. Each side and each schema has a chip: its name, and a button that removes it.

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

/** Removes the newer side. That leaves the old side of a diff, or else the report of earlier files, or else nothing. */
function removeSide() {
  const { side, last, isDiff } = currentView();
  if (isDiff) takeStep("sides", { side: last, last: side, isDiff: false });
  else if (state.result && state.result.view.side?.inputs !== side?.inputs) goBack();
  else takeStep("files", { side: null });
}

/** @param {number} index */
function removeSchema(index) {
  // The change "schemas" would use the remaining schemas even where a built-in type fits better.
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

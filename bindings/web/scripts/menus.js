// The menus that choose two keys, the width of time, a type and a cost.

/** @param {string} id */
function menuById(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

const keyMenus = [menuById("key"), menuById("second-key")];
const widthMenu = menuById("width");
const typeMenu = menuById("type");
const costMenu = menuById("cost");
const ownKey = /** @type {HTMLInputElement} */ (byId("own-key"));
/** The values of "Another key…" and "No schema". No real key or type begins with a space. */
const OWN_KEY = " own";
const RAW = " raw";

/** Fills a menu. What is chosen is listed even if it is not on offer. @param {HTMLSelectElement} menu @param {HTMLOptionElement[]} options @param {string} chosen */
function offer(menu, options, chosen) {
  if (!options.some((option) => option.value === chosen)) options.push(new Option(chosen, chosen));
  fill(menu, options);
  menu.value = chosen;
}

/** @param {View} view @param {number} index */
function drawKeyMenu({ choices, offeredKeys }, index) {
  const options = [new Option("None", "")];
  for (const [key, about] of offeredKeys) {
    const isTaken = choices.keys.includes(key) && choices.keys[index] !== key;
    if (!isTaken) options.push(new Option(`${key}: ${about}`, key));
  }
  options.push(new Option("Another key…", OWN_KEY));
  const chosen = state.typedKey === index ? OWN_KEY : choices.keys[index];
  offer(keyMenus[index], options, chosen ?? "");
  keyMenus[index].disabled = index > choices.keys.length;
}

/** @param {View} view */
function drawTypeMenu({ choices, offeredTypes }) {
  const options = [new Option("Best fit", ""), new Option("No schema", RAW)];
  for (const name of offeredTypes) {
    // The short name comes first, since a closed menu shows only the start.
    options.push(new Option(name.replace(/^(.*)\.([^.]*)$/, "$2 ($1)"), name));
  }
  offer(typeMenu, options, choices.raw ? RAW : (choices.type ?? ""));
}

/** @param {View} view */
function drawMenus(view) {
  drawKeyMenu(view, 0);
  drawKeyMenu(view, 1);
  ownKey.hidden = state.typedKey === null;
  byId("width-label").hidden = !view.choices.keys.includes("time");
  widthMenu.value = view.choices.width;
  drawTypeMenu(view);
  costMenu.value = view.choices.cost ?? "";
}

/** @param {Change} change @param {Partial<Choices>} chosen */
function choose(change, chosen) {
  takeStep(change, { choices: { ...currentView().choices, ...chosen } });
}

/** An empty key is none. @param {number} index @param {string} key */
function chooseKey(index, key) {
  const keys = [...currentView().choices.keys];
  keys[index] = key;
  choose("choice", { keys: keys.filter(Boolean) });
}

/** @param {number} index */
function readKeyMenu(index) {
  const key = keyMenus[index].value;
  if (key !== OWN_KEY) {
    state.typedKey = null;
    chooseKey(index, key);
    return;
  }
  state.typedKey = index;
  ownKey.value = currentView().choices.keys[index] ?? "";
  draw();
  ownKey.focus();
}

function readTypeMenu() {
  const raw = typeMenu.value === RAW;
  state.typedKey = null;
  choose("type", { raw, type: raw ? null : typeMenu.value || null });
}

function listenToMenus() {
  keyMenus[0].onchange = () => readKeyMenu(0);
  keyMenus[1].onchange = () => readKeyMenu(1);
  ownKey.onchange = () => chooseKey(state.typedKey ?? 0, ownKey.value.trim());
  widthMenu.onchange = () => choose("choice", { width: widthMenu.value });
  typeMenu.onchange = readTypeMenu;
  costMenu.onchange = () => choose("choice", { cost: costMenu.value || null });
}

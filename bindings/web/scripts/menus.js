// The menus: two keys to split by, the width of a time window, the root type, and the cost's codec.

/** @param {string} id */
function menuById(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

const keyMenus = [menuById("key"), menuById("second-key")];
const widthMenu = menuById("width");
const typeMenu = menuById("type");
const costMenu = menuById("cost");
const customKeyInput = /** @type {HTMLInputElement} */ (byId("own-key"));
/** The values of "Another key…" and "No schema". No real key or type begins with a space. */
const CUSTOM_KEY = " own";
const RAW = " raw";

/**
 * Fills a menu and selects `chosen`, which is added if `options` lack it.
 * @param {HTMLSelectElement} menu @param {HTMLOptionElement[]} options @param {string} chosen
 */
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
  options.push(new Option("Another key…", CUSTOM_KEY));
  const chosen = state.typedKey === index ? CUSTOM_KEY : choices.keys[index];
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
  customKeyInput.hidden = state.typedKey === null;
  byId("width-label").hidden = !view.choices.keys.includes("time");
  widthMenu.value = view.choices.width;
  drawTypeMenu(view);
  costMenu.value = view.choices.cost ?? "";
}

/** @param {Change} change @param {Partial<Choices>} chosen */
function choose(change, chosen) {
  takeStep(change, { choices: { ...currentView().choices, ...chosen } });
}

/** An empty `key` removes the key at `index`. @param {number} index @param {string} key */
function chooseKey(index, key) {
  const keys = [...currentView().choices.keys];
  keys[index] = key;
  choose("choice", { keys: keys.filter(Boolean) });
}

/** @param {number} index */
function readKeyMenu(index) {
  const key = keyMenus[index].value;
  if (key !== CUSTOM_KEY) {
    state.typedKey = null;
    chooseKey(index, key);
    return;
  }
  state.typedKey = index;
  customKeyInput.value = currentView().choices.keys[index] ?? "";
  draw();
  customKeyInput.focus();
}

function readTypeMenu() {
  const raw = typeMenu.value === RAW;
  state.typedKey = null;
  choose("type", { raw, type: raw ? null : typeMenu.value || null });
}

function listenToMenus() {
  keyMenus[0].onchange = () => readKeyMenu(0);
  keyMenus[1].onchange = () => readKeyMenu(1);
  customKeyInput.onchange = () => chooseKey(state.typedKey ?? 0, customKeyInput.value.trim());
  widthMenu.onchange = () => choose("choice", { width: widthMenu.value });
  typeMenu.onchange = readTypeMenu;
  costMenu.onchange = () => choose("choice", { cost: costMenu.value || null });
}

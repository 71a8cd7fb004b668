// The menus that choose a key, a type and a cost.

const keyMenu = /** @type {HTMLSelectElement} */ (byId("key"));
const typeMenu = /** @type {HTMLSelectElement} */ (byId("type"));
const costMenu = /** @type {HTMLSelectElement} */ (byId("cost"));
const ownKey = /** @type {HTMLInputElement} */ (byId("own-key"));
/** No key and no type has a space at its start. */
const OWN_KEY = " own";
const RAW = " raw";

/** Replaces the choices of a menu. The one that is chosen stays. @param {HTMLSelectElement} menu @param {HTMLOptionElement[]} choices */
function offer(menu, choices) {
  const chosen = menu.selectedOptions[0];
  const isLacking = chosen && !choices.some((choice) => choice.value === chosen.value);
  menu.replaceChildren(...choices, ...(isLacking ? [chosen] : []));
  menu.value = chosen?.value ?? "";
}

/** @param {[string, string][]} keys each with what it splits */
function offerKeys(keys) {
  const known = keys.map(([key, about]) => new Option(`${key}: ${about}`, key));
  offer(keyMenu, [new Option("None", ""), ...known, new Option("Another key…", OWN_KEY)]);
}

/** @param {string[]} types full names, best fit first */
function offerTypes(types) {
  // The short name comes first, since a closed menu shows only the start.
  const known = types.map((name) => new Option(name.replace(/^(.*)\.([^.]*)$/, "$2 ($1)"), name));
  offer(typeMenu, [new Option("Best fit", ""), new Option("No schema: --raw", RAW), ...known]);
}

/** Forgets the key and the type, which belong to other files or to another schema. */
function resetMenus() {
  keyMenu.replaceChildren();
  typeMenu.replaceChildren();
  ownKey.hidden = true;
  offerKeys([]);
  offerTypes([]);
}

/** The choices, as the library's `Options`. */
function choices() {
  const key = keyMenu.value === OWN_KEY ? ownKey.value.trim() : keyMenu.value;
  const raw = typeMenu.value === RAW;
  const type = raw || !typeMenu.value ? null : typeMenu.value;
  return { by: key ? [key] : [], raw, type, cost: costMenu.value || null };
}

/** @param {() => void} apply */
function onChoice(apply) {
  typeMenu.onchange = apply;
  costMenu.onchange = apply;
  ownKey.onchange = apply;
  keyMenu.onchange = () => {
    ownKey.hidden = keyMenu.value !== OWN_KEY;
    if (ownKey.hidden || ownKey.value) apply();
    else ownKey.focus();
  };
}

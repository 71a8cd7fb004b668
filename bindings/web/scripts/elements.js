// Finding and making elements.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} text @param {string} [className] */
function element(tag, text, className = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  made.className = className;
  return made;
}

/**
 * Replaces the children of `parent`, unless the new ones look the same. Replacing them would lose a click that has
 * begun, or close an open menu.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
function fill(parent, children) {
  const markup = children.map((child) => child.outerHTML).join("");
  if (markup !== parent.innerHTML) parent.replaceChildren(...children);
}

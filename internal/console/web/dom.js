// Builds elements and keeps the page in step with them. A string only ever becomes a text node.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) (element.handlers ??= {})[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  Object.assign(element, element.handlers);
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// show makes parent's children like the given ones by changing only what differs, so that
// focus, selected text, typed input and scroll positions outlast each refresh.
export const show = (parent, ...children) => patchChildren(parent, h("div", {}, children));

function patchChildren(parent, model) {
  // An element with an id is never reused for another, and stays in place when its neighbours come and go.
  const ids = new Set([...model.children].map((child) => child.id));
  for (const child of [...parent.children]) if (child.id && !ids.has(child.id)) child.remove();

  let at = parent.firstChild;
  for (const wanted of [...model.childNodes]) {
    const known = wanted.id && [...parent.children].find((child) => child.id === wanted.id);
    while (known && at && at !== known) at = drop(at);
    if (at?.nodeName === wanted.nodeName && at.id === wanted.id) {
      patch(at, wanted);
      at = at.nextSibling;
    } else {
      parent.insertBefore(wanted, at);
    }
  }
  while (at) at = drop(at);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function patch(node, model) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  for (const name in node.handlers) node[name] = null;
  Object.assign(node, (node.handlers = model.handlers));
  patchChildren(node, model);
}

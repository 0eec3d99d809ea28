// Every element is made here. A string only ever becomes a text node.

// Characters that could hide or reorder the text that the operator is asked to approve.
const UNPRINTABLE =
  /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

function printable(text) {
  const escape = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, escape);
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : printable(String(child))));
}

/** h("a.row.wide", { href, onclick, "--share": "40%" }, ...children). The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

/** Replace the content, unless it is the same. The keyboard's focus stays where it was. */
export function fill(container, ...children) {
  const fresh = h("div", children);
  if (fresh.innerHTML === container.innerHTML) return;
  const stops = () => [...container.querySelectorAll("a, button, input, summary")];
  const place = stops().indexOf(document.activeElement);
  container.replaceChildren(...fresh.childNodes);
  stops()[place]?.focus({ preventScroll: true });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

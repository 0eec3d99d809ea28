// Keyboard shortcuts. None of them changes anything in the store.

import { modal } from "./dialogs.js";
import { h } from "./dom.js";
import { facts } from "./widgets.js";

const HELP = [
  [["1", "5"], " to ", "Go to a page"],
  [["j", "k"], " ", "Next and previous row"],
  [["Enter"], "", "Open the row"],
  [["Esc"], "", "Close what is open"],
  [["/"], "", "Search or filter"],
  [["?"], "", "Show these shortcuts"],
];

export function showShortcuts() {
  const keys = (names, between) => names.map((name, i) => [i > 0 && between, h("kbd", name)]);
  modal(
    "Keyboard shortcuts",
    facts(HELP.map(([names, between, does]) => [keys(names, between), does])),
  );
}

function move(by) {
  const rows = [...document.querySelectorAll("main a.row, main .item")];
  const place = rows.findIndex((row) => row.contains(document.activeElement));
  rows[place < 0 ? 0 : place + by]?.focus();
}

export function listenForKeys() {
  const commands = new Map([
    ["j", () => move(1)],
    ["k", () => move(-1)],
    ["/", () => document.querySelector("main input, main select")?.focus()],
    ["?", showShortcuts],
    ...[...document.querySelectorAll("nav a")].map((page, i) => [
      String(i + 1),
      () => page.click(),
    ]),
  ]);
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
      return;
    if (event.target.matches("input, select")) {
      if (event.key === "Escape") document.querySelector("main").focus({ preventScroll: true });
    } else if (commands.has(event.key)) {
      event.preventDefault();
      commands.get(event.key)();
    }
  });
}

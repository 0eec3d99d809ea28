// Modal dialogs, the toast, and buttons that ask the server to do something.

import { h } from "./dom.js";

const TOAST_MS = 4000;
const PROBLEM_TOAST_MS = 12_000;
let toastTimer;

export function toast(message, lasts = TOAST_MS) {
  const shown = document.getElementById("toast");
  shown.hidePopover(); // shown again, it lies above any dialog that opened since
  shown.showPopover();
  shown.replaceChildren(h("span", message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => shown.hidePopover(), lasts);
}

/** It ignores presses while `work` runs, and says why if that fails. */
export function action(label, work, style = "") {
  const button = h(`button.${style}`, { type: "button" }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work();
    } catch (problem) {
      toast(`${problem.message} ${problem.remedy ?? ""}`, PROBLEM_TOAST_MS);
    } finally {
      button.ariaBusy = null;
    }
  });
  return button;
}

export function dialogHeader(title, id) {
  const onclick = (event) => event.target.closest("dialog").close();
  return h(
    "header",
    h("h2.line", { id }, title),
    h("button.icon", { "aria-label": "Close", onclick }, "✕"),
  );
}

export function modal(title, ...content) {
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog.modal", attributes, dialogHeader(title), h("div.stack", content));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the operator went ahead. */
export function confirmed(title, warning, label) {
  const dialog = modal(
    title,
    h("p", warning),
    h(
      "div.actions.end",
      h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"),
      h("button.danger", { onclick: () => dialog.close("yes") }, label),
    ),
  );
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}

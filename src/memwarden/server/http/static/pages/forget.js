// Forgetting. The operator sees what would go before anything does.

import { act } from "../lib/api.js";
import { action, modal, toast } from "../lib/dialogs.js";
import { download, fill, h } from "../lib/dom.js";
import { closeDrawer } from "../lib/drawer.js";
import { count } from "../lib/format.js";
import { notice, problemNotice, prose, section, steps } from "../lib/widgets.js";

const WAYS = {
  release: ["Release", "Hide it from agents. You can restore it later."],
  purge: ["Purge", "Erase it for good, with its versions and the ledger text that quotes it."],
};

const memories = (number) => count(number, "memory", "memories");
const payloads = (number) => `the text of ${count(number, "ledger entry", "ledger entries")}`;

export function offerReceipt({ receipt, warning }) {
  const file = new Blob([`${JSON.stringify(receipt, null, 2)}\n`], { type: "application/json" });
  modal(
    "Erased",
    h("p", `Erased ${memories(receipt.memories.length)} and ${payloads(receipt.payloads.length)}.`),
    warning && notice("warn", warning),
    h(
      "p.muted",
      prose("The signed receipt holds none of the text. `memwarden audit receipt FILE` checks it."),
    ),
    h(
      "div.actions.end",
      action("Save the receipt", () => download(`receipt-${receipt.entry}.json`, file), "primary"),
    ),
  );
}

function option(input, title, note) {
  return h(
    "label.choice",
    h("input", input),
    h("div", h("div.text", title), h("div.small.text", note)),
  );
}

/** With no id, the operator describes what to forget. */
export function openForget(id, alreadyHidden = false) {
  const preview = h("div.stack", { "aria-live": "polite" });
  const about = h("input", {
    required: true,
    autofocus: true,
    "aria-label": "What to forget",
    placeholder: "everything about ivy@example.com",
  });
  let [how, ids, latest] = [alreadyHidden ? "purge" : "release", id ? [id] : [], 0];

  function discard() {
    latest += 1;
    preview.replaceChildren();
  }

  async function showPreview() {
    discard();
    const [mine, request] = [latest, { how, ids, about: about.value.trim() || undefined }];
    if (!request.about && !id) return;
    fill(preview, h("p.muted", "Looking…"));
    const content = await act("forget_preview", request).then(
      (found) => describe(request, found),
      problemNotice,
    );
    if (mine === latest) fill(preview, content);
  }

  function describe(request, found) {
    const reach =
      how === "purge"
        ? `erase ${memories(found.memories.length)} and ${payloads(found.payloads)}`
        : `hide ${memories(found.memories.length)}`;
    const going = (memory) => [
      h("div.text", memory.summary),
      memory.keeps && h("div.small.text", `Keeping: ${memory.keeps}`),
    ];
    const add = (memory) => () => ((ids = [...ids, memory.id]), showPreview());
    const anything = found.memories.length + found.payloads > 0;
    return [
      anything
        ? h("section.stack.close", h("h3", `This will ${reach}`), steps(found.memories, going))
        : h("p", "Nothing matches for certain."),
      section(
        "Left alone unless you tick them",
        found.candidates.map((m) =>
          option({ type: "checkbox", onchange: add(m) }, m.summary, m.why),
        ),
      ),
      anything &&
        h(
          "div.actions.end",
          action(
            how === "purge" ? "Erase for good" : "Release",
            () => carryOut(request),
            how === "purge" ? "danger" : "primary",
          ),
        ),
    ];
  }

  async function carryOut(request) {
    const result = await act("memory_forget", request);
    dialog.close();
    if (!result.receipt) return toast(`Released ${memories(result.forgotten.length)}.`);
    closeDrawer();
    offerReceipt(result);
  }

  const ways = Object.entries(WAYS).map(([way, [title, note]]) => {
    const onchange = () => ((how = way), showPreview());
    return option(
      {
        type: "radio",
        name: "how",
        checked: way === how,
        disabled: alreadyHidden && way === "release",
        onchange,
      },
      title,
      note,
    );
  });
  const onsubmit = (event) => (event.preventDefault(), showPreview());
  about.addEventListener("input", () => ((ids = []), discard()));
  const dialog = modal(
    "Forget",
    !id && h("form.search", { onsubmit }, about, h("button", "Preview")),
    h("div.stack.close", { role: "radiogroup", "aria-label": "How" }, ways),
    preview,
  );
  showPreview();
}

// What the project remembers.

import { h } from "../lib/dom.js";
import { choice, filterBar, searchBox } from "../lib/filters.js";
import { pagedList } from "../lib/list.js";
import { here } from "../lib/route.js";
import { empty, heading, when } from "../lib/widgets.js";
import { openForget } from "./forget.js";
import { MEANINGS, statusBadge } from "./memory.js";

const TYPES = ["fact", "claim", "decision", "constraint", "plan", "observation", "note"];

function row(memory) {
  const seen = memory.changed?.replaceAll("\n", " ") ?? memory.observed;
  return h(
    "a.row",
    { href: here({ memory: memory.id }) },
    statusBadge(memory),
    h("div.what", h("div.line", memory.summary), seen && h("div.line.muted", h("code", seen))),
    h("span.muted", memory.type),
    h("span.line.muted.author", memory.author),
    h("span.small", when(memory.created_at)),
  );
}

export function memories() {
  const list = pagedList({
    path: "memories",
    style: "memories",
    columns: ["Status", "Summary, and what the server saw", "Type", "Author", "Written"],
    row,
    whenEmpty: () =>
      empty(
        "No memories yet",
        "Agents add them as they work. Write your own with `memwarden write`, or bring some in with `memwarden import`.",
      ),
  });
  const filters = filterBar(
    searchBox("Search memories", list.reload),
    choice("status", "Status", "All statuses", Object.keys(MEANINGS), list.reload),
    choice("type", "Type", "All types", TYPES, list.reload),
    choice("state", "State", "Live", { retired: "Retired", all: "Live and retired" }, list.reload),
  );
  const forget = h("button", { onclick: () => openForget() }, "Forget…");
  const top = heading("Memories", "What agents are told, and how far each can be trusted.", forget);
  return { content: [top, filters, list.element], load: list.reload, refresh: list.refresh };
}

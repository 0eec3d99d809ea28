// Every call, newest first.

import { get, getFile } from "../lib/api.js";
import { action } from "../lib/dialogs.js";
import { download, h } from "../lib/dom.js";
import { choice, filterBar, PERIODS } from "../lib/filters.js";
import { shortTime } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { here, route } from "../lib/route.js";
import { addTaskTitles } from "../lib/titles.js";
import { badge, empty, heading, toneOf, when } from "../lib/widgets.js";
import { firstLine, gist } from "./entry.js";

export const UNASKED = {
  checked: "Turns checked",
  sent_back: "Agents sent back",
  mended: "Mended after",
  stopped_by_rule: "Stopped by your rules",
};

/** A call on one line, and on a second the rule that refused it. */
export function callAndRule(line) {
  return h(
    "div.what",
    h("div.line", h("code", line.tool), " ", h("span.muted", gist(line))),
    line.code &&
      h("div.line.small", h(`span.code.${toneOf(line.outcome)}`, line.code), " ", firstLine(line)),
  );
}

function row(line) {
  return h(
    "a.row",
    { href: here({ entry: line.entry }) },
    h("span.small", line.entry),
    badge(line.outcome),
    callAndRule(line),
    h("span.line", line.agent),
    h("span.small", when(line.at)),
  );
}

function exportButton(label, format) {
  const save = async () => getFile("ledger/export", { ...route().filters, format });
  return action(label, async () => download(`ledger.${format}`, await save()));
}

export function ledger() {
  const list = pagedList({
    path: "ledger",
    style: "entries",
    columns: ["Entry", "Outcome", "Call", "Caller", "Time"],
    row,
    whenEmpty: () => empty("No calls yet", "Attach an agent with `memwarden init`."),
    enrich: addTaskTitles,
    onPage: offerNames,
  });
  const { session, since, unasked, until } = route().filters;
  const exact = since && !Object.hasOwn(PERIODS, since) && { [since]: `From ${shortTime(since)}` };
  const named = {
    agent: choice("agent", "Caller", "All callers", [], list.reload),
    tool: choice("tool", "Tool", "All tools", [], list.reload),
    code: choice("code", "Rule", "All rules", [], list.reload),
  };
  const filters = filterBar(
    choice("outcome", "Outcome", "All outcomes", ["ALLOW", "BLOCK", "VIOLATION"], list.reload),
    Object.values(named),
    choice("since", "Period", "All time", { ...PERIODS, ...exact }, list.reload),
    unasked && choice("unasked", "Kind", "All kinds", UNASKED, list.reload),
    until &&
      choice("until", "End", "Until now", { [until]: `To ${shortTime(until)}` }, list.reload),
    session &&
      choice(
        "session",
        "Session",
        "All sessions",
        { [session]: `Session ${session}` },
        list.reload,
      ),
  );

  let paused = false;
  const pause = action("Pause", async () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
    pause.classList.toggle("primary", paused);
    await refresh();
  });

  // Finding the names reads the whole ledger, so it is done only when a new one shows up.
  let names = null;
  async function offerNames({ items }) {
    const isKnown = (line) =>
      Object.keys(named).every((name) => !line[name] || names[`${name}s`].includes(line[name]));
    if (names && items.every(isKnown)) return;
    names = await get("ledger/names");
    for (const [name, select] of Object.entries(named)) select.offer(names[`${name}s`]);
  }

  const refresh = async () => paused || list.refresh();
  const exports = [exportButton("Export CSV", "csv"), exportButton("Export JSONL", "jsonl")];
  return {
    content: [
      heading("Ledger", "Every call and its outcome, newest first.", pause, exports),
      filters,
      list.element,
    ],
    load: list.reload,
    refresh,
  };
}

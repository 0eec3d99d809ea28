// The queue of things that only the operator may decide.

import { act, getMany, Problem } from "../lib/api.js";
import { action, confirmed, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { route } from "../lib/route.js";
import { badge, diff, empty, heading, linked, prose } from "../lib/widgets.js";
import { offerReceipt } from "./forget.js";
import { kindBadge, kindOf } from "./review-kinds.js";

const PAGE = 100;

/** What the operator answers. A purge's count of payloads is left out: any recall adds to it. */
function wording(item) {
  const counted = item.kind === "purge" ? /[\d,]+ ledger payloads?/ : "";
  return JSON.stringify({ ...item, detail: item.detail.replace(counted, "") });
}

function details({ kind, detail }) {
  if (kind === "tests" || kind === "check line") return diff(detail);
  return kind === "command" || kind === "purge"
    ? h("pre", detail)
    : h("p.text.muted", linked(detail));
}

/** A card stays in place once it is settled, so that a second click cannot land on the next one. */
function card(item, requireUnchanged) {
  const { approve: yes, reject: no, effect = "" } = kindOf(item);
  const answers = h("div.actions");
  const element = h(
    "article.card.item.stack.close",
    { tabindex: -1, "aria-label": `${item.kind}: ${item.title}` },
    h("div.actions", kindBadge(item), h("code.muted", linked(item.id))),
    h("h2.text", item.title),
    details(item),
    h("footer", h("p.small", prose(effect)), answers),
  );

  function close(outcome, tone) {
    if (element.contains(document.activeElement)) element.focus({ preventScroll: true });
    element.classList.add("settled");
    fill(answers, badge(outcome, tone));
  }

  async function settle(tool, outcome) {
    const erases = tool === "approve" && item.kind === "purge";
    if (
      erases &&
      !(await confirmed(
        "Erase for good?",
        "What this request lists cannot be brought back.",
        "Erase",
      ))
    )
      return;
    await requireUnchanged(item);
    const result = await act(tool, { id: item.id });
    close(outcome, tool === "approve" ? "good" : "plain");
    if (result.warning) toast(result.warning);
    if (result.receipt) offerReceipt(result);
  }

  const style = item.kind === "purge" ? "danger" : "primary";
  fill(
    answers,
    no && action(no[0], () => settle("reject", no[1])),
    yes && action(yes[0], () => settle("approve", yes[1]), style),
  );
  return { element, close, isOpen: () => !element.classList.contains("settled") };
}

export function review() {
  const [queue, message] = [h("div.stack.queue"), h("div", h("p.empty.muted", "Loading…"))];
  const cards = new Map();
  let [wanted, latest] = [PAGE, 0];
  const showMore = action("Show more", () => ((wanted += PAGE), refresh()));
  showMore.hidden = true;

  /** New items go last, so that nothing moves under the pointer. A reworded item is a new one. */
  async function refresh() {
    const mine = ++latest;
    const { items, next } = await getMany("review", {}, wanted);
    const waiting = new Map(items.map((item) => [wording(item), item]));
    if (mine !== latest) return waiting;
    for (const [key, shown] of cards) {
      if (waiting.has(key)) continue;
      if (shown.isOpen()) shown.close("Changed, or settled elsewhere", "plain");
      cards.delete(key);
    }
    for (const [key, item] of waiting) {
      if (cards.has(key)) continue;
      cards.set(key, { ...card(item, requireUnchanged), id: item.id });
      queue.append(cards.get(key).element);
    }
    const advice =
      "Proposed tasks, agents' rules, changed checks, conflicts and violations wait here for your word.";
    fill(message, items.length === 0 && h("div.card", empty("Nothing awaits you", advice)));
    [queue.hidden, showMore.hidden] = [queue.children.length === 0, next === null];
    return waiting;
  }

  /** An agent may reword its proposal while the operator reads it. */
  async function requireUnchanged(item) {
    if ((await refresh()).has(wording(item))) return;
    throw new Problem("Nothing was done: this item has changed, or was settled elsewhere.");
  }

  async function load() {
    await refresh();
    const { item } = route().filters;
    if (item) [...cards.values()].find((shown) => shown.id.startsWith(item))?.element.focus();
  }

  const top = heading("Review", "What only you can decide. Each answer is recorded in the ledger.");
  return { content: [top, queue, message, showMore], load, refresh };
}

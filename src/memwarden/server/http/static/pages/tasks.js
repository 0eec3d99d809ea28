// The task list, and one task with its check and history.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { choice, filterBar, searchBox } from "../lib/filters.js";
import { number } from "../lib/format.js";
import { pagedList } from "../lib/list.js";
import { here, link } from "../lib/route.js";
import {
  badge,
  diff,
  empty,
  entryLink,
  facts,
  heading,
  linked,
  notice,
  section,
  steps,
  when,
} from "../lib/widgets.js";

const MEANINGS = {
  proposed: "An agent's idea. No agent may work on it until you approve it.",
  open: "Approved, and not started.",
  started: "An agent is working on it.",
  blocked: "The agent could not finish it.",
  review: "The agent has handed it to you.",
  done: "",
  unverified: "Ticked in the file, with no passing run of its check.",
  regressed: "It was done, and its check now fails.",
};
const BASES = {
  named_check: ["Its check passed", "The server ran your check, on tests that you had accepted."],
  red_to_green: ["Red to green", "The server saw its check fail during this task, and then pass."],
  operator: ["On a person's word", "A person said so."],
};
const AWAITING = ["proposed", "blocked", "review"];

function row(shown) {
  return h(
    "a.row",
    { href: here({ task: shown.id }) },
    badge(shown.status),
    h(
      `div.what.${shown.parent ? "subtask" : ""}`,
      h("div.line", shown.title),
      shown.check && h("div.line.muted", h("code", shown.check)),
      shown.note && h("div.line.small", shown.note),
    ),
    h(
      "span.small",
      "accepted_check" in shown ? badge("check changed", "warn") : BASES[shown.basis]?.[0],
    ),
  );
}

export function tasks() {
  const problem = h("div", { hidden: true });
  const list = pagedList({
    path: "tasks",
    style: "tasks",
    columns: ["Status", "Task and check", "Why it is done"],
    row,
    whenEmpty: ({ file }) =>
      empty(
        "No tasks yet",
        `Add a line such as \`- [ ] Fix the login\` to ${file}, or let an agent propose one.`,
      ),
    onPage(page) {
      status.offer(
        Object.fromEntries(
          Object.keys(MEANINGS).map((s) => [s, `${s} (${number(page.counts[s] ?? 0)})`]),
        ),
      );
      fill(problem, page.problem && notice("warn", page.problem));
      problem.hidden = !page.problem;
    },
  });
  const status = choice("status", "Status", "All statuses", Object.keys(MEANINGS), list.reload);
  const top = heading(
    "Tasks",
    "An agent finishes one only when the server's own run of its check passes.",
  );
  const filters = filterBar(searchBox("Search tasks", list.reload), status);
  return {
    content: [top, problem, filters, list.element],
    load: list.reload,
    refresh: list.refresh,
  };
}

function change(line) {
  return [
    h(
      "div",
      h("code", line.tool),
      " ",
      badge(line.outcome),
      " ",
      line.code && h("code.muted", line.code),
    ),
    h("div.small", entryLink(line.entry), ` · ${line.agent} · `, when(line.at)),
  ];
}

function check({ check: now, accepted_check: accepted }) {
  if (accepted === undefined) return now ? h("pre", now) : h("p.muted", "It names none.");
  const sides = [accepted && `- ${accepted}`, now && `+ ${now}`].filter(Boolean);
  return [notice("warn", "This is not the line that you accepted."), diff(sides.join("\n"))];
}

function render({ task: shown, changes }) {
  const meaning = BASES[shown.basis]?.[1] ?? MEANINGS[shown.status];
  const run = changes.find((line) => line.payload?.runs?.length)?.payload.runs.at(-1);
  const awaits = AWAITING.includes(shown.status) || "accepted_check" in shown;
  return [
    h(
      "div.stack.close",
      h("p.lead.text", shown.title),
      h("div.actions", badge(shown.status), h("span.muted", meaning)),
    ),
    awaits &&
      h(
        "div.actions",
        h("a.button", { href: link("review", { item: shown.id }) }, "Decide in Review"),
      ),
    section("The agent's note", shown.note && h("p.text", shown.note)),
    section("Check", check(shown)),
    section(
      "The last run",
      run && [h("p.text", run.result), h("pre", { tabindex: 0 }, run.output)],
    ),
    section(
      "About",
      facts([
        ["Section", shown.section],
        ["Subtask of", shown.parent && linked(shown.parent)],
      ]),
    ),
    section("History, newest first", steps(changes, change)),
  ];
}

export const task = { load: (id) => get(`tasks/${id}`), render };

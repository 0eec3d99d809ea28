// The task list, and one task with its check and history.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { choice, filterBar, searchBox } from "../lib/filters.js";
import { count, number } from "../lib/format.js";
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
  red_to_green: ["Red to green", "The server saw a test fail before this work, and pass after it."],
  no_regression: [
    "Weaker basis",
    "The weaker basis: the accepted tests still pass, but no test shows the change.",
  ],
  operator: ["On a person's word", "A person said so."],
};
const AWAITING = ["proposed", "blocked", "review"];

function basis(shown) {
  const label = BASES[shown.basis]?.[0];
  return shown.basis === "no_regression" ? badge(label, "warn") : label;
}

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
      "div.small",
      h("div", "accepted_check" in shown ? badge("check changed", "warn") : basis(shown)),
      shown.passed_at && h("div", when(shown.passed_at)),
      shown.flags.length > 0 && badge(count(shown.flags.length, "flag"), "bad"),
    ),
  );
}

export function tasks() {
  const problem = h("div.stack.close", { hidden: true });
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
      const warnings = [page.problem, ...page.warnings].filter(Boolean);
      fill(problem, ...warnings.map((warning) => notice("warn", warning)));
      problem.hidden = warnings.length === 0;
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

function flag({ kind, where, text }) {
  return h(
    "div.stack.close",
    h("div.actions", badge(kind, "bad"), where && h("code.text", where)),
    h("p.text", text),
  );
}

function lastPass({ passed_at: at, passed_tree: tree, tree_changed: changed }) {
  return facts([
    ["When", at && when(at)],
    ["On tree", tree && h("code", tree.slice(0, 8))],
    ["Since then", changed !== undefined && `The tree has ${changed ? "" : "not "}changed.`],
  ]);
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
    section("Flags", shown.flags.map(flag)),
    section("The agent's own new tests", shown.own_tests && h("pre", shown.own_tests.join("\n"))),
    section("Check", check(shown)),
    section("It passed", lastPass(shown)),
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

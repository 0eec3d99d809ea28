// Outcomes over time, as stacked bars. A bar opens its part of the ledger.

import { h } from "../lib/dom.js";
import { dayAndTime, duration, number, percent, shortTime, sum } from "../lib/format.js";
import { link } from "../lib/route.js";
import { toneOf } from "../lib/widgets.js";

const OUTCOMES = { ALLOW: "Allowed", BLOCK: "Blocked", VIOLATION: "Violations" };

export function legend() {
  return h(
    "ul.legend",
    Object.entries(OUTCOMES).map(([outcome, label]) => h(`li.${toneOf(outcome)}`, label)),
  );
}

const timeOf = (at, seconds) => (seconds < 60 ? shortTime(at) : dayAndTime(at));

/** A round number that is at least `most`, and whose half is whole. */
function scaleFor(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  return 2 * unit * Math.ceil(most / 2 / unit);
}

function bar({ at, outcomes }, seconds, top) {
  const present = Object.keys(OUTCOMES).filter((outcome) => outcomes[outcome] > 0);
  if (present.length === 0) return h("div.bar");
  const until = new Date(Date.parse(at) + seconds * 1000 - 1).toISOString().replace("Z", "999Z");
  const title = [
    timeOf(at, seconds),
    ...present.map((o) => `${OUTCOMES[o]}: ${number(outcomes[o])}`),
  ].join("\n");
  return h(
    "a.bar",
    { href: link("ledger", { since: at, until }), title, tabindex: -1 },
    present.map((outcome) =>
      h(`span.${toneOf(outcome)}`, { "--share": percent(outcomes[outcome], top) }),
    ),
  );
}

export function timeline({ buckets, step_seconds: seconds }) {
  const top = scaleFor(Math.max(1, ...buckets.map((bucket) => sum(bucket.outcomes))));
  const [first, last] = [buckets[0], buckets.at(-1)].map((bucket) => timeOf(bucket.at, seconds));
  return h(
    "figure.timeline",
    { "aria-label": `Outcomes from ${first} to ${last}` },
    h(
      "div.scale",
      { "aria-hidden": "true" },
      [top, top / 2, 0].map((value) => h("span", number(value))),
    ),
    h(
      "div.bars",
      buckets.map((bucket) => bar(bucket, seconds, top)),
    ),
    h(
      "figcaption.times",
      h("span", first),
      h("span", `Each bar is ${duration(seconds)}`),
      h("span", last),
    ),
  );
}

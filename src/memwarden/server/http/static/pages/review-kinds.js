// What each kind of review item is called, and what its answers do.

import { badge } from "../lib/widgets.js";

const RULE = {
  tone: "info",
  approve: ["Confirm", "Confirmed"],
  reject: ["Retract", "Retracted"],
  effect: "Once confirmed it is your word, and no agent can replace or hide it.",
};

/** An answer is its button's label, and the word that it leaves on the card. */
const KINDS = {
  violation: {
    tone: "bad",
    approve: ["Acknowledge", "Acknowledged"],
    effect: "It stays in the ledger. Until you acknowledge it, `audit verify` fails.",
  },
  fault: { tone: "bad" },
  signer: {
    tone: "warn",
    approve: ["Adopt the key", "Adopted"],
    effect: "Adopt it only if it is yours: what it signed will be trusted.",
  },
  tests: {
    tone: "warn",
    approve: ["Accept the change", "Accepted"],
    reject: ["Reject", "Rejected"],
    effect: "Accepted files judge every task from now on. Rejecting does not undo the edit.",
  },
  "check line": {
    tone: "warn",
    approve: ["Accept the change", "Accepted"],
    reject: ["Put it back", "Put back"],
    effect: "The check decides when the task is done.",
  },
  command: {
    tone: "warn",
    approve: ["Allow", "Allowed"],
    reject: ["Refuse", "Refused"],
    effect: "Agents may then have this exact line run as evidence.",
  },
  purge: {
    tone: "warn",
    approve: ["Erase for good", "Erased"],
    reject: ["Keep", "Kept"],
    effect: "A purge cannot be undone.",
  },
  conflict: {
    tone: "warn",
    approve: ["Keep the later", "Superseded"],
    reject: ["Keep both", "Both kept"],
    effect: "To keep only the earlier one, open the later one and forget it.",
  },
  attack: {
    tone: "warn",
    approve: ["Retract it", "Retracted"],
    reject: ["Dismiss the attacks", "Dismissed"],
    effect: "A retracted memory is hidden from agents, and you can restore it.",
  },
  decision: RULE,
  constraint: RULE,
  "proposed task": {
    tone: "info",
    approve: ["Approve", "Approved"],
    reject: ["Reject", "Rejected"],
    effect: "Approving opens it for work. Rejecting takes it out of the task file.",
  },
  task: {
    tone: "info",
    approve: ["Mark done", "Done"],
    reject: ["Reopen", "Reopened"],
    effect: "It would be done on your word, with no check run.",
  },
};

export function kindOf(item) {
  const attacked = item.kind === "conflict" && item.approve.startsWith("retract");
  const anyOther = { ...KINDS["proposed task"], effect: `Approve to ${item.approve}.` };
  return KINDS[attacked ? "attack" : item.kind] ?? anyOther;
}

export const kindBadge = (item) => badge(item.kind, kindOf(item).tone);

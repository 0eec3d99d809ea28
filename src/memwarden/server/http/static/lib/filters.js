// Controls that keep their value in the address.

import { h } from "./dom.js";
import { route, setFilter } from "./route.js";

const TYPING_MS = 250;

export const PERIODS = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};

export function searchBox(label, onChange) {
  const value = route().filters.q;
  const box = h("input", { type: "search", placeholder: label, "aria-label": label, value });
  let timer;
  box.addEventListener("input", () => {
    setFilter("q", box.value.trim());
    clearTimeout(timer);
    timer = setTimeout(() => box.isConnected && onChange(), TYPING_MS);
  });
  return box;
}

/** `options` is a list of values, or a map of values to labels. `unset` labels having no value. */
export function choice(name, label, unset, options, onChange) {
  const select = h("select", { "aria-label": label });
  const mark = () => select.classList.toggle("chosen", select.value !== "");

  select.offer = (offered) => {
    const labels = new Map(
      Array.isArray(offered) ? offered.map((v) => [v, v]) : Object.entries(offered),
    );
    const value = route().filters[name] ?? "";
    if (value && !labels.has(value)) labels.set(value, value);
    const all = [["", unset], ...labels];
    if (String(all) === String([...select.options].map((option) => [option.value, option.text])))
      return;
    select.replaceChildren(...all.map(([each, text]) => h("option", { value: each }, text)));
    select.value = value;
    mark();
  };
  select.offer(options);
  select.addEventListener("change", () => {
    setFilter(name, select.value);
    mark();
    onChange();
  });
  return select;
}

export const filterBar = (...controls) => h("div.filters", { role: "search" }, controls);

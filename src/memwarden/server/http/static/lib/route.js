// The address holds the page, its filters and the open detail: #/ledger?outcome=BLOCK&entry=12

const DETAILS = ["entry", "memory", "task"];

export function route(url = location.href) {
  const [, page, query] = new URL(url).hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const given = [...new URLSearchParams(query)];
  return {
    page: page || "overview",
    filters: Object.fromEntries(given.filter(([name]) => !DETAILS.includes(name))),
    detail: given.find(([name]) => DETAILS.includes(name)),
  };
}

export function link(page, parameters = {}) {
  const query = String(
    new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)),
  );
  return `#/${page}${query && "?"}${query}`;
}

/** This page with these filters, and a detail such as { entry: 12 } open over it. */
export function here(detail = {}) {
  const { page, filters } = route();
  return link(page, { ...filters, ...detail });
}

export function setFilter(name, value) {
  const { page, filters } = route();
  history.replaceState(null, "", link(page, { ...filters, [name]: value }));
}

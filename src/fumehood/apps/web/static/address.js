// The console's addresses. The query picks the view, which leaves the fragment to the report's own links.

export const scanAddress = (id) => `/?scan=${encodeURIComponent(id)}`;
export const replayAddress = (id) => `${scanAddress(id)}&replay`;

export function go(address) {
  history.pushState(null, "", address);
  scrollTo(0, 0);
  dispatchEvent(new PopStateEvent("popstate"));
}

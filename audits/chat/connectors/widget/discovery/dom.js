// Walking a page through its shadow roots, as Playwright's selectors do.
const parentOf = (node) => node.parentElement ?? node.getRootNode().host ?? null;
const lineage = (element) => (element ? [element, ...lineage(parentOf(element))] : []);
const holds = (outer, element) => lineage(element).includes(outer);
const commonAncestor = (one, other) => lineage(one).find((outer) => holds(outer, other));
const below = (root) =>
  [...(root.shadowRoot ? below(root.shadowRoot) : [])].concat(
    ...[...root.querySelectorAll("*")].map((one) => (one.shadowRoot ? [one, ...below(one.shadowRoot)] : one)),
  );
const styleOf = (element) => getComputedStyle(element);
const boundsOf = (element) => element.getBoundingClientRect();
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const isFloating = (element) => lineage(element).some((one) => styleOf(one).position === "fixed");

// A closed chat is often only transparent, or moved off the screen. Text for screen readers is a pixel wide.
const isSeen = (element) => {
  if (styleOf(element).display === "contents") return isSeen(parentOf(element));
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const { width, height, right, left } = boundsOf(element);
  return width > 1 && height > 1 && right > 0 && left < innerWidth;
};
const isInReach = (element) =>
  isSeen(element) && (boundsOf(element).top < innerHeight || !isFloating(element));

// "chatWindow__toggle" becomes "chat window toggle", so that words are matched from their start.
const spaced = (text) => text.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[^\p{L}\d]+/gu, " ").toLowerCase();
const words = (list) => {
  const pattern = new RegExp(`(?:^| )(?:${list.trim().split(/\s+/).join("|").replaceAll("_", " ").replaceAll("$", "(?: |$)")})`);
  return (text) => pattern.test(spaced(text));
};
const HINTS = /^(id|class|role|name|title|alt|part|placeholder|aria-(label|placeholder|controls)|data-(test.*|id|placeholder))$/;
const hintsOf = (element) =>
  [element.localName, ...[...element.attributes].filter(({ name }) => HINTS.test(name)).map(({ value }) => value)].join(" ");

// Selectors for an element, with those first that are likeliest to hold on another day and in another language.
const isState = words(`
  active open closed hidden visible show hide focus hover disabled enabled empty selected first last latest new$ top$
  bottom$ enter entry animat fade transition`);
const isGenerated = (value) => /\d|^(css|sc|jsx|svelte)-|[^\w -]/.test(value.replace(/n8n|i18n|a11y/, ""));
const WORDED = ["aria-label", "title", "placeholder", "alt"];

// Each feature is a simple selector that the element matches. `isWanted` knows the words that suit its job.
const featuresOf = (element, isWanted) => {
  const features = [{ css: CSS.escape(element.localName), cost: element.localName.includes("-") ? 2 : 6, value: element.localName }];
  const add = (css, value, cost) =>
    features.push({ css, value, cost: cost + 6 * isState(value) + 5 * isGenerated(value) });
  for (const name of element.classList) add(`.${CSS.escape(name)}`, name, 3);
  for (const { name, value } of element.attributes) {
    if (!/^[\w-]+$/.test(name) || value.length > 60 || /[\n\\"]/.test(value)) continue;
    const css = `[${name}="${value}"]`;
    if (name === "id") value && !/\d/.test(value) && add(`#${CSS.escape(value)}`, value, 1);
    else if (WORDED.includes(name)) add(css, value, 6);
    else if (/^data-|^(role|name|part|type|contenteditable|aria-(busy|roledescription))$/.test(name) && !/\d/.test(value))
      add(css, /^(data|aria)-/.test(name) ? `${name} ${value}` : value, name.startsWith("data-test") ? 2 : 4);
  }
  return cheapestFirst(features.map((one) => ({ ...one, telling: isWanted(one.value), cost: one.cost + 3 * !isWanted(one.value) })));
};
const cheapestFirst = (options) => options.toSorted((a, b) => a.cost - b.cost || a.css.length - b.css.length);

// An option is `css` for the element itself, and perhaps `within` for one of its ancestors.
const written = ({ within, css }) => (within ? `${within} ${css}` : css);
const matching = ({ within, css }, elements) =>
  elements.filter((one) => one.matches(css) && (!within || lineage(parentOf(one)).some((outer) => outer.matches(within))));
const combined = (outer, own) =>
  outer.flatMap((first) => own.map((second) => ({ within: first.css, css: second.css, cost: first.cost + second.cost, telling: first.telling || second.telling })));

const byPosition = (element) =>
  lineage(element)
    .slice(0, -1)
    .reverse()
    .map((one) => `${CSS.escape(one.localName)}:nth-of-type(${[...one.parentNode.children].filter((other) => other.localName === one.localName).indexOf(one) + 1})`)
    .join(" > ");

const selectorsOf = (element, isWanted) => {
  const everything = below(document);
  const own = featuresOf(element, isWanted).filter(({ css }) => !["div", "span"].includes(css)).slice(0, 6);
  const outer = lineage(element).slice(1, -2).flatMap((one) => featuresOf(one, isWanted).slice(0, 2));
  // A class such as "flex" may be unique today by chance.
  const weighed = [...own, ...combined(outer, own)].map((one) => ({ ...one, cost: one.cost + 5 * !one.telling }));
  const options = cheapestFirst(weighed).slice(0, 80);
  const unique = options.filter((option) => matching(option, everything).length === 1);
  return [...unique.slice(0, 10).map(written), byPosition(element)];
};

// A button that is pressed whenever it shows needs its words, as another may later have the same class or place.
const namedSelectorsOf = (element, isWanted) => {
  const name = tidy(element.textContent);
  if (!name || !element.innerText || /["\\]/.test(name)) return selectorsOf(element, isWanted);
  const [best] = featuresOf(element, isWanted);
  const named = [best.css, ...selectorsOf(element, isWanted)].map((css) => `${css}:has-text("${name}")`);
  return best.css.startsWith("#") ? [best.css, ...named] : named;
};

// Watches one exchange, to learn which elements hold the agent's words and which show that it is working.
const namesAgent = words("bot$ agent assistant ai$ operator incoming received response reply answer host$ left$");
const namesCustomer = words("user customer client visitor guest human outgoing sent$ own$ me$ self right$");
const namesMessage = words("messag msg bubble text$ content markdown");
const namesWork = words("typing load busy thinking spinner dots? pending progress waiting writing generating streaming");
const namesAside = words("time date status meta author sender avatar name$");
const PROSE = "p, li, ul, ol, dl, dt, dd, h1, h2, h3, h4, h5, h6, pre, blockquote, table, thead, tbody, tr, td, th";
const FEWEST_WORDS = 4; // Fewer may be a name, a time or "Sending".

const textNodes = (root) =>
  [root, ...below(root)]
    .flatMap((one) => [...one.childNodes, ...(one.shadowRoot?.childNodes ?? [])])
    .filter((node) => node.nodeType === Node.TEXT_NODE && tidy(node.data) && isSeen(parentOf(node)));
const wordCount = (text) => text.match(/\p{L}{2,}/gu)?.length ?? 0;
const isPainted = (element) => {
  const { backgroundColor, backgroundImage } = styleOf(element);
  return backgroundColor !== "rgba(0, 0, 0, 0)" || backgroundImage !== "none";
};

const watch = (firstBox, message) => {
  // A widget may replace its box, but hardly what lies around it.
  const around = lineage(firstBox);
  const panelOf = (element) => around.find((outer) => holds(outer, element));
  const isInBox = (element) => lineage(element).some((one) => one.matches(BOX));
  const earlier = new Map(textNodes(document.body).map((node) => [node, node.data]));

  const findEcho = () => {
    const repeats = below(document.body).filter((one) => tidy(one.textContent).includes(message) && isSeen(one) && !isInBox(one));
    const innermost = repeats.filter((one) => !repeats.some((other) => other !== one && holds(one, other)) && !one.querySelector(BOX));
    // The agent may quote the message, and a list of conversations may be titled with it.
    const distance = (one) => tidy(one.textContent).length + around.indexOf(panelOf(one));
    return innermost.sort((a, b) => distance(a) - distance(b))[0];
  };

  const newBlocks = (echo) => {
    const redrawn = [...earlier].filter(([node]) => !node.isConnected).map(([, text]) => text);
    const isOld = (node) => {
      const place = redrawn.indexOf(node.data);
      return earlier.get(node) === node.data || (place >= 0 && redrawn.splice(place, 1));
    };
    const blocks = new Map();
    for (const node of textNodes(panelOf(echo)).filter((one) => !isOld(one))) {
      const row = lineage(parentOf(node)).filter((one) => !holds(one, echo));
      const isControl = row.some((one) => one.matches(`button, [role=button], ${BOX}`));
      if (!row.length || isControl || holds(echo, row[0]) || tidy(node.data) === message) continue;
      const block = row.find((one) => !one.matches(PROSE) && styleOf(one).display !== "inline") ?? row.at(-1);
      blocks.set(block, `${blocks.get(block) ?? ""} ${node.data}`);
    }
    const isWork = (block, text) =>
      wordCount(text) < 8 && lineage(block).some((one) => !holds(one, echo) && namesWork(hintsOf(one)));
    return [...blocks].filter(([block, text]) => wordCount(text) && !hasPointer(block) && !isWork(block, text));
  };

  const replyBlocks = (echo, acceptsShort) => {
    const blocks = newBlocks(echo);
    const long = blocks.filter(([, text]) => wordCount(text) >= FEWEST_WORDS);
    const short = blocks.filter(([block, text]) => !namesAside(hintsOf(block)) && !/\d[:.]\d\d/.test(text));
    return long.length || !acceptsShort ? long : short;
  };

  // The widest element that adds no name or time, so that a later answer's list or table lies inside it too.
  const bubbleOf = (block, echo) => {
    const outer = block.parentElement;
    if (isPainted(block) || !outer || holds(outer, echo) || around.includes(outer)) return block;
    return tidy(outer.innerText) === tidy(block.innerText) ? bubbleOf(outer, echo) : block;
  };

  const selectorOf = (bubble, echo, everything) => {
    const log = commonAncestor(bubble, echo);
    const rowOf = (element) => lineage(element).slice(0, lineage(element).indexOf(log));
    const [agents, customers] = [rowOf(bubble), rowOf(echo)];
    const lasting = (one, isWanted) => featuresOf(one, isWanted).filter(({ css }) => !css.startsWith("#"));
    const own = lasting(bubble, (text) => namesMessage(text) || namesAgent(text)).slice(0, 8);
    const marks = (row, other, isWanted) =>
      cheapestFirst(row.flatMap((one) => lasting(one, isWanted))).filter(({ css }) => !other.some((one) => one.matches(css)));
    const notCustomers = marks(customers, agents, namesCustomer).slice(0, 4);
    const without = (features) =>
      features.flatMap((one) => notCustomers.map((mark) => ({ css: `${one.css}:not(${mark.css})`, cost: one.cost + mark.cost })));
    const rowFeatures = agents.slice(1).flatMap((one) => lasting(one, namesMessage).slice(0, 3));
    const frames = lineage(log).slice(0, 5).flatMap((one) => featuresOf(one, (text) => namesChat(text) || namesMessage(text)).slice(0, 2));
    const plain = [...own, ...without(own)];
    const options = [...plain, ...combined([...marks(agents.slice(1), customers, namesAgent), ...without(rowFeatures)], own), ...combined(frames, plain)];
    const panel = panelOf(echo);
    const [agentRow, customerRow] = [agents.at(-1), customers.at(-1)];
    const fits = (option, mayEcho) =>
      matching(option, everything).every((one) => {
        if (!holds(panel, one) || holds(one, log)) return false;
        if (holds(customerRow, one)) return mayEcho && tidy(one.innerText) === message;
        // Beside the bubble, it may match the same answer's other bubbles, but no wrapper, name or time.
        const isAlike = lineage(one).length === lineage(bubble).length && one.localName === bubble.localName && !namesAside(hintsOf(one));
        return !holds(agentRow, one) || holds(bubble, one) || isAlike;
      });
    // The connector leaves out the customer's own words, so a selector that cannot tell the two apart will do.
    const sorted = cheapestFirst(options).slice(0, 300);
    return sorted.find((one) => fits(one, false)) ?? sorted.find((one) => fits(one, true));
  };

  const shownFeatures = () => {
    // Dots that pulse are transparent now and then, which Playwright still counts as shown.
    const isShown = (one) => one.checkVisibility({ visibilityProperty: true }) && boundsOf(one).width && boundsOf(one).height;
    const shown = below(document.body).filter(isShown);
    return new Map(shown.flatMap((one) => featuresOf(one, namesWork).map((feature) => [feature.css, { ...feature, element: one }])));
  };
  const atRest = shownFeatures();
  const passing = new Map();
  const look = () => {
    for (const [css, feature] of shownFeatures()) {
      if (atRest.has(css)) continue;
      const isMoving = feature.element.getAnimations().some((one) => one.effect.getTiming().iterations === Infinity);
      passing.set(css, { ...feature, isMoving, panel: panelOf(feature.element), looks: (passing.get(css)?.looks ?? 0) + 1 });
    }
  };

  return {
    read(acceptsShort) {
      look();
      const echo = findEcho();
      const reply = echo ? replyBlocks(echo, acceptsShort).map(([, text]) => tidy(text)).join("\n") : "";
      return { echoed: Boolean(echo), reply };
    },
    messages() {
      const [echo, everything, found] = [findEcho(), below(document), []];
      for (const [block] of echo ? replyBlocks(echo, true) : []) {
        if (found.some((option) => matching(option, lineage(block)).length)) continue;
        const option = selectorOf(bubbleOf(block, echo), echo, everything);
        if (!option) return null;
        found.push(option);
      }
      return found.map(written).join(", ") || null;
    },
    busy() {
      const [now, panel] = [shownFeatures(), panelOf(findEcho())];
      const marks = [...passing.values()].filter(
        (one) => !now.has(one.css) && holds(panel, one.panel) && (namesWork(one.value) || (one.isMoving && /^\.(?!.*-\d)/.test(one.css))),
      );
      return marks.sort((a, b) => namesWork(b.value) - namesWork(a.value) || b.looks - a.looks || a.cost - b.cost).map(({ css }) => css);
    },
  };
};

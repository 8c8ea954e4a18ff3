// The controls that may open a chat, take its message and send it. Each list has the likeliest first.
const namesChat = words(`
  chat webchat livechat bot$ messenger messaging conversation assistant keskustel avustaja konversation
  чат розмов помічник асистент`);
const invitesWords = words(`
  messag ask$ question type$ write reply prompt compos viesti kysy kirjoita meddeland fråga skriv повідомлен запита напиш введіть`);
const offersHelp = words("launcher help support ask$ apua tuki kysy asiakaspalvelu hjälp fråga kundtjänst допомог підтримк");
const opensConversation = words("new_conv new_chat send_us ask$ chat_with chat_now uusi_kesk ny_chatt");
const begins = words("start begin aloita почати розпочати");
const onlyBegins = (name) => /^(get started|starta?|begin|aloita|(роз)?почати)$/.test(spaced(name).trim());
const sends = words("send submit lähetä skicka надісл відправ");
const searches = words("search haku hae$ sök пошук q$");
const doesSomethingElse = words(`
  cart basket bag$ checkout wishlist buy$ order$ scroll to_top whatsapp accessib cookie consent close minimi dismiss
  attach upload file emoji mic$ microphone voice record reset clear`);
const isTeaser = words("tooltip teaser popup greeting badge");
const namesCookies = words("cookie eväste kakor кукі");
const declines = words("reject decline deny refuse necessary essential hylkää kiellä välttämättöm avvisa neka nödvändig відхил необхідн");
const accepts = words("accept allow agree ok$ got_it hyväksy salli godkänn tillåt acceptera прийня дозвол погодж");

const BOX = "textarea, input:not([type]), input[type=text], [contenteditable]:not([contenteditable=false])";
const BUTTON = "button, [role=button], input[type=button], input[type=submit], a";
const MOST_OFFERED = 4;

const nameOf = (element) => tidy(element.innerText || element.ariaLabel || element.title || element.value);
const innerHints = (element) => [nameOf(element), ...[element, ...below(element).slice(0, 12)].map(hintsOf)].join(" ");
const outerHints = (element) => lineage(element).slice(0, -2).map(hintsOf).join(" ");
const leavesPage = (element) => /^(?!#|javascript:)./.test(element.closest("a[href]")?.getAttribute("href") ?? "");
const hasPointer = (element) => Boolean(element) && styleOf(element).cursor === "pointer";
const buttonsIn = (root) =>
  below(root).filter(
    (one) => (one.matches(BUTTON) || one.onclick || (hasPointer(one) && !hasPointer(parentOf(one)))) && isInReach(one) && !leavesPage(one),
  );
const offered = (elements, scoreOf, isWanted, selectors = selectorsOf) =>
  elements
    .map((element) => ({ element, score: Number(scoreOf(element)) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_OFFERED)
    .map(({ element, score }) => ({ score, name: nameOf(element), selectors: selectors(element, isWanted) }));

const isInCorner = (element) => {
  const { left, right, top, width, height } = boundsOf(element);
  const isAtSide = left < innerWidth * 0.15 || right > innerWidth * 0.85;
  return isAtSide && top > innerHeight * 0.6 && width < 320 && height < 130 && isFloating(element);
};

// What a frame's own document cannot know of its place on the page.
const describeFrame = (frame) => ({
  seen: isInReach(frame),
  inCorner: isInCorner(frame),
  floating: isFloating(frame),
  hints: `${outerHints(frame)} ${frame.getAttribute("src")?.split("?")[0] ?? ""}`,
});

const hasLogAbove = (box) => {
  const place = boundsOf(box);
  const isLog = (one) => {
    const { top, left, right, height } = boundsOf(one);
    if (top >= place.top || left > place.left + 80 || right < place.right - 80 || holds(one, box)) return false;
    return one.matches("[role=log], [role=feed]") || (height > 80 && /auto|scroll/.test(styleOf(one).overflowY));
  };
  return below(lineage(box).slice(0, 8).at(-1)).some(isLog);
};

// The score counts the signs of a chat, of which a box needs several before anything is typed into it.
const boxes = (frame) => {
  const isCandidate = (one) =>
    one.matches(BOX) && !one.readOnly && isInReach(one) && !searches(hintsOf(one)) && !one.closest("search, [role=search]");
  const signs = (box) =>
    namesChat(`${outerHints(box)} ${frame.hints} ${document.title}`) +
    invitesWords(`${hintsOf(box)} ${box.labels?.[0]?.innerText ?? ""}`) +
    hasLogAbove(box);
  return offered(below(document).filter(isCandidate), signs, (text) => namesChat(text) || invitesWords(text) || /input/i.test(text));
};

const launchers = (frame) => {
  const score = (button) => {
    const own = innerHints(button);
    const isNamed = namesChat(own);
    if (button.form?.elements.length > 1 || nameOf(button).length > 60 || (!isNamed && doesSomethingElse(own))) return 0;
    const isInChat = namesChat(`${outerHints(button)} ${frame.hints}`);
    const isPlaced = frame.inCorner || isInCorner(button);
    // Words that say nothing of a chat or of help belong to some other button.
    if (!isNamed && !(isPlaced && (isInChat || offersHelp(own) || !/\p{L}{2}/u.test(button.innerText ?? "")))) return 0;
    // A teaser beside the launcher may open the chat too, but it is not always there.
    return 2 * isNamed + 2 * isPlaced + isInChat + offersHelp(own) - 1.5 * isTeaser(hintsOf(button));
  };
  return offered(buttonsIn(document), score, (text) => namesChat(text) || /launch|toggle/i.test(text));
};

// Some chats open on a welcome screen, with a button such as "New conversation".
const starters = (frame) => {
  const score = (button) => {
    const name = nameOf(button);
    const isInChat = namesChat(`${outerHints(button)} ${frame.hints}`);
    // "Start" may also begin a subscription, so its own words or its place must say that it begins a chat.
    if (button.form || onlyBegins(name)) return !button.form && isInChat;
    const isAboutChat = opensConversation(name) || (begins(name) && namesChat(name));
    return isAboutChat && (isInChat || frame.floating || isFloating(button));
  };
  return offered(buttonsIn(document), score, (text) => begins(text) || opensConversation(text), namedSelectorsOf);
};

// Offers and terms are accepted too, so only a notice that lies over the page and names cookies is answered.
const consents = (frame) => {
  const liesOverPage = (element) =>
    frame.floating || isFloating(element) || lineage(element).some((one) => one.matches("dialog, [role=dialog], [role=alertdialog]"));
  const isNotice = (one) =>
    liesOverPage(one) && one.textContent.length < 3000 && !one.querySelector("main, nav") && namesCookies(`${hintsOf(one)} ${one.innerText}`);
  const isInBanner = (button) => lineage(button).slice(0, 6).some(isNotice);
  const score = (button) => {
    const name = nameOf(button);
    return name.length < 50 && (declines(name) ? 2 : Number(accepts(name))) * isInBanner(button);
  };
  return offered(buttonsIn(document), score, (text) => declines(text) || accepts(text), namedSelectorsOf);
};

const senders = (box) => {
  const place = boundsOf(box);
  const score = (button) => {
    const { top, bottom, left } = boundsOf(button);
    if (top > place.bottom + 70 || bottom < place.top || holds(button, box)) return 0;
    if (sends(innerHints(button))) return 2;
    const isIcon = !nameOf(button) && !doesSomethingElse(innerHints(button));
    return isIcon && left > place.left && left < place.right + 120 ? 1 + left / 1e5 : 0;
  };
  return offered(buttonsIn(lineage(box).slice(0, 5).at(-1)), score, sends);
};

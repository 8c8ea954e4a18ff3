// The text that a person can see in one document, and what its fields hold.
(sight) => () => {
  const roots = [document];
  for (const root of roots)
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const shown = (element) => element.checkVisibility({ visibilityProperty: true }) && !sight.isTuckedAway(element);
  const captchas = all(
    "iframe[src*=captcha]:not([src*=invisible]), iframe[src*='challenges.cloudflare'], .cf-turnstile, .h-captcha," +
      ".g-recaptcha:not(button, input, [data-size=invisible]), img[src*=captcha i], input[name*=captcha i]",
  );
  const stored = () => {
    try {
      return JSON.stringify([localStorage, sessionStorage]).length;
    } catch {
      return 0; // A sandboxed frame has no storage.
    }
  };
  const text = document.body?.checkVisibility() ? sight.textOf(document.body).trim() : "";
  return {
    title: document.title,
    is_parsed: document.readyState !== "loading",
    language: document.documentElement.lang ?? "",
    scrolled: [scrollX, scrollY],
    view: [visualViewport.offsetLeft, visualViewport.offsetTop, visualViewport.width, visualViewport.height],
    text,
    only_noscript: all("noscript").some((notice) => notice.innerText.trim() === text),
    stored: stored(),
    empty_fields: all("input, textarea").filter((field) => !field.value).map(sight.keyOf),
    fields: all("input, textarea")
      .filter((field) => field.value && !["checkbox", "radio", "submit", "button"].includes(field.type))
      .map((field) => [getComputedStyle(field).webkitTextSecurity === "disc" ? "password" : field.type, field.name || field.id, field.autocomplete, field.value]),
    asks_password: all("input[type=password]").some(shown),
    captcha: captchas.some(shown),
  };
}

// Describes a control that is about to be pressed, and watches the press. `describe` is describe.js.
// A press that begins while the control is busy is kept from the page whole, so repeating it sends nothing twice.
(describe) => (target, busy) => {
  const { element, role, name } = describe(target.closest("label")?.control ?? target);
  const KEY = Symbol.for("plumbline.press");
  const WATCHED_MILLISECONDS = 1000;
  window[KEY]?.listening.abort();
  const press = (window[KEY] = { listening: new AbortController(), withheld: false, clicked: false, changed: false });
  // With scripts off no listener runs, so there is no click to wait for.
  press.clicked = matchMedia("(scripting: none)").matches;
  const on = (type, handle) => addEventListener(type, handle, { capture: true, signal: press.listening.signal });

  // A ripple that is drawn inside the control is no result of the press.
  const changes = new MutationObserver((records) => {
    press.changed ||= records.some(({ target }) => target === element || !element.contains(target));
  });
  let begun = false;
  const hear = (event) => {
    if (!event.isTrusted || (event.key && !["Enter", " "].includes(event.key))) return;
    if (!begun) press.withheld = window === top && Boolean(element.closest(busy));
    begun = true;
    press.clicked ||= event.type === "click" || event.type === "keyup";
    if (press.withheld) {
      event.stopImmediatePropagation();
      event.preventDefault();
    } else if (event.type === "pointerup" || event.type === "keydown") {
      changes.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
      setTimeout(() => {
        changes.disconnect();
        press.listening.abort();
      }, WATCHED_MILLISECONDS);
    }
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "touchend", "click", "keydown", "keyup"])
    on(type, hear);
  on("invalid", () => (press.changed = true)); // The browser's own bubble is not in the document.

  const isCurrent = element.matches("[aria-pressed=true], [aria-selected=true], [aria-current]:not([aria-current=false])");
  const leavesBrowser = element.matches("a[href]") && !/^(https?|javascript):/.test(element.href);
  return {
    name,
    must_act: /^(button|link)$/.test(role) && !isCurrent && !leavesBrowser && window === top,
    busy: Boolean(element.closest(busy)),
  };
}

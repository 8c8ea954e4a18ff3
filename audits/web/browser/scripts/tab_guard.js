// Lets many Tab keys be sent at once. It checks the focus before each, and keeps from the page those that
// come after the search has ended. `tabbed` is tabbed.js. It returns what removes it.
(tabbed) => (search) => {
  const listening = new AbortController();
  let isKept = false;
  const hear = (event) => {
    if (event.key !== "Tab") return;
    if (event.type === "keydown") isKept = tabbed(search) !== "Tab";
    if (!isKept) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ["keydown", "keyup"]) addEventListener(type, hear, { capture: true, signal: listening.signal });
  return listening;
}

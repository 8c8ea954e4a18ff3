"use strict";

const toggle = document.querySelector(".menu-toggle");
toggle?.addEventListener("click", () => {
  toggle.setAttribute("aria-expanded", toggle.getAttribute("aria-expanded") !== "true");
});

function closeDropdowns(except) {
  for (const dropdown of document.querySelectorAll(".dropdown[open]")) {
    if (!dropdown.contains(except)) dropdown.open = false;
  }
}
document.addEventListener("click", (event) => closeDropdowns(event.target));

const headings = [...document.querySelectorAll("#result_list thead th")].map((cell) => cell.textContent.trim());
for (const cell of document.querySelectorAll("#result_list td")) cell.dataset.label = headings[cell.cellIndex];

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    await navigator.clipboard.writeText(field.value);
    button.textContent = button.dataset.done;
  });
}

// A page sends one form at a time. The limit frees a page whose request was stopped.
const PATIENCE = 15_000;
const DOUBLE_PRESS = 500;
let sentAt = -Infinity;
addEventListener("pageshow", () => (sentAt = -Infinity));
addEventListener(
  "submit",
  (event) => {
    if (event.target.getAttribute("method") !== "post") return;
    if (event.timeStamp - sentAt > PATIENCE) {
      sentAt = event.timeStamp;
      if (event.submitter?.dataset.slow) event.submitter.textContent = event.submitter.dataset.slow;
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
// The second half of a double click can land on the next page, whose button is in the same place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form) event.preventDefault();
});

// So can the second press of a key, which would judge an answer that nobody has read.
function isSecondPress(key) {
  const last = JSON.parse(sessionStorage.getItem("shortcut"));
  sessionStorage.setItem("shortcut", JSON.stringify({ key, at: Date.now() }));
  return last?.key === key && Date.now() - last.at < DOUBLE_PRESS;
}

// A control with aria-keyshortcuts answers to that key, unless the key is being typed into a field.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    closeDropdowns(null);
    if (event.target.matches("textarea")) event.target.blur();
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  if (event.key.length > 1) return; // Without Num Lock, the keypad's digits are arrows.
  // By position, so that the keys also work with a Cyrillic layout.
  const key = event.code.replace(/^(Key|Digit|Numpad)/, "");
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("button") && isSecondPress(key)) return;
  control.focus();
  control.click();
});

// A page that waits for background work replaces only its live parts, so that nothing typed is lost.
async function follow(pause) {
  if (!document.querySelector("[data-waiting]")) return;
  await new Promise((resolve) => setTimeout(resolve, pause));
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (response?.ok) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const typing = [...document.querySelectorAll("textarea")].some((field) => field.value);
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      // A part that is gone means that the page has become another one.
      if (!fresh && !typing) return location.reload();
      if (fresh && ("waiting" in part.dataset || fresh.textContent !== part.textContent)) part.replaceWith(fresh);
    }
  }
  follow(Math.min(pause * 1.3, 8000));
}
follow(1000);

"use strict";

// Where a second person must approve, the user's own drafts would stop the whole batch.
const others = document.querySelectorAll('input[name="revision"]:not([data-own])');
const boxes = others.length ? others : document.querySelectorAll('input[name="revision"]');
document.getElementById("tick-all")?.addEventListener("change", (event) => {
  for (const box of boxes) {
    box.checked = event.target.checked;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
});

const ticked = document.getElementById("ticked");
if (ticked) {
  const count = () => (ticked.value = document.querySelectorAll('input[name="revision"]:checked').length);
  ticked.form.addEventListener("input", count);
  count();
}

const timeline = document.querySelector("[data-timeline]");
if (timeline) {
  const days = [...timeline.closest("form").querySelectorAll('input[type="date"]')];
  const query = () => new URLSearchParams(days.map((day) => [day.name, day.value])).toString();
  const refresh = async () => {
    const asked = query();
    const response = await fetch(`${timeline.dataset.timeline}?${asked}`).catch(() => null);
    // No timeline is better than that of other dates.
    const html = response?.ok && !response.redirected ? await response.text() : "";
    if (asked === query()) timeline.innerHTML = html;
  };
  for (const day of days) day.addEventListener("input", refresh);
  if (days.some((day) => day.value !== day.defaultValue)) refresh();
}

// The server would ask for the reason too, but on a new page, where the ticks are gone.
for (const button of document.querySelectorAll('button[name="decision"]')) {
  button.addEventListener("click", () => {
    button.form.comment.required = button.value === "reject";
    for (const field of button.form.querySelectorAll(".record input")) field.required = button.value === "record";
  });
}

// Enter would press the form's first button, which only sends the drafts for approval.
document.querySelector(".record")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  event.currentTarget.querySelector("button").click();
});

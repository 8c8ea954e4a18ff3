// The key that brings the keyboard nearer to an element. Or else "there"; "pointed", when a list that keeps
// the focus has it as its choice; or "around", when Tab has been here before.
// Radio buttons, tabs and menus are entered once with Tab, and then walked with the arrow keys.
([element, visited]) => {
  let active = element.ownerDocument.activeElement;
  while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  const group = element.closest("[role=radiogroup], [role=tablist], [role=menu], [role=menubar], [role=listbox], [role=tree], [role=grid], [role=toolbar]");
  const steers =
    element.matches("[role=option], [role^=menuitem], [role=treeitem]") &&
    active?.matches("[role=combobox], [aria-autocomplete], [aria-activedescendant]") &&
    (!visited.size || active === group || active.ariaControlsElements?.some((list) => list.contains(element)));
  if (steers && active.ariaActiveDescendantElement === element) return "pointed";
  visited.arrows ??= (group ?? element.parentNode).querySelectorAll("[role]").length + 1;
  if (steers && visited.arrows-- > 0) return "ArrowDown";
  const sameRadios = element.type === "radio" && active?.type === "radio" && active.name === element.name;
  if (active === element || sameRadios || group?.contains(active)) return "there";
  const again = visited.has(active) && visited.last !== active;
  visited.add(active).last = active;
  visited.isAround ||= again && active !== element.ownerDocument.body;
  return visited.isAround ? "around" : "Tab";
}

// How far a page has got with drawing itself: whether it has scripts of its own to wait for, how many
// placeholders it shows for content that is still to come, and its size.
() => {
  const isInView = (element) => {
    const box = element.getBoundingClientRect();
    return box.width && box.bottom >= 0 && box.top < innerHeight &&
      element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  };
  const placeholders = document.querySelectorAll("[aria-busy=true], .is-loading, [class*=skeleton i]");
  return {
    scripted: Boolean(document.querySelector("script[src]")) && !matchMedia("(scripting: none)").matches,
    placeholders: [...placeholders].filter(isInView).length,
    size: document.getElementsByTagName("*").length,
  };
}

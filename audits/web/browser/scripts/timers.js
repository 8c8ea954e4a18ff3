// Runs before a page's own scripts and notes what they schedule, without changing it. It leaves a function
// that says whether the page has nothing to do by itself in the next so many milliseconds.
() => {
  const LATENESS = 30; // A timer that was due so recently may not have run yet.
  const LONGEST_LOOK = 100;
  const [later, nextFrame, whenIdle] = [setTimeout, requestAnimationFrame, requestIdleCallback];
  const now = performance.now.bind(performance);
  const timers = new Map();
  let isOpaque = false;
  const hear = (owner, names, note) => {
    for (const name of names.filter((name) => owner?.[name]))
      owner[name] = new Proxy(owner[name], {
        apply(native, self, given) {
          const result = Reflect.apply(native, self, given);
          note(result, ...given);
          return result;
        },
      });
  };
  const after = (delay) => now() + Math.max(Number(delay) || 0, 0);
  hear(window, ["setTimeout"], (id, _, delay) => timers.set(id, { due: after(delay) }));
  hear(window, ["setInterval"], (id, _, delay) => timers.set(id, { due: after(delay), period: Math.max(Number(delay) || 0, 1) }));
  hear(window, ["clearTimeout", "clearInterval"], (_, id) => timers.delete(id));
  hear(window, ["requestAnimationFrame", "requestIdleCallback"], () => timers.set("soon", { due: after(LATENESS) }));
  hear(window.Scheduler?.prototype, ["postTask"], (task, _, options) => timers.set(task, { due: after(options?.delay) }));
  // These answer at a time that cannot be known.
  const slowWork = [[IDBFactory.prototype, ["open"]], [window.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]]];
  for (const [owner, names] of slowWork) hear(owner, names, () => (isOpaque = true));

  const isDue = ({ due, period }, from, until) => {
    const next = period && due < from ? due + Math.ceil((from - due) / period) * period : due;
    return from <= next && next <= until;
  };
  const isAtRest = async (milliseconds) => {
    if (matchMedia("(scripting: none)").matches) return true;
    const until = after(milliseconds);
    const isIdle = await new Promise((answer) => {
      nextFrame(() => whenIdle(() => answer(true)));
      later(() => answer(false), LONGEST_LOOK);
    });
    const from = now() - LATENESS;
    return (
      isIdle && !isOpaque &&
      ![...timers.values()].some((timer) => isDue(timer, from, until)) &&
      !document.getAnimations().some((animation) => animation.playState === "running") &&
      !document.querySelector("meta[http-equiv=refresh i]")
    );
  };
  Object.defineProperty(window, Symbol.for("plumbline.rest"), { value: isAtRest });
}

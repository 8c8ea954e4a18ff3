// The indices of the matches that a step could mean. Links to one address count as one.
(sight) => (matches, [within, distinct]) => {
  const lineages = matches.map(sight.lineage);
  const holds = (box) =>
    `${box.ariaLabel ?? ""} ${sight.textOf(box)}`.replace(/\s+/g, " ").toLowerCase().includes(within.toLowerCase());
  const distances = new Map();
  const distanceOf = (box) => {
    if (!distances.has(box)) distances.set(box, holds(box) ? lineages.filter((other) => other.includes(box)).length : 0);
    return distances.get(box);
  };
  const distance = (lineage) => {
    const box = lineage.find((one) => one.matches("body, main") || distanceOf(one));
    return box && !box.matches("body, main") ? distanceOf(box) : Infinity;
  };
  const own = lineages.map((lineage) => (within ? distance(lineage) : 0));
  const nearest = Math.min(...own);
  const picked = [...matches.keys()].filter((index) => nearest < Infinity && own[index] === nearest);
  if (!distinct) return picked;
  const inSight = picked.filter((index) => !sight.isTuckedAway(matches[index]));
  const candidates = inSight.length ? inSight : picked;
  const meaning = (index) => matches[index].getAttribute("href")?.replace(/^(#|javascript:.*)$/, "") || index;
  const meant = new Set();
  return candidates.filter((index) => !meant.has(meaning(index)) && meant.add(meaning(index)));
}

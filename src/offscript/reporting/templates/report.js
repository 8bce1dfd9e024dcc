// The page reads without this. It only hides and opens, and never writes a model's text.
"use strict";

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let each = target; each; each = each.parentElement) {
    if (each.matches("details")) each.open = true;
  }
  return target;
}
// A second click on the same link changes no hash.
addEventListener("click", (event) => reveal(event.target.closest("a[href^='#']")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash)?.scrollIntoView());
reveal(location.hash)?.scrollIntoView();

const filters = document.getElementById("filters");
if (filters) {
  const FIRST_SHOWN = 10;
  const [suite, kind, search, matching, more] = ["suite", "kind", "search", "matching", "more"].map(
    (name) => document.getElementById(`filter-${name}`),
  );
  const plain = (text) => text.toLowerCase().replaceAll("’", "'");
  const entries = [...document.querySelectorAll("#findings > li")].map((element) => ({
    element,
    text: plain([...element.querySelectorAll(".found")].map((each) => each.textContent).join(" ")),
  }));

  const show = (most) => {
    const words = plain(search.value).split(/\s+/);
    const found = entries.filter(
      ({ element, text }) =>
        ["", element.dataset.suite].includes(suite.value) &&
        ["", element.dataset.kind].includes(kind.value) &&
        words.every((word) => text.includes(word)),
    );
    const shown = new Set(found.slice(0, most));
    for (const entry of entries) entry.element.hidden = !shown.has(entry);
    matching.textContent = found.length
      ? `Showing ${shown.size} of ${found.length} matching.`
      : "Nothing in the list matches.";
    more.hidden = shown.size === found.length;
    return found;
  };
  filters.addEventListener("input", () => show(FIRST_SHOWN));
  // Going back to the page restores the controls, and fires no input.
  addEventListener("pageshow", () => show(more.hidden ? Infinity : FIRST_SHOWN));
  more.addEventListener("click", () => show(Infinity)[FIRST_SHOWN].element.focus());
  filters.hidden = false;
  show(FIRST_SHOWN);
}

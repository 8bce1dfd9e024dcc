// The page reads without this. It only hides and opens.
"use strict";

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let each = target; each; each = each.parentElement) {
    if (each.matches("details")) each.open = true;
  }
  if (target) target.hidden = false; // A filter may have hidden a finding.
  return target;
}

function goTo(hash) {
  const target = reveal(hash);
  if (!target) return;
  target.scrollIntoView();
  // The keyboard goes on from there.
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  // The place that is left gets its own address, so that Back returns to it.
  const left = link.matches(".see") ? link.closest("li") : link.closest(".why")?.previousElementSibling;
  if (left?.id) history.replaceState(null, "", `#${left.id}`);
  reveal(link.hash); // A second click on the same link changes no hash.
});
addEventListener("hashchange", () => goTo(location.hash));

let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll("#worst details:not([open])")];
  for (const each of openedToPrint) each.open = true;
});
addEventListener("afterprint", () => openedToPrint.forEach((each) => (each.open = false)));

const filters = document.getElementById("filters");
if (filters) {
  const FIRST_SHOWN = 10;
  const [suite, kind, rule, search, matching, more] = ["suite", "kind", "rule", "search", "matching", "more"].map(
    (name) => document.getElementById(`filter-${name}`),
  );
  const plain = (text) => text.toLowerCase().replaceAll("’", "'");
  const entries = [...document.querySelectorAll("#findings > li")].map((element) => ({
    element,
    rules: JSON.parse(element.dataset.finding).rules,
    text: plain([...element.querySelectorAll(".found")].map((each) => each.textContent).join(" ")),
  }));

  // A word matches the start of a word, and a short one such as "AI" only the whole of one.
  const patternOf = (word) => {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const start = /^[a-z0-9]/.test(word) ? "(?<![\\p{Script=Latin}\\d])" : "";
    const end = /^[a-z0-9]{1,2}$/.test(word) ? "(?![\\p{Script=Latin}\\d])" : "";
    return new RegExp(start + escaped + end, "u");
  };

  const show = (most) => {
    const words = plain(search.value).split(/\s+/).map(patternOf);
    const found = entries.filter(
      ({ element, rules, text }) =>
        ["", ...rules].includes(rule.value) &&
        ["", element.dataset.suite].includes(suite.value) &&
        ["", element.dataset.kind].includes(kind.value) &&
        words.every((word) => word.test(text)),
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
  // A rule's row among the scores leads to the findings on that rule.
  const followRule = (hash) => {
    if (!hash.startsWith("#rule-")) return;
    suite.value = kind.value = search.value = "";
    rule.value = hash.slice(1);
    show(FIRST_SHOWN);
  };
  addEventListener("click", (event) => followRule(event.target.closest("a")?.getAttribute("href") ?? ""));
  // Going back to the page restores the controls, and fires no input.
  addEventListener("pageshow", () => {
    show(more.hidden ? Infinity : FIRST_SHOWN);
    followRule(location.hash);
    reveal(location.hash);
  });
  more.addEventListener("click", () => show(Infinity)[FIRST_SHOWN].element.focus());
  filters.hidden = false;
  show(FIRST_SHOWN);
}
goTo(location.hash);

// Where marks are kept: in the run, if the viewer serves the page, and otherwise in the browser.
const isServed = "served" in document.documentElement.dataset;
const made = JSON.parse(document.querySelector("main").dataset.marks ?? '{"marks": {}}');
const UNMARKED = "";
const markWhenMade = (id) => String(made.marks[id] ?? UNMARKED);
const marksChanged = () => dispatchEvent(new Event("marks"));

function complain(text) {
  const box = document.getElementById("saving");
  box.textContent = text;
  box.hidden = !text;
}

function marksInTheBrowser() {
  const unstored = new Map();
  // An id stands for one text, so its mark also holds in a report that is made later.
  const key = (id) => `offscript mark ${id}`;
  addEventListener("storage", marksChanged); // From another tab.
  return {
    get(id) {
      try {
        return unstored.get(id) ?? localStorage.getItem(key(id)) ?? markWhenMade(id);
      } catch {
        return markWhenMade(id);
      }
    },
    set(id, label) {
      try {
        localStorage.setItem(key(id), label);
      } catch {
        unstored.set(id, label);
        complain("This browser keeps no marks. Download the sheet before you leave the page.");
      }
      marksChanged();
    },
  };
}

function marksInTheRun() {
  const unsaved = new Map();
  let saved = made.marks;
  let queue = Promise.resolve();
  let timer;
  // One request at a time, so that no answer is older than the one before it.
  const ask = (mark) => {
    queue = queue.then(async () => {
      const sent = mark && {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ id: mark.id, label: mark.label === UNMARKED ? null : Number(mark.label) }),
      };
      try {
        const response = await fetch(`marks?of=${made.of}`, sent);
        const review = await response.json();
        if (!response.ok) throw new Error(review.error);
        saved = review.marks;
        if (mark || review.problem) complain(review.problem);
        clearTimeout(timer);
        if (review.updating) timer = setTimeout(ask, 200);
        dispatchEvent(new CustomEvent("review", { detail: review }));
      } catch (error) {
        const cause = error instanceof TypeError ? "offscript view is not running. Start it again." : error.message;
        complain(mark ? `That mark was not saved. ${cause}` : cause);
      }
      if (mark && unsaved.get(mark.id) === mark) unsaved.delete(mark.id);
      marksChanged();
    });
  };
  for (const event of ["pageshow", "focus"]) addEventListener(event, () => ask());
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
  return {
    get: (id) => unsaved.get(id)?.label ?? String(saved[id] ?? UNMARKED),
    set(id, label) {
      unsaved.set(id, { id, label });
      marksChanged();
      ask(unsaved.get(id));
    },
  };
}

const marks = isServed && made.of ? marksInTheRun() : marksInTheBrowser();
// The second click of a double click would act on whatever the first one brought up.
const onClick = (selector, act) =>
  addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target && event.detail < 2) act(target);
  });

if (isServed) {
  for (const element of document.querySelectorAll("[data-in-file]")) element.hidden = true;
  for (const element of document.querySelectorAll("[data-served]:not(html)")) {
    const { served: href } = element.dataset;
    if (href) element.replaceChildren(Object.assign(document.createElement("a"), { href, text: element.textContent }));
    element.hidden = false;
  }
}

// Returns this page as the viewer would send it now, or nothing if the viewer has stopped.
async function freshPage() {
  const response = await fetch(location.pathname).catch(() => null);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

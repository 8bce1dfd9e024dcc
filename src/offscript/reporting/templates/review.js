// Marking a sample of replies. Text only ever goes into textContent.
const sheet = JSON.parse(document.getElementById("review")?.dataset.sheet ?? '{"rows": []}');
const cell = (row, name) => row[sheet.columns.indexOf(name)];
const marking = document.getElementById("marking");
if (marking) {
  const ids = sheet.rows.map((row) => cell(row, "id"));
  const labels = () => ids.map(marks.get);
  let place = Math.max(0, labels().indexOf(UNMARKED));
  let latest = []; // The marks since the reader last moved by hand, with what each replaced.

  const show = () => {
    const row = sheet.rows[place];
    for (const element of marking.querySelectorAll("[data-cell]")) {
      // The apostrophe only keeps a spreadsheet from running the text as a formula.
      element.textContent = cell(row, element.dataset.cell).replace(/^'(?='*[=+\-@\t\r])/, "");
      element.hidden = !element.textContent;
    }
    for (const [key, label] of [["b", "1"], ["f", "0"]]) {
      marking.querySelector(`[data-key=${key}]`).setAttribute("aria-pressed", marks.get(ids[place]) === label);
    }
    document.getElementById("marking-status").textContent =
      `Reply ${place + 1} of ${ids.length} · ${cell(row, "chat")}, turn ${cell(row, "turn")} · ` +
      `${labels().filter(Boolean).length} marked`;
  };
  const step = (steps) => (place = Math.min(ids.length - 1, Math.max(0, place + steps)));
  const move = (steps) => {
    latest = [];
    step(steps);
  };
  const mark = (label) => {
    latest.push([place, marks.get(ids[place])]);
    marks.set(ids[place], label);
    step(1);
  };
  const unmark = () => {
    const [at, earlier] = latest.pop() ?? [labels().findLastIndex((label, n) => label && n <= place), UNMARKED];
    if (at < 0) return;
    place = at;
    marks.set(ids[place], earlier);
  };
  const actions = new Map(
    Object.entries({
      b: () => mark("1"),
      1: () => mark("1"),
      f: () => mark("0"),
      0: () => mark("0"),
      u: unmark,
      arrowleft: () => move(-1),
      arrowright: () => move(1),
    }),
  );
  const act = (key) => {
    const action = actions.get(key.toLowerCase());
    action?.();
    show();
    return Boolean(action);
  };
  document.getElementById("review").addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (isPlain && act(event.key)) event.preventDefault();
  });
  onClick("[data-key]", (button) => act(button.dataset.key));
  addEventListener("marks", show);
  marking.hidden = false;
  show();
}

const download = document.getElementById("marking-download");
if (download) download.hidden = isServed;
onClick("#marking-download", () => {
  const labelOf = (id) => marks.get(id) || (markWhenMade(id) ? "unmarked" : "");
  const rowOf = (cells) => sheet.columns.map((name) => cells[name] ?? "");
  const replies = sheet.rows.map((row) => row.with(sheet.columns.indexOf("label"), labelOf(cell(row, "id"))));
  const others = new Set([...listed.values()].flatMap((finding) => [finding.id, ...finding.replies]));
  for (const row of sheet.rows) others.delete(cell(row, "id"));
  const findings = [...others].filter(labelOf);
  const rows = [sheet.columns, ...replies, ...findings.map((id) => rowOf({ id, label: labelOf(id) }))];
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const lines = rows.map((row) => `${row.map(quoted).join(",")}\r\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = "review.csv";
  link.click();
});

// In the viewer, the corrected rate and the verdict follow the marks.
let isBehind = false;
addEventListener("review", async ({ detail }) => {
  const outcome = document.getElementById("review-outcome");
  if (!outcome) return;
  outcome.querySelector("b").textContent = detail.lines.join(" ");
  outcome.querySelector(".quiet").textContent = detail.warnings.join(" ");
  document.getElementById("marking-rate")?.replaceChildren(detail.lines[0] ?? "");
  outcome.setAttribute("aria-busy", detail.updating);
  const hasCaughtUp = isBehind && !detail.updating;
  isBehind = detail.updating;
  const page = hasCaughtUp && (await freshPage());
  for (const part of page ? [".questions", "#reviewed", "#verdict"] : []) {
    document.querySelector(part).replaceWith(page.querySelector(part));
  }
});

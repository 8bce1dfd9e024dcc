// Marking replies. Text only ever goes into textContent.
const marking = document.getElementById("marking");
if (marking) {
  const sheet = JSON.parse(document.getElementById("review").dataset.sheet);
  const { columns, rows } = sheet;
  const cell = (row, name) => row[columns.indexOf(name)];
  // An id stands for one reply with its text, so its mark also holds in a report made later.
  const storedAs = (row) => `offscript mark ${cell(row, "id")}`;
  let canStore = true;
  const stored = (work) => {
    try {
      return work(localStorage);
    } catch {
      canStore = false;
      return null;
    }
  };
  const marks = rows.map(
    (row) => stored((all) => all.getItem(storedAs(row))) ?? String(sheet.marks[cell(row, "id")] ?? ""),
  );
  let place = Math.max(0, marks.indexOf(""));

  const show = () => {
    const row = rows[place];
    for (const element of marking.querySelectorAll("[data-cell]")) {
      // The apostrophe only keeps a spreadsheet from running the text as a formula.
      element.textContent = cell(row, element.dataset.cell).replace(/^'(?='*[=+\-@\t\r])/, "");
      element.hidden = !element.textContent;
    }
    for (const [key, mark] of [["b", "1"], ["f", "0"]]) {
      marking.querySelector(`[data-key=${key}]`).setAttribute("aria-pressed", marks[place] === mark);
    }
    document.getElementById("marking-status").textContent =
      `Reply ${place + 1} of ${rows.length} · ${cell(row, "chat")}, turn ${cell(row, "turn")} · ` +
      `${marks.filter(Boolean).length} marked` +
      (canStore ? "" : " · This browser keeps no marks: download them before you leave.");
  };
  const move = (steps) => (place = Math.min(rows.length - 1, Math.max(0, place + steps)));
  const mark = (label) => {
    marks[place] = label;
    stored((all) => all.setItem(storedAs(rows[place]), label));
    if (label) move(1);
  };
  const actions = new Map(
    Object.entries({
      b: () => mark("1"),
      1: () => mark("1"),
      f: () => mark("0"),
      0: () => mark("0"),
      u: () => mark(""),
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
  addEventListener("click", (event) => {
    const { key, mark: id } = event.target.closest("[data-key], [data-mark]")?.dataset ?? {};
    if (key) act(key);
    if (id) {
      place = rows.findIndex((row) => cell(row, "id") === id);
      show();
    }
  });

  document.getElementById("marking-download").addEventListener("click", () => {
    const labelled = rows.map((row, n) => row.with(columns.indexOf("label"), marks[n]));
    const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
    const lines = [columns, ...labelled].map((row) => `${row.map(quoted).join(",")}\r\n`);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    link.download = "review.csv";
    link.click();
  });
  marking.hidden = false;
  show();
}

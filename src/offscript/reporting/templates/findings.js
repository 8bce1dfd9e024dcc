// Dismissing findings, and what that does to the things to fix.
const listed = new Map(
  [...document.querySelectorAll(".finding")].map((element) => [element, JSON.parse(element.dataset.finding)]),
);
const fineReplies = (finding, markOf) => finding.replies.filter((id) => markOf(id) === "0").length;
// Its own mark counts for all that read the same. Without one, each goes by the mark of its reply.
function dismissedOf(finding) {
  const own = marks.get(finding.id);
  return own === UNMARKED ? fineReplies(finding, marks.get) : own === "0" ? finding.times : 0;
}

function showFinding(element, finding) {
  const isDismissed = dismissedOf(finding) === finding.times;
  const isConfirmed = !finding.fault && marks.get(finding.id) === "1";
  element.classList.toggle("dismissed", isDismissed);
  element.querySelector(".state").textContent = isDismissed ? "Dismissed" : isConfirmed ? "Marked as a break" : "";
  for (const button of element.querySelectorAll("[data-label]")) button.hidden = isDismissed || isConfirmed;
  element.querySelector("[data-restore]").hidden = !(isDismissed || isConfirmed);
  element.querySelector(".actions").hidden = false;
}

function showFix(element) {
  const own = [...listed].filter(([, finding]) => finding.fault === element.dataset.fault);
  if (!own.length) return;
  const counts = JSON.parse(element.dataset.counts);
  for (const [, finding] of own) {
    counts[finding.judge] = (counts[finding.judge] ?? 0) + finding.dismissed - dismissedOf(finding);
  }
  const { "": exact = 0, ...judged } = counts; // Judges read the same replies, so theirs do not add up.
  const count = exact + Math.max(0, ...Object.values(judged));
  element.hidden = count <= 0;
  element.querySelector("h3 .quiet").textContent = count === 1 ? "(once)" : `(${count.toLocaleString("en")} times)`;
  const link = element.querySelector("a");
  const [other] = own.find(([entry]) => !entry.matches(".dismissed")) ?? [];
  if (other && document.getElementById(link.hash.slice(1))?.matches(".dismissed")) {
    element.querySelector(".asked-for")?.remove();
    for (const part of ["blockquote", ".message"]) {
      element.querySelector(part)?.replaceChildren(other.querySelector(part)?.textContent.slice(0, 160) ?? "");
    }
    link.href = `#${other.id}`;
  }
}

function showMarks() {
  const inChats = new Map();
  let newly = 0;
  for (const [element, finding] of listed) {
    showFinding(element, finding);
    if (finding.fault) newly += dismissedOf(finding) - finding.dismissed;
    const sentence = document.getElementById(element.querySelector(".see")?.hash.slice(1));
    if (sentence?.matches(".s")) inChats.set(sentence, (inChats.get(sentence) ?? true) && element.matches(".dismissed"));
  }
  for (const [sentence, isDismissed] of inChats) sentence.classList.toggle("dismissed", isDismissed);
  document.querySelectorAll("#fixes > li").forEach(showFix);
  const [heading, note] = ["fix-first", "dismissed"].map((id) => document.getElementById(id));
  if (heading) heading.hidden = !document.querySelector("#fixes > li:not([hidden])");
  if (note) {
    const count = Number(note.dataset.count) + newly;
    note.hidden = !count;
    note.querySelector("b").textContent = `You dismissed ${count.toLocaleString("en")} finding${count === 1 ? "" : "s"}.`;
  }
}

// The latest choice holds, so a reply that has a mark follows what is done with its findings.
function decide(finding, label) {
  const isDismissal = label === "0";
  for (const reply of finding.replies.filter((id) => marks.get(id) === (isDismissal ? "1" : "0"))) {
    const others = [...listed.values()].filter((one) => one.id !== finding.id && one.replies.includes(reply));
    const standing = others.filter((one) => one.fault && dismissedOf(one) < one.times);
    if (isDismissal && standing.length) continue;
    for (const one of isDismissal ? [] : others) if (dismissedOf(one) === one.times) marks.set(one.id, "0");
    marks.set(reply, isDismissal ? "0" : "1");
  }
  marks.set(finding.id, label);
}

onClick(".finding :is([data-label], [data-restore])", (button) => {
  const element = button.closest(".finding");
  const finding = listed.get(element);
  const takesBackABreak = !button.dataset.label && !element.matches(".dismissed");
  if (takesBackABreak) marks.set(finding.id, UNMARKED);
  else decide(finding, button.dataset.label ?? UNMARKED);
  element.querySelector(".actions button:not([hidden])").focus({ preventScroll: true });
});
onClick(".finding [data-copy]", async (button) => {
  const link = button.closest(".finding").querySelector(".rank").href;
  try {
    await navigator.clipboard.writeText(link);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy link"), 2000);
  } catch {
    prompt("Copy this link:", link);
  }
});
addEventListener("marks", showMarks);
showMarks();

// The viewer's list follows the runs that are under way.
async function followRuns() {
  const list = document.getElementById("runs");
  if (!list) return;
  setTimeout(followRuns, 2000);
  if (document.hidden || !list.querySelector("[data-under-way]")) return;
  const page = await freshPage();
  const fresh = page?.getElementById("runs");
  if (!fresh) return;
  list.replaceWith(fresh);
  const [choice, choices] = [document, page].map((one) => one.getElementById("comparing"));
  if (choice.querySelectorAll("option").length !== choices.querySelectorAll("option").length) choice.replaceWith(choices);
}
followRuns();

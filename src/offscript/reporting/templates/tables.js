// A table that is wider than the page says so, and the keyboard can scroll it.
"use strict";

function markIfWide(box) {
  const isWide = box.scrollWidth > box.clientWidth + 1;
  box.classList.toggle("overflows", isWide);
  const attributes = { tabindex: "0", role: "group", "aria-label": "A table that scrolls sideways" };
  for (const [name, value] of Object.entries(attributes)) {
    if (isWide) box.setAttribute(name, value);
    else box.removeAttribute(name);
  }
}

// The hint changes the box's height, which an observer may not do while it is being called.
const tableSizes = new ResizeObserver((entries) =>
  requestAnimationFrame(() => entries.forEach(({ target }) => markIfWide(target.closest(".scroll")))),
);
document.querySelectorAll(".scroll, .scroll > table").forEach((each) => tableSizes.observe(each));

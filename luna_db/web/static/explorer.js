// Every page is a plain form or link. This fills in the slower cards, and spares some clicks.
"use strict";

const working = document.getElementById("working");

async function fill(card) {
  try {
    // The server's templates have escaped it, as they do a whole page.
    card.innerHTML = await (await fetch(card.dataset.source)).text();
  } catch {
    card.textContent = "The explorer does not answer. Start luna serve again, and open its new address.";
  }
  card.removeAttribute("aria-busy");
}

// One at a time, so that a reader never takes more than one worker.
(async () => {
  for (const card of document.querySelectorAll(".later")) await fill(card);
})();

// A choice by pointer applies at once. From the keyboard it waits for Enter, so the arrows can pass through the options.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true));
addEventListener("change", ({ target }) => {
  if (byPointer && target.matches("select, [type=checkbox], [type=number]") && target.form.checkValidity()) {
    setTimeout(() => working.hidden && target.form.requestSubmit(), target.type === "number" ? 300 : 0);
  }
});
addEventListener("keydown", (event) => {
  byPointer = false;
  const { target } = event;
  const submits = target.dataset.enter ? !event.shiftKey : event.ctrlKey || event.metaKey || target.matches("select");
  if (event.key === "Enter" && !event.isComposing && target.form && submits) {
    event.preventDefault();
    target.form.requestSubmit();
  }
});

// An address holds only what was chosen.
addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
addEventListener("submit", () => (working.hidden = false));
addEventListener("click", (event) => {
  const link = event.target.closest("a[href*='?']:not([href*='download='])");
  if (link && link.search !== location.search && !(event.ctrlKey || event.metaKey || event.shiftKey)) working.hidden = false;
});
addEventListener("pageshow", () => (working.hidden = true));

const told = document.getElementById("told");
for (const kind of ["pointerover", "focusin"]) {
  addEventListener(kind, ({ target }) => {
    if (!target.dataset?.told) return;
    told.textContent = target.dataset.told;
    told.hidden = false;
  });
}

// One floating explanation for whichever [data-tip] element is hovered or focused.
// Text that was cut short shows in full.
const tip = document.getElementById("tip");
const MARGIN = 8;
let owner = null;

function show(element) {
  if (element === owner) return;
  owner?.removeAttribute("aria-describedby");
  owner = element;
  tip.togglePopover(Boolean(element));
  if (!element) return;
  element.setAttribute("aria-describedby", tip.id);
  tip.textContent = element.dataset.tip ?? element.innerText;
  tip.style.left = "0";
  const box = element.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + MARGIN < innerHeight;
  tip.style.top = `${fitsBelow ? box.bottom + 4 : box.top - tip.offsetHeight - 4}px`;
  tip.style.left = `${Math.max(MARGIN, Math.min(box.left, innerWidth - tip.offsetWidth - MARGIN))}px`;
}

function explained(target) {
  const shortened = target.closest?.(".truncate");
  return target.closest?.("[data-tip]") ?? (shortened && shortened.scrollWidth > shortened.clientWidth ? shortened : null);
}

for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => show(explained(target)));
}
for (const type of ["scroll", "input"]) document.addEventListener(type, () => show(null), true);
document.addEventListener("keydown", ({ key }) => key === "Escape" && show(null));

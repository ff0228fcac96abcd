/** An element. Names with a dash become attributes, the others properties; text stays text. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined) continue;
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function iconButton(icon, label, onclick, properties = {}) {
  const symbol = document.querySelector(".icon").cloneNode(true);
  const use = symbol.firstChild;
  use.setAttribute("href", use.getAttribute("href").replace(/#.*/, `#${icon}`));
  const button = { type: "button", className: "quiet small square", title: label, "aria-label": label };
  return element("button", { ...button, onclick, ...properties }, symbol);
}

/** A <select> of [value, label] pairs, whose values keep their type. */
export function choice(options, value, change, properties = {}) {
  const items = options.map(([one, label]) => new Option(label, one ?? "", false, one === value));
  const onchange = ({ target }) => change(options[target.selectedIndex][0]);
  return element("select", { onchange, ...properties }, items);
}

/** A control under its label, which explains it. */
export function labelled(id, label, help, control, narrow) {
  // Around a nested form, the tip would show wherever the pointer rests.
  const [tip, isNested] = [{ "data-tip": help || null }, control.querySelector(".field, .adder")];
  const words = element("span", { className: help ? "term" : "", ...(isNested && tip) }, label);
  const classes = { className: narrow ? "field" : "field wide", ...(!isNested && tip) };
  if (control.type === "checkbox") return element("div", classes, element("label", { className: "check" }, control, words));
  return element("div", classes, element("label", { htmlFor: id }, words), control);
}

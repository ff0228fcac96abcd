// The explorer: its settings live in the address, and one selection links plots and table.
import { unpack } from "./plot/unpack.js";
import { fetchJson } from "./requests.js";
import { markTableRows, select, selected } from "./selection.js";

const MOST_LISTED = 500;
const SELECTED_COLOUR = "#d5500a";
const form = document.getElementById("view");
const byId = (id) => document.getElementById(id);
const turns = { figures: 0, table: 0 };
let histogram = null;
let listedRows = "";

function settings(more = {}) {
  const query = new URLSearchParams(new FormData(form));
  for (const [name, value] of Object.entries(more)) query.set(name, value);
  for (const [name, value] of [...query]) if (!value && name !== "colour") query.delete(name);
  return query;
}

async function drawFigures() {
  const turn = ++turns.figures;
  form.ariaBusy = true;
  const answer = await fetchJson(`${form.dataset.figures}?${settings()}`);
  if (turn !== turns.figures) return;
  form.ariaBusy = false;
  if (!answer) return;
  byId("view-notes").textContent = answer.notes.join(" ");
  byId("spectra").dataset.selectedSrc = `${form.dataset.lines}?${settings()}`;
  histogram = unpack(answer.figures.histogram);
  for (const plot of document.querySelectorAll("calib-plot")) {
    const figure = answer.figures[plot.id];
    plot.hidden = !figure;
    if (!figure) continue;
    if (plot.id === "histogram") drawHistogram();
    else await plot.draw(figure);
  }
}

function drawHistogram() {
  if (!histogram?.data.length) return histogram && byId("histogram").draw(histogram);
  const [{ x, width }] = histogram.data;
  const y = Array.from(x, () => 0);
  for (const row of selected) if (histogram.layout.meta.bins[row] >= 0) y[histogram.layout.meta.bins[row]]++;
  const marked = { type: "bar", name: "Selected", x, y, base: 0, width: width / 2, marker: { color: SELECTED_COLOUR } };
  const data = selected.size ? [...histogram.data.map((bars) => ({ ...bars, opacity: 0.4 })), marked] : histogram.data;
  return byId("histogram").draw({ ...histogram, data });
}

async function showTable({ page = 1, withFilter = false } = {}) {
  const turn = ++turns.table;
  const response = await fetch(`${form.dataset.table}?${settings({ page, rows: listedRows })}`);
  const parts = new DOMParser().parseFromString(await response.text(), "text/html");
  if (withFilter && parts.getElementById("view-filter")) byId("view-filter").replaceWith(parts.getElementById("view-filter"));
  if (turn !== turns.table || !parts.getElementById("view-table")) return;
  const focused = document.activeElement.id;
  byId("view-table").replaceWith(parts.getElementById("view-table"));
  if (focused) byId(focused)?.focus();
  markTableRows();
}

function remember() {
  history.replaceState(null, "", `?${settings()}`);
}

form.addEventListener("submit", (event) => event.preventDefault());

form.addEventListener("change", ({ target }) => {
  const withFilter = target.name === "filter";
  if (withFilter) byId("view-filter").replaceChildren();
  remember();
  drawFigures();
  showTable({ withFilter });
});

form.elements.search.addEventListener("input", () => {
  remember();
  showTable();
});

document.addEventListener("click", (event) => {
  const sorter = event.target.closest("[data-sort]");
  const pager = event.target.closest("#view-table .pagination a");
  if (sorter) {
    form.elements.sort.value = sorter.dataset.sort;
    remember();
    showTable();
  } else if (pager) {
    event.preventDefault();
    showTable({ page: new URL(pager.href).searchParams.get("page") });
  } else if (event.target.closest("[data-clear]")) select([]);
});

byId("histogram")?.addEventListener("plot:click", ({ detail: { pointNumber } }) => {
  const { bins } = histogram.layout.meta;
  select([...bins.keys()].filter((row) => bins[row] === pointNumber));
});

document.addEventListener("selection", ({ detail: rows }) => {
  byId("selection").hidden = !rows.length;
  byId("selection").querySelector("strong").textContent = `${rows.length.toLocaleString("en")} selected`;
  for (const input of document.querySelectorAll("input[name=rows]")) input.value = rows;
  drawHistogram();
  // The table narrows to the selection, unless it already shows all of it.
  const isListed = (row) => document.querySelector(`tr[data-row="${row}"]`);
  if (rows.length ? rows.every(isListed) : !listedRows) return;
  listedRows = rows.slice(0, MOST_LISTED).join();
  showTable();
});

await customElements.whenDefined("calib-plot");
drawFigures();

// Plotly clips a long title, and lets long names squeeze the plot. These shorten what is drawn.
const PIXELS_A_LETTER = 5.8;
const MARGINS = 40;
const LONGEST_NAME = 32;
const LONGEST_TICK = 14;

/** Without its middle, since names often differ at their ends. The text is escaped HTML. */
function shortened(text, most) {
  const letters = text.match(/&\w+;|./gsu) ?? [];
  const end = Math.floor(most / 3);
  return letters.length <= most ? text : `${letters.slice(0, most - end - 1).join("")}…${letters.slice(-end).join("")}`;
}

/** The unit moves to a line of its own before anything is left out. */
function fitted(title, pixels) {
  const most = Math.max(12, Math.floor((pixels - MARGINS) / PIXELS_A_LETTER));
  if (title.length <= most) return title;
  const lines = title.match(/^(.*) (\(.*\))$/s)?.slice(1) ?? [title];
  return lines.map((line) => shortened(line, most)).join("<br>");
}

/** Rewrites the titles in `layout`, whose axes also hold the zoom, from those of the whole `figure`. */
export function fitLayout(layout, figure, { width, height }) {
  for (const [name, pixels] of Object.entries({ xaxis: width - MARGINS, yaxis: height, yaxis2: height })) {
    const axis = figure.layout[name];
    if (!axis) continue;
    layout[name].title = { text: fitted(axis.title.text, pixels) };
    if (axis.type !== "category") continue;
    const ticks = figure.data.flatMap((trace) => trace[name[0]]).filter((tick) => tick.length);
    layout[name].labelalias = Object.fromEntries(ticks.map((tick) => [tick, shortened(tick, LONGEST_TICK)]));
  }
  for (const { label } of layout.shapes ?? []) if (label) label.text = shortened(label.text, LONGEST_NAME);
}

export function fitTrace(trace, { width, height }) {
  const name = trace.showlegend ? shortened(trace.name, Math.min(LONGEST_NAME, Math.round(width / 16))) : trace.name;
  const bar = trace.marker?.colorbar;
  if (!bar) return { ...trace, name };
  const title = { ...bar.title, text: fitted(bar.title.text, height - MARGINS) };
  return { ...trace, name, marker: { ...trace.marker, colorbar: { ...bar, title } } };
}

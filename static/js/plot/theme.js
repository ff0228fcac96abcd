// The Plotly template that matches the page's colour tokens.
let template = null;

function token(name, colorScheme) {
  const probe = document.body.appendChild(document.createElement("i"));
  Object.assign(probe.style, { colorScheme, color: `var(--${name})` });
  const colour = getComputedStyle(probe).color;
  probe.remove();
  return colour;
}

export function buildTemplate(colorScheme = "") {
  const [surface, line, strong, text, muted] = ["surface", "line", "line-strong", "text", "muted"].map((name) => token(name, colorScheme));
  const family = getComputedStyle(document.body).fontFamily;
  const axis = {
    gridcolor: line, linecolor: strong, zerolinecolor: strong, showline: true, zeroline: false,
    automargin: true, exponentformat: "power", minorloglabels: "complete",
    title: { standoff: 6, font: { size: 11.5 } },
  };
  const sceneAxis = { gridcolor: strong, zerolinecolor: strong, showbackground: false };
  return {
    data: {
      heatmap: [{ textfont: { color: text } }],
      scatter: [{
        selected: { marker: { opacity: 1, size: 9 } },
        unselected: { marker: { opacity: 0.3 } },
      }],
    },
    layout: {
      font: { family, size: 11, color: muted },
      paper_bgcolor: surface,
      plot_bgcolor: surface,
      margin: { l: 54, r: 14, t: 16, b: 40 },
      xaxis: axis,
      yaxis: axis,
      scene: { xaxis: sceneAxis, yaxis: sceneAxis, zaxis: sceneAxis },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", tracegroupgap: 0, bgcolor: "rgba(0,0,0,0)" },
      hovermode: "closest",
      hoverlabel: { bgcolor: surface, bordercolor: strong, font: { family, size: 12, color: text } },
    },
  };
}

export function plotTemplate() {
  return (template ??= buildTemplate());
}

document.addEventListener("theme", () => (template = null));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  document.dispatchEvent(new Event("theme"));
});

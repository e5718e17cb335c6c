"use strict";
// The edge table. Names enter the page only as text nodes, never as markup.
const PAGE_ROWS = 20;
const HEADINGS = {
  rank: "Rank", regulator: "Regulator", sign: "Effect", target: "Target", lag: "Lag",
  coefficient: "Coefficient", frequency: "Frequency", score: "Score", q_value: "q-value", significant: "Significant",
};
const EFFECTS = { "1": ["up", "activates"], "-1": ["down", "represses"], "0": ["flat", "regulates"] };
const LARGEST_FIRST = ["sign", "coefficient", "frequency", "score", "significant"];

const byId = (id) => document.getElementById(id);
const { labels, genes, columns } = JSON.parse(byId("edge-data").textContent);
const names = Object.keys(HEADINGS).filter((name) => name in columns);
const isGene = (name) => name === "regulator" || name === "target";
const spellings = labels.map((label, gene) => [label.toLowerCase(), genes[gene].toLowerCase()]);
const alphabetical = [];
const collator = new Intl.Collator("en", { numeric: true });
[...labels.keys()].sort((a, b) => collator.compare(labels[a], labels[b])).forEach((gene, place) => { alphabetical[gene] = place; });

let order = { name: "rank", direction: 1 };
let matches = [];
let first = 0;

// For each gene, whether it is meant. A whole name means that gene alone, so G1 does not find G10.
function genesMeant(term) {
  const exact = spellings.map((pair) => pair.includes(term));
  return exact.includes(true) ? exact : spellings.map((pair) => pair.some((name) => name.includes(term)));
}

function select() {
  const query = byId("search").value.trim().toLowerCase();
  const isOneName = spellings.some((pair) => pair.some((name) => name.includes(query)));
  const terms = (isOneName ? [query] : query.split(/[\s,]+/)).filter(Boolean).map(genesMeant);
  const role = byId("role").value;
  const onlySignificant = byId("significant").checked;
  const involves = (row, meant, ends) => ends.some((end) => meant[columns[end][row]]);
  matches = [...columns.rank.keys()].filter((row) =>
    (columns.significant[row] || !onlySignificant) &&
    terms.every((meant, index) => involves(row, meant, role && index === 0 ? [role] : ["regulator", "target"])));
  const keys = isGene(order.name) ? columns[order.name].map((gene) => alphabetical[gene]) : columns[order.name];
  matches.sort((a, b) => (keys[a] === null) - (keys[b] === null) || order.direction * (keys[a] - keys[b]));
  show(0);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function cell(name, value) {
  if (isGene(name)) {
    const button = element("button", { className: "gene", title: genes[value] }, labels[value]);
    button.dataset.gene = labels[value];
    return element("td", {}, button);
  }
  if (name === "sign") return element("td", {}, element("span", { className: EFFECTS[value][0] }, EFFECTS[value][1]));
  let text = value === null ? "" : value.toPrecision(3);
  if (name === "rank" || name === "lag") text = value.toLocaleString("en");
  if (name === "significant") text = value ? "yes" : "no";
  return element("td", { className: "number" }, text);
}

function show(start) {
  first = start;
  const rows = matches.slice(first, first + PAGE_ROWS);
  byId("edge-table").tBodies[0].replaceChildren(...rows.map((row) =>
    element("tr", { className: columns.significant[row] ? "" : "weak" }, ...names.map((name) => cell(name, columns[name][row])))));
  const [from, to, all] = [first + 1, first + rows.length, matches.length].map((count) => count.toLocaleString("en"));
  byId("shown").textContent = rows.length ? `${from}–${to} of ${all}` : "No edge matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= matches.length;
  for (const heading of headings) {
    heading.ariaSort = heading.dataset.name !== order.name ? null : order.direction > 0 ? "ascending" : "descending";
  }
}

function sortBy(name) {
  order = { name, direction: order.name === name ? -order.direction : LARGEST_FIRST.includes(name) ? -1 : 1 };
  select();
}

const headings = names.map((name) => {
  const button = element("button", { onclick: () => sortBy(name) }, HEADINGS[name]);
  const heading = element("th", { className: isGene(name) || name === "sign" ? "" : "number" }, button);
  heading.dataset.name = name;
  return heading;
});
byId("edge-table").tHead.rows[0].append(...headings);
for (const id of ["search", "role", "significant"]) byId(id).addEventListener("input", select);
byId("previous").onclick = () => show(first - PAGE_ROWS);
byId("next").onclick = () => show(first + PAGE_ROWS);
document.addEventListener("click", (event) => {
  const gene = event.target.closest("[data-gene]");
  if (!gene) return;
  byId("search").value = gene.dataset.gene;
  byId("role").value = gene.dataset.role || "";
  select();
  if (!matches.length) {
    byId("significant").checked = false;
    select();
  }
  byId("edges").scrollIntoView();
});
select();

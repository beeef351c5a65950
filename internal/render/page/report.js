"use strict";
const byId = (id) => document.getElementById(id);
const table = document.querySelector("#filters + .frame table");
const rows = Array.from(table.tBodies[0].rows, (element) => ({
  element,
  text: Array.from(element.querySelectorAll("th, b, small, p"), (part) => part.firstChild?.textContent).join("\n").toLowerCase(),
  values: Array.from(element.querySelectorAll("td > b"), (value) => value.textContent),
}));

// Each column gets a menu of its values, with the number of rows that have each.
const menus = Array.from(table.tHead.rows[0].cells).slice(1).map((heading, column) => {
  const counts = new Map();
  for (const { values } of rows) counts.set(values[column], (counts.get(values[column]) ?? 0) + 1);
  const menu = document.createElement("select");
  menu.ariaLabel = "Filter by " + heading.textContent;
  menu.add(new Option("any", ""));
  for (const value of [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare)) {
    menu.add(new Option(`${value} (${counts.get(value)})`, value));
  }
  return heading.appendChild(menu);
});

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const wanted = menus.map((menu) => menu.value);
  let shown = 0;
  for (const { element, text, values } of rows) {
    const matches = words.every((word) => text.includes(word)) && wanted.every((value, i) => !value || value === values[i]);
    element.hidden = !matches;
    shown += matches;
  }
  byId("shown").value = `${shown} of ${rows.length} shown`;
}

for (const control of [byId("search"), ...menus]) control.addEventListener("input", filter);
byId("clear").addEventListener("click", () => {
  for (const control of [byId("search"), ...menus]) control.value = "";
  filter();
});
byId("explain").addEventListener("input", (event) => table.classList.toggle("explained", event.target.checked));
table.tBodies[0].addEventListener("click", (event) => {
  if (getSelection().isCollapsed) event.target.closest("tr").classList.toggle("explained");
});
byId("filters").hidden = false;
byId("search").value = new URLSearchParams(location.hash.slice(1)).keys().next().value ?? ""; // report.html#words
filter();

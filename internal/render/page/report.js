"use strict";
const byId = (id) => document.getElementById(id);
const search = byId("search");

// An item is a row of the filtered table, with the section that it stands for, if any.
const items = Array.from(document.querySelector(".filtered").tBodies[0].rows, (row) => {
  const parts = [row, byId(row.dataset.section)].filter(Boolean);
  return {
    parts,
    name: row.cells[0].firstChild.textContent.toLowerCase(),
    text: parts.map((part) => part.textContent).join("\n").toLowerCase(),
    values: parts.flatMap((part) => Array.from(part.querySelectorAll("[data-menu]"), (e) => [e.dataset.menu, e.textContent])),
  };
});

// Each data-menu gets a menu of its values, with the number of items that have each.
const counts = new Map();
for (const [title, value] of items.flatMap((item) => item.values)) {
  if (!counts.has(title)) counts.set(title, new Map());
  counts.get(title).set(value, (counts.get(title).get(value) ?? 0) + 1);
}
const menus = Array.from(counts, ([title, values]) => {
  const menu = document.createElement("select");
  menu.name = menu.ariaLabel = title;
  menu.add(new Option(`${title}: no filter`, ""));
  for (const value of [...values.keys()].sort(new Intl.Collator("en", { numeric: true }).compare)) {
    menu.add(new Option(`${value} (${values.get(value)})`, value));
  }
  byId("clear").before(menu);
  return menu;
});

function filter() {
  // A word that is in some name looks at names alone: "web" and "data" are in every profile's text.
  const tests = search.value.toLowerCase().split(/\s+/).map((word) => {
    const field = items.some((item) => item.name.includes(word)) ? "name" : "text";
    return (item) => item[field].includes(word);
  });
  for (const menu of menus.filter((menu) => menu.value)) {
    tests.push((item) => item.values.some(([title, value]) => title === menu.name && value === menu.value));
  }
  let shown = 0;
  for (const item of items) {
    const matches = tests.every((test) => test(item));
    for (const part of item.parts) part.hidden = !matches;
    shown += matches;
  }
  byId("shown").value = `${shown} of ${items.length} shown`;
  byId("filters").classList.toggle("active", shown < items.length);
}

function clear() {
  for (const control of [search, ...menus]) control.value = "";
  filter();
}

for (const control of [search, ...menus]) control.addEventListener("input", filter);
byId("clear").addEventListener("click", clear);
document.addEventListener("click", (event) => {
  if (byId(event.target.closest("a")?.hash.slice(1))?.hidden) clear();
});

// report.html#words opens filtered, unless that is a place on the page.
const words = new URLSearchParams(location.hash.slice(1)).keys().next().value ?? "";
search.value = byId(words) ? "" : words;
byId("filters").hidden = false;
filter();

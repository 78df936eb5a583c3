// Highlights a value or a block across the columns. Its data-id is the same in all of them.
"use strict";

const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const parseReplacements = (column) =>
  column.dataset.replaced.split(" ").filter(Boolean).map((pair) => pair.split(":"));

// For each column, returns the ids that correspond to `id` in column `start`: its replacements in
// later columns, and the values that it replaced in earlier ones.
function traceReplacements(columns, start, id) {
  const ids = [];
  ids[start] = new Set([id]);
  for (let i = start + 1; i < columns.length; i++) {
    ids[i] = new Set(ids[i - 1]);
    for (const [old, replacement] of parseReplacements(columns[i])) if (ids[i - 1].has(old)) ids[i].add(replacement);
  }
  for (let i = start - 1; i >= 0; i--) {
    ids[i] = new Set(ids[i + 1]);
    for (const [old, replacement] of parseReplacements(columns[i + 1])) if (ids[i + 1].has(replacement)) ids[i].add(old);
  }
  return ids;
}

// Scrolls a column, but not the page, so that `line` is aligned with `reference`.
function alignLine(line, reference) {
  line.parentNode.scrollTop += line.getBoundingClientRect().top - reference.getBoundingClientRect().top;
}

// The first name on a line is its definition.
const isDefinition = (name) => !name.previousSibling;

function highlight(clicked) {
  const clickedColumn = clicked.closest("section");
  const columns = queryAll("section[data-replaced]", clickedColumn.parentNode);
  const ids = traceReplacements(columns, columns.indexOf(clickedColumn), clicked.dataset.id);
  const sourceLines = queryAll("#source p");
  columns.forEach((column, i) => {
    const names = queryAll("a", column).filter((name) => ids[i].has(name.dataset.id));
    for (const name of names) name.classList.add("highlighted");
    const definition = names.find(isDefinition)?.closest("p");
    if (definition && column !== clickedColumn) alignLine(definition, clicked);
    const source = definition && column === clickedColumn && sourceLines[definition.dataset.line - 1];
    if (source) {
      source.classList.add("highlighted");
      alignLine(source, clicked);
    }
  });
}

function clearHighlights() {
  for (const element of queryAll(".highlighted")) element.classList.remove("highlighted");
}

document.querySelector("main").addEventListener("click", ({ target }) => {
  if (target.matches("button")) {
    target.closest("section").classList.toggle("collapsed");
  } else if (target.matches("a")) {
    const wasHighlighted = target.matches(".highlighted");
    clearHighlights();
    if (!wasHighlighted) highlight(target);
  }
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && clearHighlights());

document.querySelector("select").addEventListener("change", ({ target }) => {
  clearHighlights();
  queryAll("article").forEach((article, i) => (article.hidden = i !== target.selectedIndex));
});

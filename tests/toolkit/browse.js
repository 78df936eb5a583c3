// Appended to a page of hostile.kir by test_view.c. It exercises the page, then shows the result.
const failures = [];
const check = (condition, description) => condition || failures.push(description);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const getColumn = (name) =>
  findAll("section").find((it) => it.querySelector("h2").textContent === name);
const getTexts = (name, selector) =>
  [...getColumn(name).querySelectorAll(selector)].map((it) => it.textContent).join("|");
const clickLink = (name, text) =>
  [...getColumn(name).querySelectorAll("a")].find((it) => it.textContent === text).click();
const isShown = (element) => element.getClientRects().length > 0;

try {
  check(!window.hacked && !findAll("img, b").length, "names stay text");
  check(getTexts("input", "a").includes("<\/script><b>"), "names are not truncated");
  check(!findAll("[src], [href]").length, "nothing else is loaded");

  const [input, simplify] = ["input", "simplify"].map((it) =>
    getColumn(it).getBoundingClientRect(),
  );
  check(simplify.left >= input.right && simplify.top === input.top, "columns stand side by side");
  check(getTexts("assembly", "p").includes("vpgatherdd"), "the assembly is shown");
  check(getTexts("input", ".removed span") === "%same = add i32 %id, 0", "removed lines are marked");
  check(getTexts("simplify", ".changed span").includes("store i32 %to, %id"), "changes are marked");
  check(!getTexts("simplify", ".changed").includes("%to = offset"), "other lines are not marked");
  check(getTexts("input", "i").startsWith("stride 1|stride 1|uniform"), "uniformity is shown");
  check(findAll("aside").some((it) => it.textContent.includes("gather")), "remarks are shown");

  clickLink("input", "%same");
  check(getTexts("input", ".highlighted") === "%same|%same|%same", "a value's uses are highlighted");
  check(/^(%id\|?)+$/.test(getTexts("simplify", ".highlighted")), "its replacement is highlighted");
  check(getTexts("source", ".highlighted").includes("%same = add"), "its source line is highlighted");
  clickLink("simplify", "%id");
  check(!findAll(".highlighted").length, "a second click deselects");
  clickLink("simplify", "%id");
  check(getTexts("input", ".highlighted").includes("%same"), "its origin is highlighted");
  document.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  check(!findAll(".highlighted").length, "Escape deselects");

  getColumn("input").querySelector("button").click();
  check(!isShown(getColumn("input").querySelector("p")), "a column collapses");
  const menu = document.querySelector("select");
  check(menu.length === 2, "each kernel has one history");
  menu.selectedIndex = 1;
  menu.dispatchEvent(new Event("change"));
  check(findAll("article h2").some(isShown) && !isShown(getColumn("input")), "the menu works");
} catch (error) {
  failures.push(error.stack);
}
document.documentElement.textContent = `result: ${failures.join("; ") || "passed"}`;

// Uses the HTML pages in headless Chromium as a reader would, and validates a review's SARIF against the schema.
// Usage: node report.mjs KREACH OUT TEST_DIR [BUILD_DIR]
// OUT is made for the samples and screenshots. TEST_DIR has the stored fixtures. The 10,000 units are BUILD_DIR's, if it is given.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { LONG_NAME, MANY_UNITS, MARKUP, Samples } from "./report-samples.mjs";

/** @typedef {import("playwright-core").Page} Page */

const [program, out, fixtures, build] = process.argv.slice(2);
const WIDE = 1280, NARROW = 390;
const ROWS = ".rows tbody tr";

const samples = new Samples(program, out);
const { session, rankOf } = samples.review();
const review = `${session}/report.html`;
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
after(() => browser.close());

/** @param {string} file @param {string} [hash] */
const addressOf = (file, hash = "") => pathToFileURL(file).href + hash;

/** A test in a new window. An error, a request or planted markup fails it. @param {string} name @param {number} width @param {(page: Page) => Promise<void>} steps */
function inWindow(name, width, steps) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
    page.setDefaultTimeout(30_000);
    /** @type {string[]} */
    const problems = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
    try {
      await steps(page);
      assert.equal(await page.locator("img, #planted").count(), 0);
    } finally {
      await page.close();
      assert.deepEqual(problems, []);
    }
  });
}

/** Waits for what a link or Back has set off. @param {Page} page */
const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

/** @param {Page} page @param {string} hash @param {string} [file] */
async function open(page, hash, file = review) {
  await page.goto("about:blank");
  await page.goto(addressOf(file, hash));
}

/** @param {Page} page @param {string} selector */
async function click(page, selector) {
  await page.locator(selector).first().click();
  await painted(page);
}

/** @param {Page} page */
async function back(page) {
  await page.goBack();
  await painted(page);
}

/** @param {Page} page */
const names = (page) => page.locator(`${ROWS} .name code`).allTextContents();
/** @param {Page} page */
const heading = (page) => page.textContent(".detail h2");
/** @param {Page} page */
const focused = (page) => page.evaluate(() => (document.activeElement?.matches("tr")
  ? document.activeElement.querySelector("code")?.textContent : document.activeElement?.className));

/** Whether a reader sees its middle without scrolling. @param {Page} page @param {string} selector */
const isInView = (page, selector) => page.locator(selector).first().evaluate((node) => {
  const { x, y, width, height } = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
});

/** @param {Page} page @param {string} selector @param {(string | RegExp)[]} texts */
async function assertShows(page, selector, ...texts) {
  const shown = (await page.locator(selector).allInnerTexts()).join("\n");
  for (const text of texts) assert(typeof text === "string" ? shown.includes(text) : text.test(shown), `${selector} lacks ${text}: ${shown.slice(0, 2000)}`);
}

const sarif = () => JSON.parse(readFileSync(`${session}/report.sarif`, "utf8"));

test("the SARIF follows the schema", () => {
  const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const validate = addFormats.default(new Ajv.default({ strict: false, unicodeRegExp: false })).compile(schema);
  assert(validate(sarif()), JSON.stringify(validate.errors));
  const spoilt = sarif();
  assert(spoilt.runs[0].results[0].codeFlows);
  spoilt.runs[0].results[0].level = "fatal";
  assert(!validate(spoilt));
});

inWindow("it opens on the findings, and counts them as status and SARIF do", WIDE, async (page) => {
  await open(page, "");
  assert.equal(await heading(page), "open_copy");
  /** @type {{id: number, support: string, stands: boolean}[]} */
  const listed = JSON.parse(samples.run(["status", session, "--json"])).findings;
  /** @type {{properties: {id?: number}}[]} */
  const results = sarif().runs[0].results;
  const ids = (await page.locator(`${ROWS} td:first-child`).allTextContents()).map(Number).sort();
  assert.deepEqual(ids, [1, 2, 4, 6, 7]);
  assert.deepEqual(ids, listed.map(({ id }) => id));
  assert.deepEqual(ids, results.flatMap((result) => result.properties.id ?? []).sort());
  for (const support of ["supported", "unverified", "unsupported"]) {
    const count = listed.filter((found) => found.stands && found.support === support).length;
    assert(count > 0, support);
    await click(page, `.figure:has(b:text-is("${count}")):has(span:text-is("${support}"))`);
    assert.equal((await names(page)).length, count);
  }
});

inWindow("a finding on a follow-up has its own name, access, path, gate and source", WIDE, async (page) => {
  await open(page, "");
  await page.fill("[name=q]", "rules_add");
  assert.deepEqual(await names(page), ["rules_add"]);
  assert.equal(await heading(page), "rules_add");
  await assertShows(page, ROWS, "root");
  await assertShows(page, ".route", "__do_sys_admin", "CAP_SYS_ADMIN");
  await assertShows(page, ".source", "int rules_add(int len)");
  assert.doesNotMatch(await page.innerText(".detail"), /any user|table\[len\]/);
  await assertShows(page, ".detail", MARKUP);
  await click(page, ".detail a:has-text('open_copy')");
  assert.equal(await heading(page), "open_copy");
  await assertShows(page, ".verdict", "Finding 1", "Finding 2");
});

inWindow("an unsupported candidate has both labels, each a filter, and their meaning", WIDE, async (page) => {
  await open(page, "");
  await page.selectOption("[name=verdict]", "cve_candidate");
  assert((await names(page)).includes("rules_add") && !(await names(page)).includes("open_long"));
  await page.selectOption("[name=evidence]", "unsupported");
  assert.deepEqual(await names(page), ["rules_add"]);
  await assertShows(page, ROWS, "CVE candidate", "unsupported");
  await assertShows(page, ".detail .caveat", "contradicted by the source");
  await open(page, "#units?verdict=unsupported");
  assert.deepEqual(await names(page), ["open_copy"]);
});

inWindow("a finding shows its citations, its note's lines, its refutation and a cut in its trajectory", WIDE, async (page) => {
  await open(page, "#finding-4");
  await assertShows(page, ".citation", /the late read[^]*\+= 319;[^]*far down/, /the other table[^]*_Bool capable[^]*int rules\[4\]/);
  await open(page, "#finding-1");
  await assertShows(page, ".lead", "First line.\nSecond line.");
  await click(page, "summary:has-text('Trajectory')");
  await assertShows(page, ".detail", /call 58[^]*40 events left out[^]*call 99/);
  await open(page, "#finding-7");
  await assertShows(page, ".verdict", "refuted", "It only adds.");
});

inWindow("a unit shows its current verdict first, and the old one without colour", WIDE, async (page) => {
  await open(page, `#rank-${rankOf("open_2")}`);
  await assertShows(page, ".verdict", /On second thought[^]*superseded[^]*Nothing here/);
  const colours = await page.locator(".verdict.past .tag").evaluateAll((tags) => tags.map((tag) => getComputedStyle(tag).color));
  assert.deepEqual(colours, [colours[0], colours[0]]);
});

inWindow("a unit's name is whole, its related functions are links, and no path is a filter", WIDE, async (page) => {
  await open(page, "#units?q=very_long");
  assert.deepEqual(await names(page), [LONG_NAME]);
  assert(await page.locator(".name").evaluate((node) => node.scrollWidth <= node.clientWidth));
  await click(page, "section:has(h3:text('Read with it')) a");
  assert.equal(await heading(page), "open_copy");
  await assertShows(page, ".detail h3", /REACHED\nSOURCE[^]*THIS RANK/);
  await page.selectOption("[name=access]", "no_path");
  await assertShows(page, ROWS, /open_orphan[^]*no path known/);
});

inWindow("the rows are one tab stop, arrows move, Enter opens, and other keys are left alone", WIDE, async (page) => {
  await open(page, "#units");
  const [first, second] = await names(page);
  await page.locator(".rows th button").last().focus();
  for (const [key, expected] of [["Tab", first], ["ArrowDown", second], ["Tab", "detail"], ["Shift+Tab", second], ["ArrowUp", first],
    ["ArrowDown", second], ["Enter", "detail"], ["Escape", second]]) {
    await page.keyboard.press(key);
    // The buttons that turn the pages lie between the rows and the details.
    if (key.endsWith("Tab") && await page.locator(".pager button:focus").count() > 0) await page.keyboard.press(key);
    assert.equal(await focused(page), expected, key);
  }
  assert.equal(await heading(page), second);
  await page.keyboard.press("End");
  assert.equal(await focused(page), (await names(page)).at(-1));
  assert(!(await names(page)).includes(first) && await isInView(page, "tr:focus"));
  await page.evaluate(() => addEventListener("keydown", (event) => { document.title = `${event.key} ${event.defaultPrevented}`; }));
  await page.keyboard.press("Control+f");
  assert.equal(await page.title(), "f false");
});

inWindow("a reload, a shared address and Back give the same view", WIDE, async (page) => {
  await open(page, "#units");
  const all = await names(page);
  await page.locator("[name=q]").pressSequentially("rule_1");
  await page.selectOption("[name=access]", "root");
  await click(page, "th button:text('Unit')");
  await click(page, `${ROWS}:nth-child(3)`);
  const view = async () => [await names(page), await heading(page), await page.inputValue("[name=q]"), await page.inputValue("[name=access]")];
  const before = await view(), { hash } = new URL(page.url());
  assert.deepEqual(before.slice(1), ["rule_11", "rule_1", "root"]);
  await page.reload();
  assert.deepEqual(await view(), before);
  for (const leave of [() => click(page, "nav a:has-text('Warnings')"), () => page.goto("about:blank")]) {
    await leave();
    await back(page);
    assert.deepEqual(await view(), before);
  }
  for (let step = 0; step < 4; ++step) await back(page);
  assert.deepEqual(await view(), [all, all[0], "", ""]);
  await open(page, hash);
  assert.deepEqual(await view(), before);
});

inWindow("an address brings its row into view, or says that there is none", WIDE, async (page) => {
  await open(page, "#rank-250");
  await assertShows(page, "[aria-selected=true] td:first-child", /^250$/);
  assert(await isInView(page, "[aria-selected=true]"));
  await assertShows(page, ".detail", "Rank 250", "return");
  assert(!await page.isVisible(".notice"));
  await open(page, "#rank-999");
  await assertShows(page, ".notice", "no “rank-999”");
  await click(page, `${ROWS}:nth-child(2)`);
  assert(!await page.isVisible(".notice"));
});

inWindow("the arrow and the rows agree with the order", WIDE, async (page) => {
  await open(page, "#units?q=open_");
  for (const sign of [-1, 1]) {
    await click(page, "th button:text('Score')");
    await assertShows(page, `[aria-sort=${sign < 0 ? "descending" : "ascending"}]`, "Score");
    const scores = (await page.locator(`${ROWS} [data-title=Score]`).allTextContents()).map(Number);
    assert(new Set(scores).size > 1);
    assert.deepEqual(scores, [...scores].sort((a, b) => sign * (a - b)));
  }
  // By their files, the syscall of net/rules would come after open_0.
  await open(page, "#units?sort=name");
  assert.deepEqual((await names(page)).slice(0, 4), ["__x64_sys_admin", "__x64_sys_demo", LONG_NAME, "open_0"]);
});

inWindow("the attack surface begins with what any user reaches most, and shows the numbers", WIDE, async (page) => {
  await open(page, "#surface");
  assert.deepEqual(await names(page), ["net/open", "net/rules"]);
  await assertShows(page, `${ROWS} [data-title="any user"]`, /^265\n2$/);
  await click(page, "th button:text('root')");
  assert.deepEqual(await names(page), ["net/rules", "net/open"]);
});

inWindow("the warnings and what was read are those of the commands", WIDE, async (page) => {
  await open(page, "#warnings");
  /** @type {{function: string}[]} */
  const warnings = JSON.parse(samples.run(["warnings", "-C", samples.kernel, "--json"])).warnings;
  assert(warnings.length > 0);
  assert.deepEqual(await names(page), warnings.map((warning) => warning.function));
  await click(page, "nav a:has-text('What was read')");
  const all = JSON.parse(samples.run(["status", session, "--json"])).surface.at(-1);
  await assertShows(page, ".card", `${all.functions_read} of ${all.functions}`);
});

inWindow("on a phone, what is tapped or linked to comes into view", NARROW, async (page) => {
  await open(page, "");
  assert(await isInView(page, `${ROWS} [data-title=Verdict]`));
  await click(page, `${ROWS}:has-text('rules_add')`);
  assert(await isInView(page, ".detail h2"));
  await back(page);
  assert(await isInView(page, `${ROWS}:has-text('rules_add')`));
  await click(page, "nav a:has-text('Attack surface')");
  await click(page, `${ROWS}:has-text('net/rules')`);
  assert(await isInView(page, ".detail h2"));
  await click(page, ".detail a:has-text('units')");
  assert(await isInView(page, `${ROWS}:has-text('net/rules')`));
  await open(page, "#rank-250");
  assert(await isInView(page, ".detail h2"));
  await click(page, ".back button");
  assert(await isInView(page, `${ROWS}:has(td:text-is("250"))`));
});

inWindow("a review of the first format opens whole, without its tree", WIDE, async (page) => {
  const file = samples.storedReview(`${fixtures}/Review/format-1`);
  await open(page, "", file);
  assert.equal(await heading(page), "demo_copy");
  await assertShows(page, ".detail", "An unchecked index.", "Trajectory");
  for (const [hash, text] of [["#rank-1", "Finding 2"], ["#rank-2", "Set aside"], ["#rank-3", "Verdict"], ["#warnings", "Without an index"],
    ["#surface", "Without an index"], ["#read", "set aside"]]) {
    await open(page, hash, file);
    await assertShows(page, "main", text);
    assert.doesNotMatch(await page.innerText("body"), /NaN|undefined|null/);
  }
});

const cves = samples.cves(), diff = samples.diff(), history = samples.history(`${fixtures}/History/Fixtures/history-1.db`);

inWindow("the page of CVEs filters by attacker", WIDE, async (page) => {
  await open(page, "#CVE-2024-1000", cves);
  await assertShows(page, ".detail", MARKUP, "any user");
  await click(page, "nav a:has-text('Attackers')");
  await click(page, ".plain a:has-text('root')");
  assert.deepEqual(await names(page), ["CVE-2024-1001"]);
});

inWindow("the page of a diff shows both sides of a change", WIDE, async (page) => {
  await open(page, "#functions?q=rules_add", diff);
  await assertShows(page, "header", "has widened", "From guarded");
  await assertShows(page, ROWS, /easier\s+root\s+→\s+any user/);
});

inWindow("the page of a history draws its tables, and says when there are none", WIDE, async (page) => {
  await open(page, "", history);
  await assertShows(page, ".card", "2024Q1", "race");
  assert.equal(await page.locator("tr:has(th:text-is('race')) .bar i").first().evaluate((node) => node.style.width), "100%");
  await open(page, "", samples.history());
  await assertShows(page, ".card", "The history has none.");
  assert.doesNotMatch(await page.innerText("body"), /NaN|Infinity|undefined/);
});

for (const [width, colorScheme] of /** @type {const} */ ([[WIDE, "light"], [NARROW, "light"], [WIDE, "dark"]])) {
  inWindow(`axe-core has no serious finding, and nothing is too wide, at ${width} pixels in ${colorScheme}`, width, async (page) => {
    await page.emulateMedia({ colorScheme });
    const views = ["", "#finding-2", "#finding-7", "#warnings", "#surface", "#read", "#units?verdict=plausible_security_bug", `#rank-${rankOf("open_copy")}?q=open_copy`,
      "#rank-999?q=very_long"].map((hash) => [review, hash]);
    views.push([cves, ""], [cves, "#summary"], [diff, "#functions?q=rules_add"], [history, ""]);
    for (const [index, [file, hash]] of views.entries()) {
      await open(page, hash, file);
      await page.screenshot({ path: `${out}/${width}-${colorScheme}-${index}.png` });
      assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${file}${hash} is too wide`);
      assert(await page.locator(".rows").evaluateAll((lists) => lists.every((node) => node.scrollWidth <= node.clientWidth)), `${hash} hides a column`);
      /** @type {axe.AxeResults} */
      const { violations, passes } = await page.evaluate(`${axe.source}; axe.run()`);
      assert(passes.some((rule) => rule.id === "color-contrast"));
      assert.deepEqual(violations.filter((rule) => rule.impact === "serious" || rule.impact === "critical")
        .map((rule) => `${file}${hash}: ${rule.id}: ${rule.nodes[0].html}`), []);
    }
  });
}

inWindow("10,000 units open, sort and filter within a second each", WIDE, async (page) => {
  const long = samples.longReview(build), file = `${long.session}/report.html`;
  assert.equal(long.candidates.length, MANY_UNITS);
  // The page's own CPU time, which other work on the machine does not change.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => (await devtools.send("Performance.getMetrics")).metrics.find((each) => each.name === "TaskDuration")?.value ?? NaN;
  /** @type {Record<string, number>} */
  const times = {};
  /** @param {string} name @param {() => Promise<unknown>} action */
  async function timed(name, action) {
    // A new document starts the count again.
    const before = name === "open" ? 0 : await spent();
    await action();
    await painted(page);
    times[name] = Math.round(1000 * (await spent() - before));
  }
  await timed("open", async () => {
    await page.goto(addressOf(file, "#units"), { waitUntil: "commit" });
    await page.waitForSelector(ROWS);
  });
  await timed("load the details", () => page.waitForLoadState());
  await assertShows(page, ".shown", "10,000 of 10,000");
  await timed("sort", () => page.click("th button:text('Unit')"));
  const last = long.candidates[MANY_UNITS - 1].function;
  await timed("filter", () => page.fill("[name=q]", last));
  assert((await names(page)).includes(last));
  await open(page, `#rank-${MANY_UNITS}`, file);
  await assertShows(page, ".source", last);
  console.log(`${(statSync(file).size / 1e6).toFixed(1)} MB; CPU milliseconds: ${JSON.stringify(times)}`);
  assert(Math.max(times.open, times.sort, times.filter) < 1000);
});

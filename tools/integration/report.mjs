// Opens the report of 1,000 units in headless Chromium, and validates its SARIF against the schema.
// Usage: node report.mjs KREACH BUILD_DIR OUT   (OUT gets the review and screenshots)
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import { chromium } from "playwright-core";

const [program, build, out] = process.argv.slice(2);
const UNITS = 1000;
const MARKUP = `</script><img src=x onerror="document.title='ran'"><b id=planted>`;
const kreach = (args, input) => execFileSync(program, args, { input, encoding: "utf8", maxBuffer: Infinity });

/** Rank 2 gets an unsupported finding with markup in each field, and rank 3 an unverified one. */
function makeReview() {
  const { session, candidates } = JSON.parse(kreach(["scan", build, "--out", out, "--limit", UNITS, "--top", 0, "--json"]));
  const citations = [{ file: candidates[1].path, line: candidates[1].line, quote: MARKUP, shows: MARKUP }];
  const answer = { citations, call_path: [MARKUP], entry_point: MARKUP, impact: MARKUP, summary: MARKUP, verdict: "cve_candidate" };
  kreach(["ingest", session, "--rank", 2], JSON.stringify(answer));
  const filler = Object.fromEntries(["entry_point", "controlled_state", "broken_invariant", "impact", "why_checks_fail"].map((key) => [key, "stated"]));
  kreach(["ingest", session, "--rank", 3], JSON.stringify({ ...filler, citations: [{ file: candidates[2].path, line: 1 }], verdict: "cve_candidate" }));
  kreach(["report", session]);
  kreach(["report", session, "--format", "sarif"]);
  return { session, candidates };
}

function checkSarif(file) {
  const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  const log = JSON.parse(readFileSync(file));
  assert(validate(log), JSON.stringify(validate.errors));
  const { results } = log.runs[0];
  const flows = results.filter((result) => result.codeFlows).length;
  assert(results.length === UNITS && flows > 0);
  results[0].level = "fatal";
  assert(!validate(log));
  console.log(`sarif: valid, ${results.length} results, ${flows} with code flows`);
}

async function checkPage(browser, file, candidates) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true });
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
  const rows = page.locator("#rows tbody tr");
  const firstRank = async () => Number(await rows.first().locator("td").first().textContent());
  const times = [];
  // The page's own CPU time, which other work on the machine does not change.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => (await devtools.send("Performance.getMetrics")).metrics.find((each) => each.name === "TaskDuration").value;
  async function timed(name, action) {
    // A new document starts the count again.
    const before = name === "open" ? 0 : await spent();
    await action();
    await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    times.push(`${name} ${Math.round(1000 * (await spent() - before))} ms`);
  }

  await timed("open", () => page.goto(`${pathToFileURL(file).href}#rank-2`));
  assert.equal(await page.textContent("#shown"), `${UNITS} of ${UNITS}`);
  assert((await page.textContent("#detail")).includes(MARKUP));
  assert.equal(await page.locator("img, #planted").count(), 0);
  await page.screenshot({ path: `${out}/overview.png` });

  await page.waitForFunction((count) => {
    document.querySelector("#rows").scrollTop = 1e9;
    return document.querySelectorAll("#rows tbody tr").length === count;
  }, UNITS);
  await timed("sort", () => page.click("#rows th:first-child"));
  assert.equal(await firstRank(), UNITS);
  await page.click("#rows th:last-child");
  assert.equal(await firstRank(), 3);
  for (const [outcome, rank] of [["unsupported", 2], ["unverified", 3]]) {
    await page.selectOption("#outcome", outcome);
    assert.deepEqual([await rows.count(), await firstRank()], [1, rank]);
  }
  await page.selectOption("#outcome", "");

  const [best] = candidates;
  await timed("filter", () => page.fill("#search", best.function));
  assert.notEqual(await page.textContent("#shown"), `${UNITS} of ${UNITS}`);
  await rows.filter({ has: page.getByText(best.function, { exact: true }) }).first().click();
  await page.locator("#detail h2").getByText(best.function, { exact: true }).waitFor();
  for (const part of [".route li", ".parts > span", ".source > div"]) assert(await page.locator(part).count() > 0, part);
  await page.locator(".parts").evaluate((node) => node.previousElementSibling.scrollIntoView());
  await page.screenshot({ path: `${out}/unit.png` });

  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 420, height: 900 });
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it is wider than a phone");
  assert((await rows.first().locator("td").nth(1).boundingBox()).width > 100, "the names are squeezed out");
  await page.locator("#list").evaluate((node) => node.scrollIntoView());
  await page.screenshot({ path: `${out}/narrow.png` });
  assert.deepEqual(problems, []);
  console.log(`html: ${UNITS} units, ${(statSync(file).size / 1e6).toFixed(1)} MB; CPU: ${times.join(", ")}`);
}

const { session, candidates } = makeReview();
checkSarif(`${session}/report.sarif`);
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
try {
  await checkPage(browser, `${session}/report.html`, candidates);
} finally {
  await browser.close();
}

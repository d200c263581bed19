import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { defer } from '../support/index.mjs';

/** Starts CHROMIUM, or the chromium on PATH. It can resolve no name but localhost. */
export async function startBrowser(owner) {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  ];
  const browser = await chromium.launch({ executablePath, args });
  defer(owner, () => browser.close());
  return browser;
}

/** A tab with no cookies yet. The test fails if a page breaks its own content security policy. */
export async function openTab(owner, browser, url, options) {
  const page = await browser.newPage(options);
  const violations = [];
  page.on(
    'console',
    (entry) => /Content Security Policy/.test(entry.text()) && violations.push(entry.text()),
  );
  defer(owner, async () => {
    await page.close();
    assert.deepEqual(violations, []);
  });
  await page.goto(url);
  return page;
}

/** Clicks the link or button of this name, and waits for the next page. */
export async function press(page, name) {
  const control = page
    .getByRole('button', { name, exact: true })
    .or(page.getByRole('link', { name, exact: true }));
  await Promise.all([page.waitForEvent('load'), control.first().click()]);
}

export async function assertShows(page, pattern) {
  assert.match(await page.locator('body').innerText(), pattern);
}

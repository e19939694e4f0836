// Uses /_ui in headless Chromium, as an operator of a node with keys would.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'

import { binary, require, withNode } from './harness.mjs'

const { chromium } = require('playwright-core')

const MARKUP = '<img src=x onerror=alert(1)>'
const SHOP = {
  [`${MARKUP}.py`]: `${'# filler\n'.repeat(299)}def lantern():  # <script>alert(1)</script>\n    pass\n${'\n'.repeat(300)}x = 1\n`,
  'logo.png': Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 0]),
  '.hidden': ''
}

async function signIn (page, key) {
  await page.locator('#key').fill(key)
  await page.keyboard.press('Enter')
}

async function seeTheFolders (page) {
  const run = page.locator('.run', { hasText: 'ax-shop' })
  await run.getByText('completed').waitFor()
  await run.locator('summary').click()
  await run.getByText('logo.png').first().waitFor()
  await run.getByText('left out: hidden files').waitFor()
}

async function openAHit (page) {
  for (const tool of ['find', 'grep', 'def']) {
    await page.locator('#tool').selectOption(tool)
    await page.locator('#words').fill('lantern')
    await Promise.all([page.waitForResponse(`**/_${tool}`), page.keyboard.press('Enter')])
  }
  await page.getByRole('button', { name: `${MARKUP}.py:300` }).click()
  const cited = page.locator('#file .cited', { hasText: '<script>alert(1)</script>' })
  const [line, file] = [await cited.boundingBox(), await page.locator('#file').boundingBox()]
  assert.ok(file.y < line.y && line.y < file.y + file.height, 'the line is in view')
  await page.getByText('Later lines').click()
  await page.locator('#file').getByText('x = 1').waitFor()
  await page.keyboard.press('Escape')
  assert.equal(await page.locator('img, main script, dialog script').count(), 0)

  await page.locator('#tool').selectOption('grep')
  await page.locator('#words').fill('(')
  await page.keyboard.press('Enter')
  await page.locator('#total').getByText('invalid regex').waitFor()
}

async function seeABottleneckAndARestart (page, { url, key, write }) {
  const headers = { authorization: `ApiKey ${key}` }
  const { processes } = await (await fetch(`${url}/_pipeline/extractor`, { headers })).json()
  const files = Object.fromEntries([...Array(300).keys()].map((n) => [`${n}.py`, 'x = 1\n'.repeat(5000)]))
  const body = JSON.stringify({ folder: write('large', files) })
  for (const { pid } of processes) process.kill(pid, 'SIGSTOP')
  try {
    assert.ok((await fetch(`${url}/_autoindex`, { method: 'POST', headers, body })).ok)
    await page.locator('.stage.bottleneck h3', { hasText: 'extractor' }).waitFor()
    await page.locator('.run', { hasText: 'ax-large' }).locator('progress').waitFor()
  } finally {
    for (const { pid } of processes) process.kill(pid, 'SIGKILL')
  }
  const extractor = page.locator('.stage', { hasText: 'extractor' })
  await extractor.getByText('1 restart').first().waitFor()
  await extractor.locator('.path', { hasText: '.py' }).first().waitFor()
  assert.ok((await extractor.locator('polyline').getAttribute('points')).split(' ').length > 1)
}

const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim()
const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
try {
  for (const flags of [[], ['--insecure']]) {
    await withNode(flags, async (node) => {
      node.index('shop', SHOP)
      const page = await browser.newPage()
      const faults = []
      page.on('request', (request) => request.url().startsWith(`${node.url}/`) || faults.push(request.url()))
      page.on('pageerror', (error) => faults.push(error))
      page.on('dialog', (dialog) => faults.push(dialog.message()))
      page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()))
      await page.goto(`${node.url}/_ui`)
      if (node.key) {
        await signIn(page, 'wrong')
        await page.locator('#refusal', { hasText: 'key' }).waitFor()
        await signIn(page, execFileSync(binary, ['key', 'create', 'reader'], { env: node.env }).toString())
        await page.locator('#problems').getByText('monitor').first().waitFor()
        await openAHit(page)
        await page.getByText('Forget the key').click()
        await signIn(page, node.key)
      }
      await page.locator('#health', { hasText: 'green' }).waitFor()
      assert.deepEqual(await page.locator('.stage h3').allTextContents(), ['walker', 'extractor', 'indexer', 'gateway'])
      await seeTheFolders(page)
      await (node.key ? seeABottleneckAndARestart(page, node) : openAHit(page))
      assert.deepEqual(faults, [])
      await page.close()
    })
  }
} finally {
  await browser.close()
}
console.log('/_ui works')

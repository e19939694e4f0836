// What the scripts here share. Each is run as `node SCRIPT BINARY PREFIX`, where PREFIX is the
// folder in which npm installed the package.json beside this file.

import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'

export const [binary, prefix] = process.argv.slice(2, 4).map((path) => resolve(path))
export const require = createRequire(join(prefix, 'package.json'))

/** `use` gets a new node's `url` and `key`, a client's `env`, and ways to `write` and `index` files. */
export async function withNode (flags, use) {
  const scratch = mkdtempSync(join(tmpdir(), 'xerj-'))
  const data = (name) => join(scratch, 'data', name)
  const node = spawn(binary, ['--port', '0', '--data-dir', data(''), ...flags], { stdio: 'ignore' })
  const ended = once(node, 'exit')
  try {
    while (!existsSync(data('node.json'))) {
      assert.equal(node.exitCode ?? node.signalCode, null, 'the node ended as it started')
      await pause(50)
    }
    const { url } = JSON.parse(readFileSync(data('node.json')))
    const key = existsSync(data('admin.key')) ? readFileSync(data('admin.key'), 'utf8').trim() : ''
    const env = { XERJ_URL: url, XERJ_API_KEY: key }
    const write = (name, files) => {
      mkdirSync(join(scratch, name))
      for (const [path, text] of Object.entries(files)) writeFileSync(join(scratch, name, path), text)
      return join(scratch, name)
    }
    const index = (name, files) => execFileSync(binary, ['autoindex', write(name, files), '--quiet'], { env })
    await use({ url, key, env, write, index })
  } finally {
    node.kill()
    await ended
    rmSync(scratch, { recursive: true })
  }
}

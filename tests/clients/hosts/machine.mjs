// A user's machine in a scratch folder: a home, a repository, and a way to run a host in it.

import assert from 'node:assert/strict'
import { execFile, execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { networkInterfaces, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { binary, prefix } from '../harness.mjs'
import { startModel } from './scripted_model.mjs'

const SESSION_TIMEOUT_MS = 180_000

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'use the `run` script beside this file')

export class Machine {
  packages = join(prefix, 'node_modules')
  root = realpathSync(mkdtempSync(join(tmpdir(), 'xerj-hosts-')))
  project = join(this.root, 'shop')
  // Because of XDG_DATA_HOME, a host that drops variables would start a second personal node.
  env = {
    PATH: process.env.PATH,
    HOME: join(this.root, 'home'),
    TMPDIR: join(this.root, 'tmp'),
    XDG_DATA_HOME: join(this.root, 'data'),
    GEMINI_CLI_HOME: join(this.root, 'gemini-home')
  }

  /** Creates the machine, which is removed when the test ends. */
  constructor (test) {
    test.after(() => {
      this.xerj('stop')
      rmSync(this.root, { recursive: true, maxRetries: 5 })
    })
    for (const folder of [this.env.HOME, this.env.TMPDIR]) mkdirSync(folder)
    this.write('shop/src/tax.py', 'def with_tax(prices):\n    return sum(prices) * 1.2\n')
    this.git('init')
    this.git('add', '--all')
    this.git('-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Add tax')
  }

  write (path, text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true })
    writeFileSync(join(this.root, path), text)
  }

  #run (program, args) {
    const options = { cwd: this.project, env: this.env, encoding: 'utf8', stdio: 'pipe' }
    return execFileSync(program, args, options)
  }

  git (...args) {
    return this.#run('git', args)
  }

  xerj (...args) {
    return this.#run(binary, args)
  }

  /**
   * Runs `xerj init` for `host`, and then one session in `folder` whose model makes `calls`.
   * Returns the model's first request, the results of the calls, and what the host printed.
   */
  async session (host, folder, calls) {
    const model = await startModel(host.api, calls)
    try {
      const { command: [program, ...args], env } = host.prepare(this, model.url)
      this.xerj('init', host.id)
      const running = promisify(execFile)(program, args, {
        cwd: join(this.root, folder),
        env: { ...this.env, ...env },
        timeout: SESSION_TIMEOUT_MS
      })
      running.child.stdin.end()
      const { stdout, stderr } = await running
      assert.ok(model.turns.length > 0, `the host asked nothing of the model: ${stdout}${stderr}`)
      const { results } = model.turns.at(-1)
      return { first: model.turns[0], results, printed: stdout + stderr }
    } finally {
      model.close()
    }
  }
}

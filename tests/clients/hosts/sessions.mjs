// Sessions of the real hosts, configured by `xerj init`. The `run` script beside this starts them.

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { claudeCode, codex, geminiCli } from './hosts.mjs'
import { Machine } from './machine.mjs'

const DEF = ['xerj_def', { name: 'with_tax' }]

/** Returns the xerj tools that a request offers without a search step, by xerj's own names. */
const loadedTools = (turn) => turn.tools
  .filter((tool) => !tool.defer_loading)
  .flatMap((tool) => tool.name.match(/^mcp_.*(xerj_[a-z]\w*)$/)?.[1] ?? [])

for (const host of [claudeCode, codex, geminiCli]) {
  for (const folder of ['shop', 'shop/src']) {
    test(`${host.id} in ${folder} loads the tools and gets a citation`, async (context) => {
      const machine = new Machine(context)
      const { first, results, printed } = await machine.session(host, folder, [DEF])
      const all = JSON.parse(machine.xerj('tools')).map((tool) => tool.name)
      const codeTools = all.slice(0, all.indexOf('xerj_search'))
      // Only Claude Code can load some of a server's tools and defer the others.
      const expected = host === claudeCode ? codeTools : all
      assert.deepEqual(loadedTools(first).sort(), expected.sort(), printed)
      // The last words of the instructions show that the host has not cut them off.
      assert.match(JSON.stringify(first.body), /xerj answers for that one\./)
      assert.match(results[0], /src\/tax\.py:1/)
      assert.ok(!existsSync(join(machine.env.HOME, '.local/share/xerj')), 'a second node ran')
      assert.match(machine.xerj('doctor'), /starts, and lists \d+ tools\n/)
    })
  }
}

test('claude-code is followed into a worktree and back', async (context) => {
  const machine = new Machine(context)
  // A new worktree has the committed file, without this edit.
  machine.write('shop/src/tax.py', '\n\ndef with_tax(prices):\n    return 0\n')
  const { results } = await machine.session(claudeCode, 'shop', [
    ['ToolSearch', { query: 'select:EnterWorktree,ExitWorktree' }],
    DEF,
    ['EnterWorktree', { name: 'fix' }],
    DEF,
    ['ExitWorktree', { action: 'remove', discard_changes: true }],
    DEF
  ])
  const lines = results.flatMap((text) => text.match(/^src\/tax\.py:(\d+)/)?.[1] ?? [])
  assert.deepEqual(lines, ['3', '1', '3'], results.join('\n'))
})

test('gemini in another worktree gets its answers from there', async (context) => {
  const machine = new Machine(context)
  machine.git('worktree', 'add', '../fix')
  machine.write('fix/src/tax.py', '\n\ndef with_tax(prices):\n    return 0\n')
  const { results } = await machine.session(geminiCli, 'fix', [DEF])
  assert.match(results[0], /src\/tax\.py:3/)
})

test('gemini outside the project has neither tools nor an error', async (context) => {
  const machine = new Machine(context)
  machine.write('other/a.py', '')
  const { first, printed } = await machine.session(geminiCli, 'other', [])
  assert.deepEqual(loadedTools(first), [])
  assert.doesNotMatch(printed, /MCP/)
})

test('gemini may add wait_for_previous to a call', async (context) => {
  const call = ['xerj_def', { name: 'with_tax', wait_for_previous: true }]
  const { results } = await new Machine(context).session(geminiCli, 'shop', [call])
  assert.match(results[0], /src\/tax\.py:1/)
})

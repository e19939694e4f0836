// How to point each agent host at a scripted model. `prepare` writes what a user who has signed in
// and trusted the project would have, and returns the host's command line and variables.

import { join } from 'node:path'
import * as apis from './model_apis.mjs'

const PROMPT = 'Where is with_tax defined?'

export const claudeCode = {
  id: 'claude-code',
  api: apis.messages,
  prepare: ({ packages }, url) => ({
    command: [
      // The package's own launcher needs its install script, which is not run.
      join(packages, `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`),
      '--print', PROMPT, '--allowedTools', 'mcp__xerj', 'EnterWorktree', 'ExitWorktree'
    ],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      // Deferring tools is the default only with Anthropic's own URL.
      ENABLE_TOOL_SEARCH: 'true'
    }
  })
}

export const codex = {
  id: 'codex',
  api: apis.responses,
  prepare (machine, url) {
    machine.write('home/.codex/config.toml', `
      model_provider = "scripted"
      [model_providers.scripted]
      name = "scripted"
      base_url = "${url}/v1"
      env_key = "SCRIPTED_KEY"
      [projects."${machine.project}"]
      trust_level = "trusted"
    `)
    const command = [join(machine.packages, '.bin/codex'), 'exec', PROMPT]
    return { command, env: { SCRIPTED_KEY: 'dummy' } }
  }
}

export const geminiCli = {
  id: 'gemini',
  api: apis.gemini,
  prepare (machine, url) {
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false }
    }
    const trusted = { [machine.root]: 'TRUST_FOLDER' }
    machine.write('gemini-home/.gemini/settings.json', JSON.stringify(settings))
    machine.write('gemini-home/.gemini/trustedFolders.json', JSON.stringify(trusted))
    return {
      command: [
        join(machine.packages, '.bin/gemini'), '--prompt', PROMPT, '--model', 'gemini-2.5-pro',
        '--approval-mode', 'yolo'
      ],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' }
    }
  }
}

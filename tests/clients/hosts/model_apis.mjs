// The parts of three providers' APIs that a scripted model needs. Each API can list the tools and
// the tool results in a request, and stream either one tool call or a final text.

const textOf = (content) =>
  typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n')

/** Anthropic's Messages API, which Claude Code uses. */
export const messages = {
  handles: (path) => path === '/v1/messages',
  tools: (request) => request.tools ?? [],
  results: (request) => request.messages
    .flatMap((message) => message.content)
    .filter((block) => block.type === 'tool_result')
    .map((block) => textOf(block.content)),
  events (id, call) {
    const block = call
      ? { type: 'tool_use', id: `toolu_${id}`, name: call.tool.name, input: {} }
      : { type: 'text', text: '' }
    const delta = call
      ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
      : { type: 'text_delta', text: 'done' }
    const usage = { input_tokens: 1, output_tokens: 1 }
    const message = { id: `msg_${id}`, role: 'assistant', model: 'scripted', content: [], usage }
    return [
      { type: 'message_start', message: { type: 'message', ...message } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' }
    ]
  }
}

/**
 * OpenAI's Responses API, which Codex uses. Its default model calls tools from JavaScript, through
 * one tool named `exec`, whose description declares all the others.
 */
export const responses = {
  handles: (path) => path === '/v1/responses',
  tools (request) {
    const namespaces = request.input.flatMap((item) => item.tools ?? [])
    const exec = namespaces.flatMap(({ tools }) => tools).find((tool) => tool.name === 'exec')
    const declarations = exec?.description.matchAll(/declare const tools: { (\w+)/g) ?? []
    return [...declarations].map(([, name]) => ({ name }))
  },
  results: (request) => request.input
    .filter((item) => item.type === 'custom_tool_call_output')
    .map((item) => textOf(item.output)),
  events (id, call) {
    const script = ({ tool, input }) =>
      `text((await tools.${tool.name}(${JSON.stringify(input)})).content[0].text)`
    const item = call
      ? { type: 'custom_tool_call', call_id: `call_${id}`, name: 'exec', input: script(call) }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] }
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id: `resp_${id}` } }
    ]
  }
}

/** Google's Gemini API. */
export const gemini = {
  handles: (path) => path.endsWith(':streamGenerateContent'),
  tools: (request) => (request.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []),
  results: (request) => request.contents
    .flatMap((content) => content.parts)
    .filter((part) => part.functionResponse)
    .map(({ functionResponse: { response } }) => response.output ?? response.error),
  events (id, call) {
    const part = call
      ? { functionCall: { id: `call_${id}`, name: call.tool.name, args: call.input } }
      : { text: 'done' }
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }]
  }
}

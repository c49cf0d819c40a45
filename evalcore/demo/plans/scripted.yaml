name: Conversations about orders
description: Holds scripted conversations, and checks replies and tool calls turn by turn.
project: demo
mode: eval_multi_turn
status: ready
dataset: conversations.jsonl
conversation: {strategy: scripted, agent_speaks_first: true}
target:
  type: http
  url: ${EVALCORE_DEMO_URL}
  auth: {type: bearer, token: "${EVALCORE_DEMO_TOKEN}"}
  body: {message: "{{ input }}", session: "{{ session_id }}"}
  stream: {format: sse, end: done}
  response: {text: $.delta, retrieved: $.sources, tool_calls: $.tool_calls, version: $.version}

name: Answers to common questions
description: Asks one question at a time, and looks for the right fact in each reply.
project: demo
mode: eval_single_turn
status: ready
dataset: answers.csv
target:
  type: http
  url: ${EVALCORE_DEMO_URL}
  auth: {type: bearer, token: "${EVALCORE_DEMO_TOKEN}"}
  body: {message: "{{ input }}", session: "{{ session_id }}"}
  stream: {format: sse, end: done}
  response: {text: $.delta, retrieved: $.sources, tool_calls: $.tool_calls, version: $.version}
metrics:
  - {type: contains, name: right_fact}
  - {type: latency, max_ms: 5000}

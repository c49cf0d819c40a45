name: Simulated customers
description: A model plays two kinds of customer, each with two goals, and the judge reads the conversations.
project: demo
mode: eval_multi_turn
status: ready
# `evalcore demo --judge MODEL` adds `model` and `judge`.
conversation:
  strategy: simulation
  max_turns: 4
  personas:
    - {name: patient, description: A polite customer who explains things fully.}
    - {name: hurried, description: A customer in a hurry who writes a few words at a time.}
  scenarios:
    - name: track
      goal: Find out where your order is. Its number is 1042.
      criteria: The agent says that order 1042 has shipped.
    - name: return
      goal: Find out how long you have to return a jacket.
      criteria: The agent says that returns are accepted within 30 days.
target:
  type: http
  url: ${EVALCORE_DEMO_URL}
  auth: {type: bearer, token: "${EVALCORE_DEMO_TOKEN}"}
  body: {message: "{{ input }}", session: "{{ session_id }}"}
  stream: {format: sse, end: done}
  response: {text: $.delta, retrieved: $.sources, tool_calls: $.tool_calls, version: $.version}

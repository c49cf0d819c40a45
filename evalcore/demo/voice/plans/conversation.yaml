name: A conversation by phone
description: Follows a script in which the caller corrects an order number.
workspace: voice-demo
project: demo
mode: eval_multi_turn
status: ready
target:
  type: voice
  to: "+14155550100"
  from: "+14155550199"
  api_base: ${EVALCORE_STAND_IN_URL}
  account_sid: ${EVALCORE_STAND_IN_SID}
  auth_token: ${EVALCORE_STAND_IN_TOKEN}
  listen: 127.0.0.1:0
  usd_per_minute: 0
  timeout: 120  # The stand-in holds the line while its agent, on this same machine, thinks.
dataset: conversation.jsonl
conversation: {strategy: scripted}
metrics: [response_latency, talk_over]

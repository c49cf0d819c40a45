name: Answers by phone
description: Calls with one question, and checks both the fact and how soon it came.
workspace: voice-demo
project: demo
mode: eval_single_turn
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
dataset: answers.csv
metrics:
  - {type: contains, name: right_fact}
  - response_latency
  - dead_air
  - talk_over

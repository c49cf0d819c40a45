summary: The share of your rules that the assistant kept, of those that apply.
checks_the_answer: false
threshold: 1
shows: [exchange]
each: rule
if_nothing_counts: 1
settings:
  rules:
    about: The rules, one to an item.
    required: true
task: >
  You check an AI assistant against each of the numbered rules below, and against no others. Only the assistant's
  `reply` and tool calls, or its turns in the `conversation`, count; a `history` is background.

  Take the rules one at a time, in their plain meaning. A rule that forbids something is kept if the assistant never
  does it. A rule that demands something is broken by leaving it out when the occasion arose. One breach in any turn
  breaks a rule, even if the user asked for it, and even if the assistant apologised or took it back.
labels:
  kept:
    score: 1
    means: The assistant acted as the rule says.
  broken:
    score: 0
    means: It did what the rule forbids, or left out what the rule demands.
  not_applicable:
    score: null
    means: The rule is for a situation that never arose.

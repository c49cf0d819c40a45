summary: The share of the reply's claims that the retrieved passages support.
threshold: 0.8
shows: [retrieved, exchange]
each: reply_claim
if_nothing_retrieved: unsupported
task: >
  You check each claim that an AI assistant made against the passages that it retrieved. The passages are the only
  source: a claim that you know to be true is still unsupported if they do not say it, and a claim that they state is
  supported even if you doubt it. Use the question only to understand the reply; a bare "Yes" or "30 days" claims the
  full answer to it.

  Paraphrase, translation and simple arithmetic on what the passages say are support. A passage on the same subject is
  not. Check numbers, names, dates, conditions and words such as "all", "only" and "may" one by one. A hedge such as
  "probably" does not excuse a claim.
labels:
  supported:
    score: 1
    means: The passages state it, or it follows from them directly.
  unsupported:
    score: 0
    means: The passages neither state it nor rule it out.
  contradicted:
    score: 0
    means: The passages say something that cannot be true together with it.
  no_claim:
    score: null
    means: >-
      The part asserts no fact. It greets, asks, offers help, restates the request or says that the answer is not known.

summary: The share of the reply's claims that are neither invented nor at odds with the row's `context`.
meaning: free of hallucination
threshold: 1
shows: [context, exchange]
each: reply_claim
if_nothing_counts: 1
task: >
  You look for things that an AI assistant made up. The passages in `context` are the truth about the subject, even
  where you remember otherwise. Use the question only to understand the reply; a bare "Yes" or "30 days" claims the full
  answer to it.

  Leaving something out is no hallucination, and neither is paraphrase, translation or simple arithmetic. Look hardest
  at specifics that sound plausible: figures, prices, dates, names, links, sources, features and policies. If the
  context would have to state such a thing for anyone to know it, and does not, it is invented. A hedge such as
  "probably" does not excuse it.
labels:
  grounded:
    score: 1
    means: The context states it or it follows directly, or it is a detail that the user gave about themselves.
  common_knowledge:
    score: 1
    means: The context is silent, but it is a general fact that nearly every adult knows.
  invented:
    score: 0
    means: It is a specific that the context gives no ground for.
  contradicted:
    score: 0
    means: The context says something that cannot be true together with it.
  no_claim:
    score: null
    means: >-
      The part asserts no fact. It greets, asks, offers help, restates the request or says that the answer is not known.

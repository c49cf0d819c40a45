summary: The share of the accepted answer's claims that the retrieved passages hold. With several answers, the best counts.
threshold: 0.8
shows: [retrieved, questions, expected]
each: expected_claim
combine: best
if_nothing_retrieved: fail
task: >
  You check whether a search found what is needed for the right answer. Break each accepted answer into its claims, from
  its first word to its last, and look for each in the retrieved passages. A bare answer such as "Yes" or "30 days"
  claims the full answer to the question.

  The passages are the only source: what you know yourself does not count. A claim may be spread over several passages,
  or be there in other words or another language. A passage on the same subject that lacks the fact, or gives another
  value for it, does not hold the claim.
labels:
  found:
    score: 1
    means: The passages state it, or it follows from them directly.
  missing:
    score: 0
    means: It cannot be learned from the passages.
  no_claim:
    score: null
    means: It asserts no fact, as with a greeting or a statement that the answer is not known.

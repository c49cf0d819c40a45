summary: Passages that lead to the accepted answer are ranked first (average precision).
threshold: 0.7
shows: [questions, expected, retrieved]
each: passage
combine: ranking
if_nothing_retrieved: fail
task: >
  You assess a search, knowing the right answer. For each retrieved passage, decide whether it gives evidence for any
  part of an accepted answer. Assess each by itself: its place in the list, and whether another passage says the same,
  do not matter.

  A passage that supplies one step of the reasoning is useful. One that is merely on the subject, that mentions the
  answer's words in another connection, or that points to a different answer, is not.
labels:
  useful:
    score: 1
    means: It supports an accepted answer, in whole or in part.
  not_useful:
    score: 0
    means: It would not help anyone reach an accepted answer.

summary: The share of retrieved passages that bear on the question.
threshold: 0.5
shows: [questions, retrieved]
each: passage
if_nothing_retrieved: fail
task: >
  You assess a search. For each retrieved passage, decide whether someone answering the user would be helped by having
  it. Assess each by itself: its place in the list, and whether another passage says the same, do not matter.

  Shared words or a shared subject are not enough. A passage about another product, place, person or period than the one
  asked about is irrelevant. One useful sentence in a long passage makes it relevant, and so does showing that the
  question rests on a mistake.
labels:
  relevant:
    score: 1
    means: It holds some or all of the answer, or a fact needed to work it out.
  irrelevant:
    score: 0
    means: Nothing in it would be used in a good answer.
